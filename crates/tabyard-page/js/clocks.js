// The lines whose figures run by themselves, as a clock's do. They are no news, for as long as they keep running.

import { collapse } from './dom.js';
import { native } from './natives.js';

/** @import { Hunk } from './view-diff.js' */
/** @import { Line } from './view.js' */

/** A figure that rests for longer has stopped. */
const LONGEST_REST_MS = 1500;
const MOST_REWRITTEN = 200;
const LONGEST_CLOCK = 200;

/** The elements whose content has changed since the last input and the last reading. @type {Map<Element, { times: number, at: number }>} */
const rewrites = new Map();
/** When each line that runs was last seen to change by itself. @type {Map<string, number>} */
const runningLines = new Map();
/** @type {WeakSet<Element>} */
const clockElements = new WeakSet();
let actionBegan = 0;

for (const type of ['pointerdown', 'keydown', 'input']) addEventListener(type, () => rewrites.clear(), true);

/** @param {Set<Element>} elements */
export function noteRewrites(elements) {
  for (const element of elements) {
    const times = rewrites.get(element)?.times ?? 0;
    if (times || rewrites.size < MOST_REWRITTEN) rewrites.set(element, { times: times + 1, at: performance.now() });
  }
}

/**
 * Whether it has ever been seen to run.
 * @param {Element} element
 */
export function isClock(element) {
  return clockElements.has(element);
}

export function noteActionBegins() {
  actionBegan = performance.now();
}

/**
 * The hunks without the lines that run. Only what changes between actions can show that one does.
 * @param {Hunk[]} hunks
 * @param {boolean} areActionsOwn
 * @returns {Hunk[]}
 */
export function withoutRunningFigures(hunks, areActionsOwn) {
  const now = performance.now();
  const isRecent = (time = -Infinity) => (areActionsOwn ? actionBegan : now) - time < LONGEST_REST_MS;
  const rewritten = [...(areActionsOwn ? [] : rewrites)].filter(([, { times, at }]) => times > 1 && isRecent(at));
  for (const [element] of rewritten) clockElements.add(element);
  const clocks = rewritten
    .map(([element]) => collapse(native(element).textContent.slice(0, LONGEST_CLOCK)))
    .filter((text) => /\d/.test(text));
  rewrites.clear();
  for (const [text, time] of runningLines) if (!isRecent(time)) runningLines.delete(text);

  /** @type {Set<Line>} */
  const running = new Set();
  for (const { line, old } of changedFigures(hunks)) {
    const lastSeen = runningLines.get(old.text);
    if (lastSeen === undefined && !clocks.some((clock) => line.text.includes(clock) || clock.includes(line.text)))
      continue;
    runningLines.delete(old.text);
    runningLines.set(line.text, areActionsOwn ? (lastSeen ?? now) : now);
    running.add(line).add(old);
  }
  const stays = (/** @type {Line} */ line) => !running.has(line);
  return hunks.map(({ added, removed }) => ({ added: added.filter(stays), removed: removed.filter(stays) }));
}

/**
 * The lines in which only figures have changed, each with the line that it was.
 * @param {Hunk[]} hunks
 */
function changedFigures(hunks) {
  const formOf = (/** @type {Line} */ { text }) => text.replace(/\d+/g, '#');
  return hunks.flatMap(({ added, removed }) => {
    const olds = new Map(removed.map((old) => [formOf(old), old]));
    return added.flatMap((line) => {
      const old = olds.get(formOf(line));
      return old && old.text !== line.text ? [{ line, old }] : [];
    });
  });
}
