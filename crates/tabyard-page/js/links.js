// Files that the page fetches for us: a link's that has `download` set, in an engine that ignores that, and the PDF that
// the browser shows.

import { native } from './natives.js';
import { partOf } from './parts.js';

/** @type {{ event: Event, href: string, name: string, early: Promise<Response | null> | null } | null} */
let linkClick = null;
/** @type {Blob | null} */
let linkedFile = null;

export function watchLinks() {
  [linkClick, linkedFile] = [null, null];
  addEventListener('click', noteLink, true);
}

/** @param {Event} event */
function noteLink(event) {
  const link = event.composedPath().find((node) => node instanceof HTMLAnchorElement);
  if (!link?.href || !link.hasAttribute('download')) return;
  // A page often revokes a blob's address right after the click.
  const early = link.href.startsWith('blob:') ? responseAt(link.href) : null;
  linkClick = { event, href: link.href, name: link.getAttribute('download') ?? '', early };
}

export function activatedLink() {
  removeEventListener('click', noteLink, true);
  return linkClick && !linkClick.event.defaultPrevented ? linkClick.href : null;
}

export async function fetchLink() {
  return linkClick && keepFile(await (linkClick.early ?? responseAt(linkClick.href)), linkClick.name);
}

/** `null` unless the document is a PDF. */
export function nameOfPdf() {
  if (native(document).contentType !== 'application/pdf') return null;
  const name = nameInAddress(location.href) ?? 'document';
  return /\.pdf$/i.test(name) ? name : `${name}.pdf`;
}

export async function fetchShown() {
  // The library's requests may be free of the page's origin, so they must not be led elsewhere.
  const options = /** @type {const} */ ({ cache: 'force-cache', credentials: 'include', redirect: 'error' });
  const response = await fetch(location.href, options).catch(() => null);
  const isPdf = response?.headers.get('content-type')?.toLowerCase().includes('application/pdf');
  return isPdf ? keepFile(response, nameOfPdf() ?? '') : null;
}

/**
 * @param {Response | null} response
 * @param {string} suggestedName
 */
async function keepFile(response, suggestedName) {
  const file = response?.ok && (await response.blob().catch(() => null));
  if (!response || !file) return null;
  linkedFile = file;
  const served = /filename="?([^";]+)/i.exec(response.headers.get('content-disposition') ?? '')?.[1];
  const name = served || suggestedName || nameInAddress(linkClick?.href ?? '') || 'download';
  return { name, size: file.size, mediaType: response.headers.get('content-type') };
}

/** @param {string} address */
function nameInAddress(address) {
  return /^(?:https?|file):.*\/([^/]+)$/.exec(address.split(/[?#]/)[0])?.[1];
}

/** @param {{ start: number, length: number }} range */
export function readLink(range) {
  return partOf(linkedFile ?? new Blob(), range);
}

/** @param {string} href */
function responseAt(href) {
  return fetch(href).catch(() => null);
}
