// Where things are on the screen.

import { boxesOf, parentOf } from './dom.js';
import { imageOf } from './image-map.js';
import { native } from './natives.js';

/** @typedef {{ x: number, y: number }} Point */

/**
 * The affine map from a frame's viewport to this document's, as `[a, b, c, d, e, f]`.
 * @param {Element} frame
 */
export function frameTransform(frame) {
  let linear = new DOMMatrix().scale(native(frame).currentCSSZoom ?? 1);
  for (let each = /** @type {Element | null} */ (frame); each; each = parentOf(each)) {
    const { rotate, scale, transform } = getComputedStyle(each);
    const steps = [
      /^\S+deg$/.test(rotate) ? `rotate(${rotate})` : '',
      !scale || scale === 'none' ? '' : `scale(${scale.split(' ').slice(0, 2)})`,
      transform === 'none' ? '' : transform,
    ];
    linear = new DOMMatrix(steps.join(' ').trim()).multiply(linear);
  }
  // An affine map keeps a box's centre at the centre of its bounds, which settles the translation.
  const { offsetWidth, offsetHeight, clientLeft, clientTop } = native(/** @type {HTMLElement} */ (frame));
  const style = getComputedStyle(frame);
  const dx = clientLeft + parseFloat(style.paddingLeft) - offsetWidth / 2;
  const dy = clientTop + parseFloat(style.paddingTop) - offsetHeight / 2;
  const centre = centreOf(native(frame).getBoundingClientRect());
  const { a, b, c, d } = linear;
  return [a, b, c, d, centre.x + a * dx + c * dy, centre.y + b * dx + d * dy].map((value) => value || 0);
}

/**
 * @param {DOMRect} box
 * @returns {Point}
 */
export function centreOf(box) {
  return { x: box.x + box.width / 2, y: box.y + box.height / 2 };
}

/**
 * The parts of the element's boxes that lie within the viewport.
 * @param {Element} element
 */
export function boxesInView(element) {
  return boxesOf(element).flatMap((box) => {
    const [left, top] = [Math.max(box.left, 0), Math.max(box.top, 0)];
    const [right, bottom] = [Math.min(box.right, innerWidth), Math.min(box.bottom, innerHeight)];
    return right > left && bottom > top ? [new DOMRect(left, top, right - left, bottom - top)] : [];
  });
}

/**
 * The smallest box around everything that the element draws.
 * @param {Element} element
 */
export function boundsOf(element) {
  const own = native(element).getBoundingClientRect();
  const boxes = own.width && own.height ? [] : boxesOf(element).slice(0, 1000);
  if (!boxes.length) return own;
  const [left, top] = [Math.min(...boxes.map((box) => box.left)), Math.min(...boxes.map((box) => box.top))];
  const [right, bottom] = [Math.max(...boxes.map((box) => box.right)), Math.max(...boxes.map((box) => box.bottom))];
  return new DOMRect(left, top, right - left, bottom - top);
}

/**
 * @param {Element} element
 * @param {ScrollLogicalPosition} block
 */
export function bringIntoView(element, block) {
  // An element without a box of its own cannot be scrolled to, but what it holds can.
  const drawn = (element instanceof HTMLAreaElement && imageOf(element)) || element;
  const boxed = native(drawn).getClientRects().length ? drawn : (native(drawn).firstElementChild ?? parentOf(drawn));
  native(boxed)?.scrollIntoView({ block, inline: block === 'center' ? 'center' : 'nearest', behavior: 'instant' });
}
