// Joins the browser's events and the relay's calls. The browser may stop this worker and start it
// again for any event, so every listener is added at once and then waits for what was stored.

import * as downloads from './downloads.js';
import * as link from './link.js';
import * as tabs from './tabs.js';

/** @type {Record<string, (args: any) => Promise<unknown>>} */
const CALLS = {
  list: tabs.list,
  open: tabs.open,
  attach: tabs.attach,
  release: tabs.release,
  send: tabs.send,
  cancelDownload: downloads.cancel,
  forgetDownload: downloads.forget,
};

const restored = tabs.restore().then(() => {
  link.start({ calls: CALLS, holdings: tabs.holdings, onLoss: tabs.releaseAll });
});

/**
 * @template {unknown[]} Arguments
 * @param {(...args: Arguments) => unknown} listener
 * @returns {(...args: Arguments) => void}
 */
function whenRestored(listener) {
  return (...args) => void restored.then(() => listener(...args));
}

chrome.debugger.onEvent.addListener(
  whenRestored(({ tabId, sessionId }, method, params) => {
    const target = tabs.targetOf(tabId);
    if (!target) return;
    link.report({ kind: 'event', target, session: sessionId, method, params });
    if (method === 'Page.downloadWillBegin') downloads.expect(target, /** @type {downloads.Announced} */ (params));
  }),
);

chrome.debugger.onDetach.addListener(
  whenRestored(async ({ tabId }, reason) => {
    if (reason === 'canceled_by_user') return chrome.storage.local.set({ stopped: true });
    const lost = await tabs.lose(tabId);
    if (lost) link.report({ kind: 'lost', ...lost });
  }),
);

// The opener in `tabs.onCreated` is whichever tab is in front, not the one that asked.
chrome.webNavigation.onCreatedNavigationTarget.addListener(
  whenRestored(async ({ sourceTabId, tabId, url }) => {
    const opener = tabs.targetOf(sourceTabId);
    if (!opener) return;
    downloads.expect(opener, { url });
    const target = await tabs.findTarget(tabId);
    if (target) link.report({ kind: 'popup', opener, target, url: url || 'about:blank' });
  }),
);

chrome.tabs.onActivated.addListener(whenRestored(tabs.noteActivation));
chrome.windows.onFocusChanged.addListener(whenRestored(tabs.noteFocus));
chrome.downloads.onCreated.addListener(whenRestored(downloads.noteCreation));
chrome.downloads.onChanged.addListener(whenRestored(downloads.noteChange));
chrome.storage.local.onChanged.addListener(whenRestored(link.restart));

// These only start the worker, which then connects.
chrome.runtime.onStartup.addListener(() => {});
chrome.alarms.onAlarm.addListener(() => {});
chrome.alarms.create({ periodInMinutes: 0.5 });
