// The status and the switch, which the popup and the options page both show.

import { saved } from './settings.js';
import { LOOKS } from './status.js';

/**
 * @param {string} id
 * @returns {HTMLElement}
 */
export function element(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

async function render() {
  /** @type {{ status?: import('./status.js').Status, held?: [number, import('./tabs.js').Hold][] }} */
  const { status = { state: 'waiting', detail: '' }, held = [] } = await chrome.storage.session.get(['status', 'held']);
  const { stopped } = await saved();
  const adopted = held.filter(([, { isOpened }]) => !isOpened).length;
  element('light').style.background = LOOKS[status.state].colour;
  element('headline').textContent = LOOKS[status.state].headline;
  element('detail').textContent = status.detail;
  element('tabs').hidden = status.state !== 'connected';
  element('tabs').textContent = `In use: ${held.length - adopted} of their own tabs, and ${adopted} of yours.`;
  element('switch').textContent = stopped ? 'Start sharing' : 'Stop sharing';
  element('switch').className = stopped ? '' : 'stop';
  element('switch').onclick = () => chrome.storage.local.set({ stopped: !stopped });
}

chrome.storage.onChanged.addListener(render);
render();
