// Scrolling by script, which also works in a tab that is not in front.

import { elementAt, isFrame, isShown, nearest } from './dom.js';
import { boundsOf, bringIntoView } from './geometry.js';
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
  if (motion === 'intoView') bringIntoView(from ?? pane, 'center');
  else if (motion === 'pageDown')
    native(mover).scrollBy({ top: 0.9 * Math.min(native(pane).clientHeight, innerHeight), behavior });
  else if ('by' in motion) native(mover).scrollBy({ left: motion.by.x, top: motion.by.y, behavior });
  else native(mover).scrollTo({ left: motion.to.x ?? undefined, top: motion.to.y ?? undefined, behavior });
  // The page hears of scrolling with the next frame.
  await nextFrame();
  const after = travel();
  const limit = scrollLimitOf(pane);
  return { scrolled: { moved: { x: after.x - before.x, y: after.y - before.y }, position: position(), limit } };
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
