// A calendar that a page draws for a field, and keeps far from it in the markup.

import { encloses, isWholePage, nearest, parentOf } from './dom.js';
import { native } from './natives.js';

/** A calendar lies no further than this above or below its field. */
const WIDEST_CALENDAR_GAP = 24;
const END_OF_A_MONTH = /26\s*27\s*28/;

/**
 * @param {Element} field
 * @param {Element} element
 */
export function liesInCalendarOf(field, element) {
  const popup = nearest(element, (each) => isWholePage(parentOf(each) ?? each));
  if (!popup || encloses(popup, field) || !/^(absolute|fixed)$/.test(getComputedStyle(popup).position)) return false;
  const [box, beside] = [popup, field].map((each) => native(each).getBoundingClientRect());
  const gap = Math.min(Math.abs(box.top - beside.bottom), Math.abs(beside.top - box.bottom));
  const isBeside = gap <= WIDEST_CALENDAR_GAP && box.left < beside.right && beside.left < box.right;
  return isBeside && END_OF_A_MONTH.test(native(popup).textContent);
}
