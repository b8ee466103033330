// The list of steps, which follows the latest unless the person has scrolled back.

import { byId, element, showList } from './dom.js';

/** @typedef {{ tool: string | null, subject: string | null, outcome: string | null, error: string | null }} Step */

const list = byId('steps', HTMLElement);
let follows = true;
let lastTop = 0;

/** @param {Step[]} steps */
export function showSteps(steps) {
  showList(list, steps, lineOf);
  follow();
}

/** @param {Step} step */
function lineOf({ tool, subject, outcome, error }) {
  if (tool === null) return element('li', outcome ?? '', { className: 'remark' });
  const line = element('li', '', { className: `call ${outcome === null ? 'running' : error ? 'failed' : ''}` });
  line.append(element('b', tool.replace(/^browser_/, '')), ` ${subject ?? ''}`, element('p', outcome ?? '…'));
  return line;
}

function follow() {
  if (follows) list.scrollTop = list.scrollHeight;
}

// A list that has shrunk or grown is away from its end too, so only a move upwards counts as the person's.
list.onscroll = () => {
  const isAtEnd = list.scrollHeight - list.scrollTop - list.clientHeight < 8;
  follows = isAtEnd || (follows && list.scrollTop >= lastTop);
  lastTop = list.scrollTop;
};
new ResizeObserver(follow).observe(list);
