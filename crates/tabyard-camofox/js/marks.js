// The server's input routes take only selectors, so an element wears an attribute while it is acted on.

import { native } from '../../tabyard-page/js/natives.js';

/** @typedef {{ x: number, y: number }} Point */

/** Members of an element that fields are often named after, and that the server's scripts do without. */
const UNUSED_BY_SERVER = /^(id|role|slot|part|prefix|tagName|className|before|after|append|remove|attributes)$/;

/** @type {(() => void)[]} */
let undoings = [];

/** @param {() => void} undo */
export function untilUnmarked(undo) {
  undoings.push(undo);
}

export function unmark() {
  for (const undo of undoings) undo();
  undoings = [];
}

/**
 * Marks the element and the frames around it, and gives the Playwright selector that follows the marks.
 * @param {Element} element
 * @param {string} attribute
 */
export function mark(element, attribute) {
  const steps = [];
  for (let each = /** @type {Element | null} */ (element); each; each = windowOf(each).frameElement) {
    const marked = each;
    const erase = () => native(marked).removeAttribute(attribute);
    native(marked).setAttribute(attribute, '');
    // The server repeats a click that seems to have failed. By then there must be nothing to find.
    windowOf(element).addEventListener('pointerup', erase, true);
    untilUnmarked(() => {
      erase();
      native(native(element).ownerDocument).defaultView?.removeEventListener('pointerup', erase, true);
    });
    steps.push(`[${attribute}]`);
  }
  return steps.join(' >> internal:control=enter-frame >> ');
}

/**
 * Whether a form around the element has a field that hides a member of the form. The server's own scripts walk up
 * through that form, and then fail or never end.
 * @param {Element} element
 * @returns {boolean}
 */
export function isInMisleadingForm(element) {
  const hidesAMember = (/** @type {string} */ name) =>
    Reflect.has(Element.prototype, name) && !UNUSED_BY_SERVER.test(name);
  const namesOf = (/** @type {Element} */ field) =>
    ['name', 'id'].map((name) => native(field).getAttribute(name) ?? '');
  const form = native(element).closest('form');
  if (form)
    return [...native(form).elements, ...native(form).querySelectorAll('img')].flatMap(namesOf).some(hidesAMember);
  const root = native(element).getRootNode();
  return root !== native(element).ownerDocument && isInMisleadingForm(/** @type {ShadowRoot} */ (root).host);
}

/**
 * An element whose middle, which is where the server points, is as good as this point of `element`.
 * @param {Element} element
 * @param {Point} point
 */
export function centredOn(element, point) {
  const hit = hitAt(native(element).ownerDocument, point);
  // An audio player is one element with several controls.
  if (!hit || native(hit).localName === 'audio') return null;
  const serves = (/** @type {Element} */ each) => {
    const { width, height } = native(each).getBoundingClientRect();
    return (
      width > 0 && height > 0 && native(each).contains(hit) && hitAt(native(each).ownerDocument, middleOf(each)) === hit
    );
  };
  return [element, hit].find(serves) ?? null;
}

/**
 * A stand-in at the point that lets the pointer through. The server finds it covered, and after
 * three seconds clicks there regardless.
 * @param {Document} owner
 * @param {Point} point
 */
export function pinAt(owner, { x, y }) {
  const pin = native(owner).createElement('div');
  pin.style.cssText = `all: initial; position: fixed; left: ${x - 1}px; top: ${y - 1}px; width: 2px; height: 2px;
    pointer-events: none`;
  untilUnmarked(() => pin.remove());
  return native(native(owner).documentElement).appendChild(pin);
}

/** @param {Document} owner */
export function focusIn(owner) {
  let focused = native(owner).activeElement;
  for (let inner; (inner = native(focused)?.shadowRoot?.activeElement);) focused = inner;
  return focused;
}

/** @param {Element} element */
function windowOf(element) {
  return native(native(element).ownerDocument).defaultView ?? window;
}

/** @param {Element} element */
function middleOf(element) {
  const box = native(element).getClientRects()[0] ?? native(element).getBoundingClientRect();
  const { innerWidth, innerHeight } = windowOf(element);
  return {
    x: (Math.max(box.left, 0) + Math.min(box.right, innerWidth)) / 2,
    y: (Math.max(box.top, 0) + Math.min(box.bottom, innerHeight)) / 2,
  };
}

/**
 * @param {Document} owner
 * @param {Point} point
 */
function hitAt(owner, { x, y }) {
  let hit = native(owner).elementFromPoint(x, y);
  for (let root; (root = native(hit)?.shadowRoot);) {
    const inner = root.elementFromPoint(x, y);
    if (native(inner)?.getRootNode() !== root) break;
    hit = inner;
  }
  return hit;
}
