// Sensitive fields greyed out for a screenshot or an onlooker. An animation does it without changing the document, so
// the page's observers and its content security policy see nothing.

import { isFrame, isShown, treeRoots } from './dom.js';
import { idOf } from './handles.js';
import { isSensitiveField, shownValueOf } from './names.js';
import { HIDDEN_VALUE } from './sensitive.js';
import { painted } from './timing.js';

/** Longer than any call. It ends a veil that nobody comes back to lift. */
const VEIL_MS = 150_000;
/** Either half is enough, should the page's `!important` override the other. */
const VEILED = { color: 'transparent', backgroundColor: 'grey', filter: 'contrast(0)' };

/** Each screenshot's own, since two may overlap. @type {Map<number, Animation[]>} */
const veils = new Map();

/** A cover is renewed for each picture, so that it does not flicker, and ends by itself after the last. */
const COVER_MS = 4000;

/** @type {Map<Element, Animation>} */
const covers = new Map();
/** Changes with each new cover, and differs between documents. */
let coverStamp = Math.random();
let drawnStamp = coverStamp;

function fieldsAndFrames() {
  const roots = treeRoots();
  const all = (/** @type {string} */ selector) => roots.flatMap((root) => [...root.querySelectorAll(selector)]);
  return {
    fields: all('input, textarea, [contenteditable], [role=textbox]'),
    frames: all('iframe, frame, object').filter((frame) => isFrame(frame) && isShown(frame)),
  };
}

/**
 * Veils the sensitive fields that hold something, and gives the frames that may have more.
 * @param {number} key
 */
export async function veilSecrets(key) {
  const { fields, frames } = fieldsAndFrames();
  await veil(
    fields.filter((field) => shownValueOf(field) === HIDDEN_VALUE),
    key,
  );
  return frames.map(idOf);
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

/** Covers every sensitive field, since an empty one may be filled in at any moment. */
export async function coverSecrets() {
  const { fields, frames } = fieldsAndFrames();
  return { ...(await cover(fields.filter(isSensitiveField))), frames: frames.map(idOf) };
}

/** @param {Element[]} elements */
export async function cover(elements) {
  for (const [element, animation] of covers) if (animation.playState !== 'running') covers.delete(element);
  for (const element of elements) {
    // Held in its delay, it costs the page no frames.
    const animation = covers.get(element) ?? element.animate([VEILED, VEILED], { delay: COVER_MS, fill: 'backwards' });
    animation.currentTime = 0;
    if (!covers.has(element)) coverStamp = Math.random();
    covers.set(element, animation);
  }
  const stamp = coverStamp;
  if (drawnStamp !== stamp) {
    requestAnimationFrame(() => requestAnimationFrame(() => (drawnStamp = stamp)));
    await painted();
  }
  return { stamp, isDrawn: drawnStamp === stamp, frames: [] };
}
