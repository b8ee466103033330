// The rows of lists and tables.

import { native } from './natives.js';

/** Tags and roles. */
export const ROW_TYPES = new Set('li tr article row listitem treeitem'.split(' '));
/** These come in series too, but are parts of a row. */
const PARTS_OF_ROWS = new Set('td th cell gridcell button tab label input select textarea'.split(' '));
const NEIGHBOURS_A_SIDE = 4;
const SIDES = /** @type {const} */ (['previousElementSibling', 'nextElementSibling']);

/** @param {Element} element */
export function isDeclaredRow(element) {
  return ROW_TYPES.has(native(element).localName) || ROW_TYPES.has(native(element).getAttribute('role') ?? '');
}

/**
 * @param {Element} element
 * @param {string} type Its role or tag.
 */
export function isRow(element, type) {
  if (PARTS_OF_ROWS.has(type) || (type === 'a' && !native(element).firstElementChild)) return false;
  return ROW_TYPES.has(type) || isDeclaredRow(element) || lookAlikesOf(element, 1).length > 0;
}

/**
 * The nearby siblings that seem to come from the same template.
 * @param {Element} element
 * @param {number} enough
 */
export function lookAlikesOf(element, enough = Infinity) {
  const tag = native(element).localName;
  const alike = [];
  for (const side of SIDES) {
    let other = native(element)[side];
    for (let steps = 0; other && steps < NEIGHBOURS_A_SIDE; steps++, other = native(other)[side]) {
      const isAlike = native(other).localName === tag && (isBuiltAlike(element, other) || isDeclaredRow(element));
      if (isAlike && alike.push(other) === enough) return alike;
    }
  }
  return alike;
}

/**
 * Compares only the outlines, since rows differ in classes such as `odd` and in optional parts.
 * @param {Element} one
 * @param {Element} other
 */
function isBuiltAlike(one, other) {
  const [last, othersLast] = [native(one).lastElementChild, native(other).lastElementChild];
  return (
    firstClassOf(one) === firstClassOf(other) &&
    haveOneTag(native(one).firstElementChild, native(other).firstElementChild) &&
    haveOneTag(last, othersLast) &&
    haveOneTag(native(last)?.lastElementChild, native(othersLast)?.lastElementChild)
  );
}

/** @param {Element} element */
function firstClassOf(element) {
  return native(element).getAttribute('class')?.trim().split(' ', 1)[0] || '';
}

/**
 * @param {Element | null | undefined} one
 * @param {Element | null | undefined} other
 */
function haveOneTag(one, other) {
  return native(one)?.localName === native(other)?.localName;
}
