// Rows whose clicks are heard by their container.

import { isDeclaredRow, lookAlikesOf } from './rows.js';

/** A wrapper, a table and its body may lie between a listener and its rows. */
const LEVELS_TO_ROWS = 3;
const LIST = 'ul, ol, menu, table, tbody, [role=list], [role=table], [role=grid], [role=rowgroup]';

/**
 * How many levels below a listener rows are looked for. A hand cursor over anything but a list marks
 * one target, such as a card.
 * @param {Element} listener
 * @param {boolean} pointer
 */
export function reachOf(listener, pointer) {
  const isPage = listener === document.body || listener === document.documentElement;
  return isPage || (pointer && !listener.matches(LIST)) ? 0 : LEVELS_TO_ROWS;
}

/**
 * Whether an element within a listener's reach is one of a series. Two bare blocks are more often a
 * title and its detail.
 * @param {Element} element
 * @param {string} display
 */
export function isDelegatedRow(element, display) {
  if (isDeclaredRow(element)) return true;
  if (display === 'inline' || display.startsWith('table-') || element.matches(LIST)) return false;
  return lookAlikesOf(element).length >= (element.hasAttributes() ? 1 : 2);
}
