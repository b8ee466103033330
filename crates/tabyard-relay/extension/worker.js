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

/** Popups are received in turn, so that each is held before its own. */
let arrivals = Promise.resolve();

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

/**
 * @param {string} method
 * @param {any} params
 * @returns {string | undefined} the origin of the document that an event announces
 */
function originIn(method, params) {
  if (method === 'Page.frameNavigated') return params.frame.securityOrigin;
  return method === 'Runtime.executionContextCreated' ? params.context.origin : undefined;
}

chrome.debugger.onEvent.addListener(
  whenRestored(({ tabId, sessionId }, method, params) => {
    const target = tabs.targetOf(tabId);
    if (!target || tabId === undefined) return;
    if (tabs.isOurs(originIn(method, params))) return tabs.expel(tabId);
    link.report({ kind: 'event', target, session: sessionId, method, params });
    if (method === 'Page.downloadWillBegin')
      downloads.expect(target, /** @type {downloads.Announced} */ (params), tabId);
  }),
);

chrome.debugger.onDetach.addListener(
  whenRestored(async ({ tabId }, reason) => {
    if (reason === 'canceled_by_user') return chrome.storage.local.set({ stopped: true });
    // A tab may open a popup and close, and the popup must still be known as its own.
    await arrivals;
    await tabs.lose(tabId);
  }),
);

/**
 * The popup of an agent's tab is taken at once, so that it closes even if its agent has just gone.
 * @param {{ sourceTabId: number, tabId: number, url: string }} popup
 */
async function receive({ sourceTabId, tabId, url }) {
  const opener = tabs.holdOn(sourceTabId);
  if (!opener) return;
  downloads.expect(opener.target, { url }, tabId);
  const target = await tabs.findTarget(tabId);
  if (!target) return;
  if (opener.isOpened) await tabs.attach({ target, isPopup: true });
  link.report({ kind: 'popup', opener: opener.target, target, url: url || 'about:blank', isHeld: opener.isOpened });
}

// The opener in `tabs.onCreated` is whichever tab is in front, not the one that asked.
chrome.webNavigation.onCreatedNavigationTarget.addListener(
  // One that cannot be attached to has been closed.
  whenRestored((popup) => (arrivals = arrivals.then(() => receive(popup)).catch(() => {}))),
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
