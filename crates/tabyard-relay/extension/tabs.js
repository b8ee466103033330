// The tabs that agents hold, and keeping the person's own in front of them.

import { report } from './link.js';

/** @typedef {{ target: string, isOpened: boolean }} Hold */

/** @type {Map<number, Hold>} */
let held = new Map();
/** The tabs that are being closed, whose pages may still open popups. @type {Map<number, Hold>} */
const leaving = new Map();
/** Names this run of this browser, so that the relay can tell a restarted worker from another browser. */
let instance = '';
/** The last few tabs that each window has shown, the present one last. @type {Map<number, number[]>} */
const shown = new Map();
/** The last few windows to have had the focus, the present one last. @type {number[]} */
let focused = [];
/** Counts the times that everything was let go, so that a call which straddles one keeps nothing. */
let era = 0;

const REMEMBERED = 8;
const CLOSING_PATIENCE_MS = 3000;

export async function restore() {
  /** @type {{ held?: [number, Hold][], instance?: string }} */
  const stored = await chrome.storage.session.get(['held', 'instance']);
  instance = stored.instance ?? crypto.randomUUID();
  held = new Map(stored.held);
  for (const { windowId, id } of await chrome.tabs.query({ active: true })) shown.set(windowId, id ? [id] : []);
  focused = (await chrome.windows.getAll()).flatMap(({ id, focused }) => (id && focused ? [id] : []));
  await store();
}

function store() {
  return chrome.storage.session.set({ held: [...held], instance });
}

export function holdings() {
  return { instance, targets: [...held.values()].map(({ target }) => target) };
}

/**
 * @param {number | undefined} tabId
 * @returns {string | undefined} the target's id, if the tab is held
 */
export function targetOf(tabId) {
  return tabId === undefined ? undefined : held.get(tabId)?.target;
}

/**
 * @param {number} tabId
 * @returns {Hold | undefined} also for a tab that is being closed
 */
export function holdOn(tabId) {
  return held.get(tabId) ?? leaving.get(tabId);
}

/**
 * @param {number} tabId
 * @returns {Promise<string | undefined>}
 */
export async function findTarget(tabId) {
  return (await chrome.debugger.getTargets()).find((target) => target.tabId === tabId)?.id;
}

/**
 * @param {string} target
 * @returns {number}
 */
function heldTab(target) {
  for (const [tabId, hold] of held) if (hold.target === target) return tabId;
  throw new Error('The tab is not held.');
}

/** Every tab that is held or could be. The browser's and extensions' own pages stay hidden. */
export async function list() {
  const [targets, tabs] = await Promise.all([chrome.debugger.getTargets(), chrome.tabs.query({})]);
  const ids = new Map(targets.map(({ tabId, id }) => [tabId, id]));
  return tabs.flatMap(({ id = -1, url, title = '', active }) => {
    const target = ids.get(id);
    const isVisible = held.has(id) || /^(https?:|file:|data:|blob:|about:blank$)/.test(url ?? '');
    return target && isVisible ? [{ target, url: url || 'about:blank', title: title.toWellFormed(), active }] : [];
  });
}

/** @returns {Promise<string>} the new tab's target */
export async function open() {
  const began = era;
  const hasWindow = (await chrome.windows.getAll({ windowTypes: ['normal'] })).length > 0;
  const tab = hasWindow
    ? await chrome.tabs.create({ url: 'about:blank', active: false })
    : (await chrome.windows.create({ url: 'about:blank', focused: false }))?.tabs?.[0];
  const tabId = tab?.id ?? -1;
  try {
    const target = await findTarget(tabId);
    if (!target) throw new Error('The new tab was closed at once.');
    await hold(tabId, { target, isOpened: true }, began);
    return target;
  } catch (error) {
    await close(tabId);
    throw error;
  }
}

/** @param {{ target: string, isPopup: boolean }} args */
export async function attach({ target, isPopup }) {
  const began = era;
  const tabId = (await chrome.debugger.getTargets()).find(({ id }) => id === target)?.tabId;
  if (tabId === undefined) throw new Error('The tab has been closed.');
  try {
    const { url, pendingUrl, discarded } = await chrome.tabs.get(tabId);
    if (isOurs(url) || isOurs(pendingUrl)) throw new Error("It is one of the extension's own pages.");
    // A tab that the browser has unloaded answers nothing. Showing it would load it again too.
    if (discarded) await chrome.tabs.reload(tabId);
    await hold(tabId, { target, isOpened: isPopup }, began);
  } catch (error) {
    if (isPopup) await close(tabId);
    throw error;
  }
  // It fails only if the popup has closed meanwhile.
  if (isPopup) await putBehind(tabId).catch(() => {});
}

/**
 * @param {number} tabId
 * @param {Hold} terms
 * @param {number} began
 */
async function hold(tabId, terms, began) {
  await chrome.debugger.attach({ tabId }, '1.3');
  if (began !== era) {
    await chrome.debugger.detach({ tabId });
    throw new Error('Sharing has stopped.');
  }
  held.set(tabId, terms);
  store();
}

/** @param {{ target: string, session?: string, method: string, params: Record<string, unknown> }} args */
export async function send({ target, session, method, params }) {
  const tabId = heldTab(target);
  const debuggee = { tabId, sessionId: session ?? undefined };
  try {
    if (method !== 'Page.navigate' || new URL(String(params.url)).protocol !== 'about:') {
      return await chrome.debugger.sendCommand(debuggee, method, params);
    }
    // A blank page inherits the origin of whoever navigates to it, and ours reads the token and reaches every tab.
    await chrome.debugger.sendCommand(debuggee, 'Runtime.evaluate', { expression: 'location.href = "about:blank"' });
    return { frameId: target, loaderId: '' };
  } catch (error) {
    // The browser may stay attached to a tab with another extension's frame, and refuse every command.
    if (String(error).includes('Cannot access a chrome-extension://')) expel(tabId);
    throw error;
  }
}

/**
 * The browser keeps the debugger off every extension's pages but its own.
 * @param {string | undefined} address a URL or an origin
 */
export function isOurs(address) {
  return address?.replace(/^blob:/, '').startsWith(location.origin) ?? false;
}

/**
 * Closes a tab that an agent opened, and leaves any other as it is.
 * @param {{ target: string }} args
 */
export async function release({ target }) {
  await letGo(heldTab(target));
}

export async function releaseAll() {
  era += 1;
  await Promise.all([...held.keys()].map(letGo));
}

/** @param {number} tabId */
async function letGo(tabId) {
  const terms = held.get(tabId);
  held.delete(tabId);
  store();
  if (terms?.isOpened) {
    leaving.set(tabId, terms);
    await close(tabId, terms.target);
    leaving.delete(tabId);
  }
  // Detaching alone may leave the page at the size that an agent gave it.
  chrome.debugger.sendCommand({ tabId }, 'Emulation.clearDeviceMetricsOverride').catch(() => {});
  await chrome.debugger.detach({ tabId }).catch(() => {});
}

/** Closings take turns, so that each sees whether its tab is the last. */
let closing = Promise.resolve();

/**
 * @param {number} tabId
 * @param {string} [targetId] its target, if the debugger is attached
 */
function close(tabId, targetId) {
  const closed = closing.then(async () => {
    // The browser may quit with its last tab.
    if ((await chrome.tabs.query({})).every(({ id }) => id === tabId)) await chrome.tabs.create({ active: false });
    // Unlike `tabs.remove`, this way lets no page ask whether to leave it.
    await chrome.debugger.sendCommand({ tabId }, 'Target.closeTarget', { targetId }).catch(() => {
      chrome.tabs.remove(tabId).catch(() => {});
    });
    await whenClosed(tabId);
  });
  return (closing = closed.catch(() => {}));
}

/**
 * Gives up after a while, since the person may have chosen to keep the tab.
 * @param {number} tabId
 * @returns {Promise<void>}
 */
function whenClosed(tabId) {
  return new Promise((resolve) => {
    const end = () => resolve(chrome.tabs.onRemoved.removeListener(onRemoved));
    const onRemoved = (/** @type {number} */ removed) => removed === tabId && end();
    chrome.tabs.onRemoved.addListener(onRemoved);
    chrome.tabs.get(tabId).catch(end);
    setTimeout(end, CLOSING_PATIENCE_MS);
  });
}

/**
 * Lets go of a tab that is out of bounds, so that no further command reaches it.
 * @param {number} tabId
 */
export function expel(tabId) {
  const target = targetOf(tabId);
  if (!target) return;
  report({ kind: 'lost', target, isAlive: true });
  letGo(tabId);
}

/**
 * Forgets a tab that the browser has detached.
 * @param {number | undefined} tabId
 */
export async function lose(tabId = -1) {
  const target = targetOf(tabId);
  if (!target) return;
  const isAlive = (await chrome.tabs.get(tabId).catch(() => undefined)) !== undefined;
  // The relay is told before the tab closes, or a call meanwhile would fail without the cause.
  report({ kind: 'lost', target, isAlive });
  await letGo(tabId);
}

/** @param {{ windowId: number, tabId: number }} activation */
export function noteActivation({ windowId, tabId }) {
  shown.set(windowId, [...(shown.get(windowId) ?? []), tabId].slice(-REMEMBERED));
}

/** @param {number} windowId */
export function noteFocus(windowId) {
  if (windowId !== chrome.windows.WINDOW_ID_NONE) focused = [...focused, windowId].slice(-REMEMBERED);
}

/**
 * Gives the front back to what a popup has taken it from.
 * @param {number} popup
 */
async function putBehind(popup) {
  const { windowId, active } = await chrome.tabs.get(popup);
  const earlier = (shown.get(windowId) ?? []).filter((tabId) => tabId !== popup);
  const tab = earlier.findLast((tabId) => !held.get(tabId)?.isOpened) ?? earlier.at(-1);
  const window = focused.findLast((id) => id !== windowId);
  if (tab !== undefined) {
    if (active) await chrome.tabs.update(tab, { active: true });
  } else if (window !== undefined) {
    await chrome.windows.update(window, { focused: true });
  }
}
