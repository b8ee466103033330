// A popup that a page draws for a field, such as a calendar, and keeps far from it in the markup.

import { encloses, isWholePage, nearest, parentOf } from './dom.js';
import { native } from './natives.js';

/** A popup lies no further than this above or below its field. */
const WIDEST_POPUP_GAP = 24;

/**
 * @param {Element} field
 * @param {Element} element
 */
export function liesInPopupOf(field, element) {
  const popup = nearest(element, (each) => isWholePage(parentOf(each) ?? each));
  if (!popup || encloses(popup, field) || !/^(absolute|fixed)$/.test(getComputedStyle(popup).position)) return false;
  const [box, beside] = [popup, field].map((each) => native(each).getBoundingClientRect());
  const gap = Math.min(Math.abs(box.top - beside.bottom), Math.abs(beside.top - box.bottom));
  return gap <= WIDEST_POPUP_GAP && box.left < beside.right && beside.left < box.right;
}
