// Marks the controls on the screen that something else lies over.

import { freePoint, reaches } from './aim.js';
import { elementAt, nearest } from './dom.js';
import { native } from './natives.js';

/** @import { Child } from './outline.js' */

export const COVERED = 'covered';
const MOST_TESTED = 300;

/**
 * @param {Child[]} roots
 * @param {Element[] | null} floating All that is out of the page's flow, if known. Only what lies under that is tested.
 */
export function markCovered(roots, floating = null) {
  if (floating?.length === 0) return;
  const covers =
    floating && floating.length < MOST_TESTED && floating.map((each) => native(each).getBoundingClientRect());
  let budget = MOST_TESTED;
  const visit = (/** @type {Child} */ item) => {
    if (typeof item === 'string' || budget <= 0) return;
    if (item.actionable) {
      const { left, top, width, height } = native(item.element).getBoundingClientRect();
      const [x, y] = [left + width / 2, top + height / 2];
      const isOnScreen = width > 0 && x > 0 && x < innerWidth && y > 0 && y < innerHeight;
      const holds = (/** @type {DOMRect} */ box) => x > box.left && x < box.right && y > box.top && y < box.bottom;
      if (isOnScreen && (!covers || covers.some(holds)) && budget-- > 0 && isCoveredAt(item.element, x, y))
        item.states.push(COVERED);
    }
    item.children.forEach(visit);
  };
  roots.forEach(visit);
}

/**
 * @param {Element} element
 * @param {number} x
 * @param {number} y
 */
function isCoveredAt(element, x, y) {
  const hit = elementAt(x, y);
  if (!hit || reaches(element, hit)) return false;
  // One that its own pane has scrolled out of sight is not under the point at all.
  const root = /** @type {Document | ShadowRoot} */ (native(element).getRootNode());
  if (!native(root).elementsFromPoint?.(x, y).includes(element)) return false;
  const bar = nearest(hit, staysInPlace);
  const scrollsClear = bar && !nearest(element, staysInPlace) && native(bar).clientHeight < innerHeight / 2;
  return !scrollsClear && !freePoint(element);
}

/** @param {Element} element */
function staysInPlace(element) {
  return /^(fixed|sticky)$/.test(getComputedStyle(element).position);
}
