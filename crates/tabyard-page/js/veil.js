// Sensitive fields greyed out for a screenshot. An animation does it without changing the document, so
// the page's observers and its content security policy see nothing.

import { isFrame, isShown, treeRoots } from './dom.js';
import { idOf } from './handles.js';
import { shownValueOf } from './names.js';
import { HIDDEN_VALUE } from './sensitive.js';
import { painted } from './timing.js';

/** Longer than any call. It ends a veil that nobody comes back to lift. */
const VEIL_MS = 150_000;
/** Either half is enough, should the page's `!important` override the other. */
const VEILED = { color: 'transparent', backgroundColor: 'grey', filter: 'contrast(0)' };

/** Each screenshot's own, since two may overlap. @type {Map<number, Animation[]>} */
const veils = new Map();

/**
 * Veils the sensitive fields that hold something, and gives the frames that may have more.
 * @param {number} key
 */
export async function veilSecrets(key) {
  const roots = treeRoots();
  const all = (/** @type {string} */ selector) => roots.flatMap((root) => [...root.querySelectorAll(selector)]);
  const fields = all('input, textarea, [contenteditable], [role=textbox]');
  await veil(
    fields.filter((field) => shownValueOf(field) === HIDDEN_VALUE),
    key,
  );
  return all('iframe, frame, object')
    .filter((frame) => isFrame(frame) && isShown(frame))
    .map(idOf);
}

/**
 * @param {Element[]} elements
 * @param {number} key
 */
export async function veil(elements, key) {
  if (!elements.length) return;
  const added = elements.map((element) => element.animate([VEILED, VEILED], VEIL_MS));
  veils.set(key, [...(veils.get(key) ?? []), ...added]);
  await painted();
}

/** @param {number} key */
export function unveil(key) {
  veils.get(key)?.forEach((animation) => animation.cancel());
  veils.delete(key);
}
