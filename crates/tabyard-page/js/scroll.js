// Scrolling by script, which also works in a tab that is not in front.

import { elementAt, encloses, isFrame, isShown, isWholePage, nearest, parentOf, textWithin } from './dom.js';
import { boundsOf, boxesInView, bringIntoView, centreOf } from './geometry.js';
import { idOf } from './handles.js';
import { native } from './natives.js';
import { Refusal } from './refusal.js';
import { nextFrame } from './timing.js';

/** @import { Point } from './geometry.js' */
/** @typedef {'pageDown' | 'intoView' | { by: Point } | { to: { x: number | null, y: number | null } }} Motion */
/** @typedef {'x' | 'y' | 'either'} Axis */

/**
 * Whether the element is a pane with more in it than shows.
 * @param {Element} element
 * @param {CSSStyleDeclaration} style
 * @param {Axis} axis
 */
export function canScroll(element, style, axis = 'either') {
  // The root's overflow, and the body's unless the root has its own, belong to the viewport.
  const root = native(document).documentElement;
  if (element === root || (element === native(document).body && getComputedStyle(root).overflow === 'visible'))
    return false;
  return (
    (axis !== 'x' && /auto|scroll/.test(style.overflowY) && scrollLimitOf(element).y > 1) ||
    (axis !== 'y' && /auto|scroll/.test(style.overflowX) && scrollLimitOf(element).x > 1)
  );
}

/**
 * The pane around a row, if it has room for more rows than are drawn. It may draw its own scrollbar.
 * @param {Element} row
 * @param {Element[]} drawn
 */
export function virtualPaneOf(row, drawn) {
  const cutsOff = (/** @type {Element} */ each) =>
    scrollLimitOf(each).y > 1 && getComputedStyle(each).overflowY !== 'visible';
  const pane = nearest(parentOf(row), cutsOff);
  const heights = drawn
    .filter((each) => /\S/.test(textWithin(each)))
    .map((each) => native(each).getBoundingClientRect().height);
  const [filled, rowHeight] = [heights.reduce((sum, height) => sum + height, 0), heights[0] ?? 0];
  const hasRoom = pane && native(pane).scrollHeight > filled + rowHeight && scrollLimitOf(pane).y > 2 * rowHeight;
  return hasRoom && !isWholePage(pane) ? pane : null;
}

/**
 * @param {Element} pane
 * @returns {Point}
 */
function scrollLimitOf(pane) {
  const { scrollWidth, clientWidth, scrollHeight, clientHeight } = native(pane);
  return { x: scrollWidth - clientWidth, y: scrollHeight - clientHeight };
}

/**
 * Scrolls the pane around an element or point, or else the page's main one. Where that is a frame,
 * gives the frame instead.
 * @param {Element | null} element
 * @param {{ motion: Motion, point: Point | null }} options
 */
export async function scroll(element, { motion, point }) {
  const from = point ? elementAt(point.x, point.y) : element;
  if (point && !from) throw new Refusal('outOfView');
  if (element && !isShown(element)) throw new Refusal('hidden');
  const sideways = typeof motion === 'object' && ('by' in motion ? !motion.by.y : motion.to.y === null);
  const axis = motion === 'intoView' ? 'either' : sideways ? 'x' : 'y';
  const page = native(document).scrollingElement ?? native(document).documentElement;
  const paneAround = (/** @type {Element | null} */ inner) =>
    nearest(inner, (each) => (motion !== 'intoView' && isFrame(each)) || canScroll(each, getComputedStyle(each), axis));
  const pageScrolls = scrollLimitOf(page)[sideways ? 'x' : 'y'] > 0;
  const pane = (from ? paneAround(from) : pageScrolls ? page : largestPane(paneAround)) ?? page;
  if (isFrame(pane)) return { frame: idOf(pane) };

  // In an engine without layout, the page's element and its window scroll apart.
  const mover = pane === page ? window : pane;
  // Where the library shares the page's world, `scrollY` is often a variable of the page's.
  const position = () =>
    pane === page
      ? { x: window.pageXOffset, y: window.pageYOffset }
      : { x: native(pane).scrollLeft, y: native(pane).scrollTop };
  // Bringing an element into view can move several panes, so its own travel is what counts.
  const travel = () => (motion === 'intoView' && from ? { x: -boundsOf(from).x, y: -boundsOf(from).y } : position());
  const before = travel();
  const behavior = 'instant';
  const pageDown = { x: 0, y: 0.9 * Math.min(native(pane).clientHeight, innerHeight) };
  const distance = motion === 'pageDown' ? pageDown : typeof motion === 'object' && 'by' in motion ? motion.by : null;
  // Where the page itself can scroll, a map in its middle is not to be zoomed instead.
  const under = from ?? (pane === page && !pageScrolls ? elementAt(innerWidth / 2, innerHeight / 2) : null) ?? pane;
  const isTaken = distance !== null && turnWheel(from && !point ? innermostAt(from) : under, distance);
  if (motion === 'intoView') bringIntoView(from ?? pane, 'center');
  else if (distance && !isTaken) native(mover).scrollBy({ left: distance.x, top: distance.y, behavior });
  else if (typeof motion === 'object' && 'to' in motion)
    native(mover).scrollTo({ left: motion.to.x ?? undefined, top: motion.to.y ?? undefined, behavior });
  // The page hears of scrolling with the next frame.
  await nextFrame();
  const after = travel();
  const limit = scrollLimitOf(pane);
  const moved = { x: after.x - before.x, y: after.y - before.y };
  return { scrolled: { moved, position: position(), limit, byWheel: isTaken } };
}

/**
 * Says whether the page has taken the wheel for itself, so that no pane is to move.
 * @param {Element} element
 * @param {Point} distance
 */
export function turnWheel(element, { x: deltaX, y: deltaY }) {
  const { x: clientX, y: clientY } = centreOf(boxesInView(element)[0] ?? boundsOf(element));
  const options = { deltaX, deltaY, clientX, clientY, bubbles: true, cancelable: true, composed: true };
  return 'WheelEvent' in window && !native(element).dispatchEvent(new WheelEvent('wheel', options));
}

/**
 * The part of an element that a pointer over its middle would be on.
 * @param {Element} element
 */
function innermostAt(element) {
  const { x, y } = centreOf(boxesInView(element)[0] ?? boundsOf(element));
  const hit = elementAt(x, y);
  return hit && encloses(element, hit) ? hit : element;
}

/** @param {(inner: Element | null) => Element | null} paneAround */
function largestPane(paneAround) {
  const spots = [0.5, 0.1, 0.3, 0.7, 0.9];
  const panes = spots.flatMap((x) =>
    spots.flatMap((y) => paneAround(elementAt(x * innerWidth, y * innerHeight)) ?? []),
  );
  const area = (/** @type {Element} */ pane) => native(pane).clientWidth * native(pane).clientHeight;
  return panes.sort((a, b) => area(b) - area(a))[0];
}
