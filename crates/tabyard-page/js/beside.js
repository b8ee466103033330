// The words that a person takes for the label of a field that has none.

import { collapse, isWholePage, parentOf, UNRENDERED } from './dom.js';
import { CELLS, headingsOfCell } from './grid.js';
import { closestMatch, isMatch, native } from './natives.js';

/** @typedef {'previousSibling' | 'nextSibling'} Side */

const LONGEST_LABEL = 80;
/** So many wrappers may lie between a field and its words. */
const MOST_WRAPPERS = 4;
const MOST_NEIGHBOURS = 8;
const FIELDS = `input:not([type=hidden]), select, textarea, [contenteditable], [role=textbox], [role=combobox],
  [role=checkbox], [role=radio], [role=switch], [role=slider]`;
/** Words are not looked for in or beyond these. */
const NO_LABEL = `${FIELDS}, button, h1, h2, h3, hr, table, form, nav, [role=alert]`;
const BOXES = '[type=checkbox], [type=radio], [role=checkbox], [role=radio], [role=switch]';

/**
 * The likeliest first. A field in a table has those of its column and of its row.
 * @param {Element} field
 * @returns {string[]}
 */
export function wordsBeside(field) {
  if (!isMatch(field, FIELDS)) return [];
  /** @type {Element | null} */
  let part = field;
  for (let level = 0; part && level <= MOST_WRAPPERS && !isWholePage(part); level++) {
    const isCell = isMatch(part, CELLS);
    const found = isCell
      ? headingsOfCell(part).map((cell) => (holdsNoLabel(cell) ? '' : collapse(native(cell).textContent)))
      : sidesOf(part, field).map((side) => wordsOnSide(/** @type {Element} */ (part), side));
    const words = found.filter(Boolean).slice(0, isCell ? 2 : 1);
    if (words.length || isCell) return words.filter(({ length }) => length <= LONGEST_LABEL);
    part = parentOf(part);
    if (part && !isMatch(part, CELLS) && (isMatch(part, 'form, fieldset, li') || followsAnother(field, part))) break;
  }
  return [];
}

/**
 * A box comes before its words and any other field after them, unless the ends of its series show otherwise.
 * @param {Element} part The field, or a wrapper of it.
 * @param {Element} field
 * @returns {Side[]}
 */
function sidesOf(part, field) {
  const [first, last] = [fieldAtEnd(part, 'nextSibling'), fieldAtEnd(part, 'previousSibling')];
  const isSeries = first !== null && last !== null && first !== last;
  if (isMatch(field, BOXES))
    return isSeries && !wordsOnSide(last, 'nextSibling') ? ['previousSibling'] : ['nextSibling', 'previousSibling'];
  if (isSeries && !wordsOnSide(first, 'previousSibling') && wordsOnSide(last, 'nextSibling')) return ['nextSibling'];
  const isFollowedByALabel = !isSeries && native(part).nextElementSibling instanceof HTMLLabelElement;
  return isFollowedByALabel ? ['previousSibling', 'nextSibling'] : ['previousSibling'];
}

/**
 * @param {Element} part
 * @param {Side} inwards
 */
function fieldAtEnd(part, inwards) {
  const parent = native(part).parentNode;
  /** @type {Node | null} */
  let node = parent && native(parent)[inwards === 'nextSibling' ? 'firstChild' : 'lastChild'];
  for (let steps = 0; node && steps < 2 * MOST_NEIGHBOURS; steps++, node = native(node)[inwards])
    if (node instanceof Element && isMatch(node, FIELDS)) return node;
  return null;
}

/**
 * @param {Element} field
 * @param {Element} wrapper
 */
function followsAnother(field, wrapper) {
  const first = native(wrapper).querySelector(FIELDS);
  return first !== null && !native(first).contains(field) && closestMatch(first, '[aria-hidden=true]') === null;
}

/** @param {Element} element */
function holdsNoLabel(element) {
  const isAnothers = element instanceof HTMLLabelElement && element.control !== null;
  return isAnothers || isMatch(element, NO_LABEL) || native(element).querySelector(NO_LABEL) !== null;
}

/**
 * The nearest block, or all of the nearest line.
 * @param {Element} part
 * @param {Side} side
 */
function wordsOnSide(part, side) {
  let [node, words] = [native(part)[side], ''];
  const hasWords = () => /\p{L}/u.test(words);
  for (let steps = 0; node && steps < MOST_NEIGHBOURS; steps++, node = native(node)[side]) {
    let [text, endsLine] = [node instanceof Text ? node.data : '', false];
    if (node instanceof HTMLElement && !UNRENDERED.has(native(node).localName) && native(node).checkVisibility()) {
      endsLine = isMatch(node, 'br, label') || !getComputedStyle(node).display.startsWith('inline');
      if (holdsNoLabel(node) || (endsLine && hasWords() && !isMatch(node, 'label'))) break;
      text = native(node).innerText;
    }
    words = side === 'nextSibling' ? words + text : text + words;
    if (endsLine && hasWords()) break;
  }
  return hasWords() ? collapse(words) : '';
}
