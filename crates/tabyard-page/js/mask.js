// Sensitive fields greyed out for a screenshot or an onlooker. An animation does it without changing the document, so
// the page's observers and its content security policy see nothing.

import { elementAt, encloses, focusedElement, isFrame, isShown, treeRoots } from './dom.js';
import { isFromAPerson, TEXT_FIELDS } from './entered.js';
import { idOf } from './handles.js';
import { isSensitiveField, rawValueOf, shownValueOf } from './names.js';
import { native } from './natives.js';
import { Refusal } from './refusal.js';
import { HIDDEN_VALUE } from './sensitive.js';
import { painted } from './timing.js';

/** Longer than any call. It ends a mask that nobody comes back to lift. */
const MASK_MS = 150_000;
const GREY = 'rgb(128, 128, 128)';
const MASKED = { color: 'transparent', backgroundColor: GREY, filter: 'contrast(0)' };
/** For an element whose page overrules some of that with `!important`. */
const ERASED = { ...MASKED, maskImage: 'linear-gradient(transparent, transparent)' };
/** Anything else may be a page, which no script can enter through an `<embed>`. */
const EMBEDDED_MEDIA = /pdf|^(image|video|audio)\/|\.(svg|png|jpe?g|gif|webp|mp[34]|webm)([?#]|$)/i;

/** Each screenshot's own, since two may overlap. @type {Map<number, Animation[]>} */
const masks = new Map();
/** @type {Map<HTMLElement, string>} */
const stylesBeforeHiding = new Map();

/** A cover is renewed for each picture, so that it does not flicker, and ends by itself after the last. */
const COVER_MS = 4000;

/** These stand for a value whose length is not the onlooker's to know. */
const USUAL_DOTS = 8;
/** @type {Map<Element, Animation>} */
const covers = new Map();
/** Changes with each new cover, and differs between documents. */
let coverStamp = Math.random();
let drawnStamp = coverStamp;
/** A frame that is off screen is never drawn, so each stamp is waited for only once. */
let awaitedStamp = coverStamp;

function fieldsAndFrames() {
  const roots = treeRoots();
  const all = (/** @type {string} */ selector) => roots.flatMap((root) => [...native(root).querySelectorAll(selector)]);
  return {
    fields: all(TEXT_FIELDS),
    embeds: all('embed').filter(
      (each) => !EMBEDDED_MEDIA.test(native(each).getAttribute('type') || native(each).getAttribute('src') || ''),
    ),
    frames: all('iframe, frame, object').filter((frame) => isFrame(frame) && isShown(frame)),
  };
}

/**
 * @param {Element} element
 * @param {KeyframeAnimationOptions} timing
 */
function greyOut(element, timing) {
  const animation = native(element).animate([MASKED, MASKED], timing);
  const { backgroundClip, backgroundColor, filter } = getComputedStyle(element);
  if (backgroundColor === GREY && filter === MASKED.filter && backgroundClip !== 'text') return animation;
  animation.cancel();
  return native(element).animate([ERASED, ERASED], timing);
}

/**
 * Masks the sensitive fields that hold something, and gives the frames that may have more.
 * @param {number} key
 */
export async function maskSecrets(key) {
  const { fields, embeds, frames } = fieldsAndFrames();
  await mask([...fields.filter((field) => shownValueOf(field) === HIDDEN_VALUE), ...embeds], key);
  return frames.map(idOf);
}

/**
 * @param {Element[]} elements
 * @param {number} key
 */
export async function mask(elements, key) {
  if (!elements.length) return;
  const added = elements.map((element) => greyOut(element, { duration: MASK_MS }));
  masks.set(key, [...(masks.get(key) ?? []), ...added]);
  await painted();
}

/** Hides what is masked by its `style`, until the masks are lifted. Firefox prints another site's frame without its animations. */
export function hideMasked() {
  for (const { effect } of [...masks.values()].flat()) {
    const element = /** @type {HTMLElement} */ (/** @type {KeyframeEffect} */ (effect).target);
    if (!stylesBeforeHiding.has(element)) stylesBeforeHiding.set(element, native(element).style.cssText);
    native(element).style.setProperty('transition', 'none', 'important');
    native(element).style.setProperty('visibility', 'hidden', 'important');
  }
}

/** @param {number} key */
export function unmask(key) {
  masks.get(key)?.forEach((animation) => animation.cancel());
  masks.delete(key);
  if (masks.size) return;
  for (const [element, cssText] of stylesBeforeHiding) Object.assign(native(element).style, { cssText });
  stylesBeforeHiding.clear();
}

/** Covers every sensitive field, since an empty one may be filled in at any moment. */
export async function coverSecrets() {
  const { fields, embeds, frames } = fieldsAndFrames();
  const sensitive = fields.filter(isSensitiveField);
  return { ...(await cover([...sensitive, ...embeds])), frames: frames.map(idOf), fields: sensitive.flatMap(dotsOf) };
}

/**
 * What an onlooker draws on a field's cover, if the field is in sight and has text or the focus.
 * @param {Element} field
 */
function dotsOf(field) {
  const [{ length }, hasFocus] = [[...rawValueOf(field)], field === focusedElement()];
  const { x, y, width, height } = native(field).getBoundingClientRect();
  if (!(length || hasFocus) || !encloses(field, elementAt(x + width / 2, y + height / 2))) return [];
  return [{ area: { x, y, width, height }, dots: length && !isFromAPerson(field) ? USUAL_DOTS : length, hasFocus }];
}

/** @param {Element[]} elements */
export async function cover(elements) {
  for (const [element, animation] of covers) if (animation.playState !== 'running') covers.delete(element);
  for (const element of elements) {
    // Held in its delay, it costs the page no frames.
    const animation = covers.get(element) ?? greyOut(element, { delay: COVER_MS, fill: 'backwards' });
    animation.currentTime = 0;
    if (!covers.has(element)) coverStamp = Math.random();
    covers.set(element, animation);
  }
  const stamp = coverStamp;
  if (drawnStamp !== stamp && awaitedStamp !== stamp) {
    requestAnimationFrame(() => requestAnimationFrame(() => (drawnStamp = stamp)));
    await painted();
    awaitedStamp = stamp;
  }
  return { stamp, isDrawn: drawnStamp === stamp, frames: [], fields: [] };
}

/**
 * Refuses an element on which a drop could land in a sensitive field.
 * @param {Element} element
 */
export function spareSecretsIn(element) {
  const { fields, embeds, frames } = fieldsAndFrames();
  const risky = [...fields.filter(isSensitiveField), ...embeds, ...frames];
  if (risky.some((each) => encloses(element, each) || encloses(each, element))) throw new Refusal('sensitive');
}
