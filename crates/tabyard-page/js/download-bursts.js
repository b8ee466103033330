// Blink drops a frame's download, without a word, if ten began within the second before it. So when a page starts
// many at once, those past the tenth are held here, and started again as soon as Blink lets them.

import { native } from './natives.js';

/**
 * @typedef {object} NavigateDetails
 * @property {string | null} downloadRequest the file's name, if it is a download
 * @property {{ url: string }} destination
 * @property {Element | null} [sourceElement]
 */

const BURST_SIZE = 10;
const BURST_MS = 1050;
/** As many as a session keeps. A page that starts more gets Blink's own treatment. */
const MOST_HELD_DOWNLOADS = 500;

/** When the latest downloads began, oldest first. @type {number[]} */
let downloadStarts = [];
let heldDownloadCount = 0;
let lastHeldDownload = Promise.resolve();
let isRestartingDownload = false;

/** The `navigate` event is the only one that a link outside the document fires. */
export function paceDownloads() {
  Reflect.get(globalThis, 'navigation')?.addEventListener?.('navigate', holdIfInBurst);
}

/** @param {Event & NavigateDetails} event */
function holdIfInBurst(event) {
  const name = event.downloadRequest;
  if (name === null || event.defaultPrevented) return;
  if (isRestartingDownload || (heldDownloadCount === 0 && timeLeftInBurst() <= 0)) {
    downloadStarts = [...downloadStarts, performance.now()].slice(-BURST_SIZE);
  } else if (heldDownloadCount < MOST_HELD_DOWNLOADS) {
    event.preventDefault();
    heldDownloadCount += 1;
    const { url } = event.destination;
    // A page often revokes a blob's address right after the click.
    const blob = url.startsWith('blob:') ? blobAt(url) : null;
    const referrerPolicy = native(event.sourceElement)?.getAttribute('referrerpolicy') ?? '';
    lastHeldDownload = lastHeldDownload.then(async () => restartDownload({ url, name, referrerPolicy }, await blob));
  }
}

/**
 * @param {{ url: string, name: string, referrerPolicy: string }} download
 * @param {Blob | null} blob
 */
async function restartDownload({ url, name, referrerPolicy }, blob) {
  while (timeLeftInBurst() > 0) await new Promise((resolve) => setTimeout(resolve, timeLeftInBurst()));
  const href = blob ? URL.createObjectURL(blob) : url;
  const link = native(document).createElementNS('http://www.w3.org/1999/xhtml', 'a');
  isRestartingDownload = true;
  Object.assign(link, { href, download: name, referrerPolicy }).click();
  isRestartingDownload = false;
  heldDownloadCount -= 1;
  if (blob) URL.revokeObjectURL(href);
}

function timeLeftInBurst() {
  return downloadStarts.length < BURST_SIZE ? 0 : downloadStarts[0] + BURST_MS - performance.now();
}

/** @param {string} url */
function blobAt(url) {
  return fetch(url)
    .then((response) => response.blob())
    .catch(() => null);
}
