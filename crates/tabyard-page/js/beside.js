// The words that a person takes for the label of a field that has none.

import { collapse, isWholePage, parentOf, UNRENDERED } from './dom.js';
import { CELLS, headingOfColumn } from './grid.js';
import { closestMatch, isMatch, native } from './natives.js';

const LONGEST_LABEL = 80;
/** So many wrappers may lie between a field and its words. */
const MOST_WRAPPERS = 4;
const MOST_NEIGHBOURS = 6;
const FIELDS = `input:not([type=hidden]), select, textarea, [contenteditable], [role=textbox], [role=combobox],
  [role=checkbox], [role=radio], [role=switch], [role=slider]`;
/** Words are not looked for in or beyond these. */
const NO_LABEL = `${FIELDS}, button, h1, h2, h3, hr, table, form, nav, label[for]:not([for=""]), [role=alert]`;
const BOXES = '[type=checkbox], [type=radio], [role=checkbox], [role=radio], [role=switch]';

/** @param {Element} field */
export function wordsBeside(field) {
  if (!isMatch(field, FIELDS)) return '';
  /** @type {('previousSibling' | 'nextSibling')[]} */
  const sides = isMatch(field, BOXES) && !endsASeries(field) ? ['nextSibling', 'previousSibling'] : ['previousSibling'];
  /** @type {Element | null} */
  let part = field;
  for (let level = 0; part && level <= MOST_WRAPPERS && !isWholePage(part); level++) {
    const heading = isMatch(part, CELLS) ? collapse(native(headingOfColumn(part))?.textContent) : '';
    const words = heading || sides.map((side) => wordsOnSide(/** @type {Element} */ (part), side)).find(Boolean);
    if (words) return words.length <= LONGEST_LABEL ? words : '';
    part = isMatch(part, CELLS) ? null : parentOf(part);
    if (part && (isMatch(part, 'form, fieldset, li') || holdsOtherFields(part, field))) return '';
  }
  return '';
}

/**
 * Whether the boxes beside this one come after their words, as the last of them shows by having none behind it.
 * @param {Element} box
 */
function endsASeries(box) {
  const last = [...(native(parentOf(box))?.children ?? [])].findLast((each) => isMatch(each, BOXES));
  return last !== undefined && last !== box && !wordsOnSide(last, 'nextSibling');
}

/**
 * @param {Element} wrapper
 * @param {Element} field
 */
function holdsOtherFields(wrapper, field) {
  // A cell's heading is that of every field in it.
  if (isMatch(wrapper, CELLS)) return false;
  const first = native(wrapper).querySelector(FIELDS);
  return first !== null && !native(first).contains(field) && closestMatch(first, '[aria-hidden=true]') === null;
}

/**
 * @param {Element} part
 * @param {'previousSibling' | 'nextSibling'} side
 */
function wordsOnSide(part, side) {
  let node = native(part)[side];
  for (let steps = 0; node && steps < MOST_NEIGHBOURS; steps++, node = native(node)[side]) {
    const isDrawn =
      node instanceof Element && !UNRENDERED.has(native(node).localName) && native(node).checkVisibility();
    if (node instanceof Element && isDrawn && (isMatch(node, NO_LABEL) || native(node).querySelector(NO_LABEL))) break;
    const words =
      node instanceof Text ? node.data : node instanceof HTMLElement && isDrawn ? native(node).innerText : '';
    if (/\p{L}/u.test(words)) return collapse(words);
  }
  return '';
}
