// The choices that a drawn list of several shows in its box, often with a button that removes each.

import { collapse, isShown, nearest, parentOf } from './dom.js';
import { isMatch, native } from './natives.js';

const REMOVERS = `[aria-label^=remove i], [aria-label^=delete i], [aria-label^=close i], [title^=remove i],
  [class*=remove i], [class*=close i], [class*=delete i]`;
const CHIP_CLASS = /chip|tag|token|choice|multi-?value|selection-item|badge|pill/i;
/** So many wrappers may lie between a control's input and its box. */
const MOST_WRAPPERS_OF_AN_INPUT = 3;
/** A taller box is a card around the control. */
const TALLEST_BOX = 64;

/**
 * @typedef {object} Chip
 * @property {string} label
 * @property {Element} remover
 * @property {boolean} needsDelete Whether a click on the remover only marks the chip, for the Delete key.
 * @property {boolean} sharesItsBox
 */

/** @param {Element} control */
export function chipsOf(control) {
  /** @type {Element | null} */
  let box = control;
  for (let level = 0; box && level <= MOST_WRAPPERS_OF_AN_INPUT; level++, box = parentOf(box)) {
    const fields = native(box).querySelectorAll('input:not([type=hidden], [aria-hidden=true]), textarea');
    if (fields.length > 1 || isMatch(box, 'form, body')) break;
    const chips = chipsIn(box, control);
    if (chips.length || !(control instanceof HTMLInputElement)) return chips;
  }
  return [];
}

/**
 * All that lies in the bordered box which a page draws around the bare input of a list.
 * @param {Element} control
 */
export function partsOfDrawnList(control) {
  const hasBorder = (/** @type {Element} */ part) => getComputedStyle(part).borderLeftWidth !== '0px';
  const sizeOf = (/** @type {Element} */ part) => native(part).getBoundingClientRect();
  const border = isMatch(control, 'input[role=combobox]') ? nearest(control, hasBorder) : null;
  if (!border || sizeOf(border).height > TALLEST_BOX || native(border).querySelector('label, a')) return new Set();
  const outer = parentOf(border) ?? border;
  const box =
    sizeOf(outer).height === sizeOf(border).height && sizeOf(outer).width === sizeOf(border).width ? outer : border;
  const fields = native(box).querySelectorAll('input:not([type=hidden], [aria-hidden=true]), select, textarea');
  return new Set(fields.length === 1 ? native(box).querySelectorAll('*') : []);
}

/**
 * @param {Element} box
 * @param {Element} control
 */
function chipsIn(box, control) {
  /** @type {Map<Element, Chip>} */
  const chips = new Map();
  for (const remover of native(box).querySelectorAll(REMOVERS)) {
    const sign = collapse(native(remover).textContent);
    // A chip's own class may say that it can be closed.
    if (sign.length > 1 && !/^(remove|delete|close|cancel|clear)\b/i.test(sign)) continue;
    const chip = nearest(parentOf(remover), (each) => each === box || collapse(native(each).textContent) !== sign);
    if (!chip || chip === box || native(chip).contains(control) || chips.has(chip) || !isShown(remover)) continue;
    const hasClass = [chip, remover].some((part) => CHIP_CLASS.test(native(part).getAttribute('class') ?? ''));
    if (!hasClass && !isValueBeside(chip, control)) continue;
    const text = collapse(native(chip).textContent);
    const label = text.startsWith(sign) ? text.slice(sign.length) : text.slice(0, text.length - sign.length);
    chips.set(chip, {
      label: label.trim(),
      remover,
      needsDelete: false,
      sharesItsBox: box === control || native(parentOf(chip) ?? chip).contains(control),
    });
  }
  for (const chip of native(box).children) {
    const label = chips.has(chip) || !isValueBeside(chip, control) ? '' : collapse(native(chip).textContent);
    if (label) chips.set(chip, { label, remover: chip, needsDelete: true, sharesItsBox: true });
  }
  return [...chips.values()];
}

/**
 * @param {Element} element
 * @param {Element} control
 */
function isValueBeside(element, control) {
  return parentOf(element) === parentOf(control) && isMatch(element, '[data-value]:not([role])') && isShown(element);
}
