// Tells the relay of the downloads that held tabs begin, and of no others.
//
// The browser's record of a download names no tab, so it is matched by address to what a tab announced.

import { report } from './link.js';

/** @typedef {{ url: string, suggestedFilename?: string }} Announced */

/** How long after each other the announcement and the record may come. */
const MATCH_WITHIN_MS = 30_000;
/** The browser's record cuts a long `data:` address. */
const COMPARED_CHARACTERS = 1000;

/** @type {Set<Announced & { target: string, tabId: number }>} */
const announced = new Set();
/** @type {Set<chrome.downloads.DownloadItem>} */
const unmatched = new Set();
/** The downloads of held tabs that are still arriving, and whether the relay knows of each. @type {Map<number, { target: string, name?: string, isTold: boolean }>} */
const followed = new Map();

/**
 * @param {string} target whose download it is
 * @param {Announced} announcement without a name if it is only a popup's address, which may be a page's
 * @param {number} tabId the tab that it begins in
 */
export function expect(target, announcement, tabId) {
  keepBriefly(announced, { ...announcement, target, tabId }, MATCH_WITHIN_MS);
}

/** @param {chrome.downloads.DownloadItem} item */
export function noteCreation(item) {
  // A tab announces a download before the record is made, so this only bridges the order of events.
  keepBriefly(unmatched, item, 1000);
}

/**
 * @template T
 * @param {Set<T>} set
 * @param {T} entry
 * @param {number} milliseconds
 */
function keepBriefly(set, entry, milliseconds) {
  set.add(entry);
  setTimeout(() => set.delete(entry), milliseconds);
  const start = (/** @type {string} */ url) => url.slice(0, COMPARED_CHARACTERS);
  for (const item of unmatched) {
    const matches = [...announced].filter(({ url }) => [item.url, item.finalUrl].map(start).includes(start(url)));
    // Several tabs may fetch one address at once, and their records come in their order.
    const match = matches.find(({ suggestedFilename }) => suggestedFilename !== undefined) ?? matches.at(-1);
    if (!match) continue;
    unmatched.delete(item);
    const used = matches.filter(({ tabId }) => tabId === match.tabId);
    used.forEach((entry) => announced.delete(entry));
    // A popup that was opened for a download closes at once, so it counts as its opener's.
    const { target } = used.find(({ suggestedFilename }) => suggestedFilename === undefined) ?? match;
    followed.set(item.id, { target, name: match.suggestedFilename, isTold: false });
    noteChange(item);
  }
}

/** @param {{ id: number }} change */
export async function noteChange({ id }) {
  if (!followed.has(id)) return;
  const [item] = await chrome.downloads.search({ id });
  const download = followed.get(id);
  const name = download?.name ?? item?.filename.split(/[\\/]/).at(-1);
  const hasEnded = item?.state !== 'in_progress';
  if (!download || (!name && !hasEnded)) return;
  if (!download.isTold) {
    const [target, url] = [download.target, item?.finalUrl ?? ''];
    report({ kind: 'downloadBegan', id, target, url, name: name?.toWellFormed() ?? '' });
  }
  download.isTold = true;
  if (hasEnded) followed.delete(id);
  const path = item?.state === 'complete' ? item.filename : undefined;
  report({ kind: 'downloadWent', id, size: Math.max(item?.totalBytes ?? 0, item?.bytesReceived ?? 0), hasEnded, path });
}

/** @param {{ id: number }} args */
export function cancel({ id }) {
  return chrome.downloads.cancel(id);
}

/**
 * Takes a download off the person's list, once the relay has taken its file.
 * @param {{ id: number }} args
 */
export function forget({ id }) {
  return chrome.downloads.erase({ id });
}
