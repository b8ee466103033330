// Links that have `download` set, for an engine that ignores them.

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
  const response = linkClick && (await (linkClick.early ?? responseAt(linkClick.href)));
  const file = response?.ok && (await response.blob().catch(() => null));
  if (!linkClick || !response || !file) return null;
  linkedFile = file;
  const served = /filename="?([^";]+)/i.exec(response.headers.get('content-disposition') ?? '')?.[1];
  const last = /^https?:.*\/([^/]+)$/.exec(linkClick.href.split(/[?#]/)[0])?.[1];
  const name = served || linkClick.name || last || 'download';
  return { name, size: file.size, mediaType: response.headers.get('content-type') };
}

/** @param {{ start: number, length: number }} range */
export function readLink(range) {
  return partOf(linkedFile ?? new Blob(), range);
}

/** @param {string} href */
function responseAt(href) {
  return fetch(href).catch(() => null);
}
