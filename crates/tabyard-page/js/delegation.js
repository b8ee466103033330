// Rows whose clicks are heard by their container.

import { isWholePage } from './dom.js';
import { attributeNamesOf, isMatch, native } from './natives.js';
import { isDeclaredRow, lookAlikesOf } from './rows.js';

/** A wrapper, a table and its body may lie between a listener and its rows. */
const LEVELS_TO_ROWS = 3;
/** What these hold in rows is fields and buttons. */
const LAYOUT = 'form, [role=toolbar]';
/** Attributes by which a handler further up learns what a click is for. */
const COMMAND =
  /^(jsaction|(data-)?(ng-click|hx-(get|post|put|patch|delete))|data-([\w-]+-)?(act|action|cmd|command|click|toggle|dismiss))$/;
const LIST = 'ul, ol, menu, table, tbody, [role=list], [role=table], [role=grid], [role=rowgroup]';

/**
 * How many levels below a listener rows are looked for. A hand cursor over anything but a list marks
 * one target, such as a card.
 * @param {Element} listener
 * @param {boolean} pointer
 */
export function reachOf(listener, pointer) {
  return isWholePage(listener) || isMatch(listener, LAYOUT) || (pointer && !isMatch(listener, LIST))
    ? 0
    : LEVELS_TO_ROWS;
}

/**
 * Whether an element within a listener's reach is one of a series. Two bare blocks are more often a
 * title and its detail.
 * @param {Element} element
 * @param {string} display
 */
export function isDelegatedRow(element, display) {
  if (isDeclaredRow(element)) return true;
  if (display.startsWith('table-') || isMatch(element, `${LIST}, [role=none], [role=presentation]`)) return false;
  // Running text has look-alike spans too, but those carry no data.
  if (display === 'inline' && !attributeNamesOf(element).some((name) => name.startsWith('data-'))) return false;
  return lookAlikesOf(element, 2).length >= (native(element).hasAttributes() ? 1 : 2);
}

/** @param {string[]} attributes The names of an element's. */
export function namesACommand(attributes) {
  return attributes.some((name) => COMMAND.test(name));
}
