// How text is written whose look changes its meaning: an old price, a power, an index.

import { startTagOf } from './dom.js';
import { native } from './natives.js';

/** @typedef {readonly [open: string, close: string]} Notation */

/** @type {Notation} */
export const STRUCK_OUT = ['~~', '~~'];
/** @type {Map<string, Notation>} */
const NOTATIONS = new Map([
  ['del', STRUCK_OUT],
  ['s', STRUCK_OUT],
  ['strike', STRUCK_OUT],
  ['ins', ['<ins>', '</ins>']],
  ['sup', ['<sup>', '</sup>']],
  ['sub', ['<sub>', '</sub>']],
]);

/**
 * @param {Element} element
 * @param {CSSStyleDeclaration} style
 */
export function notationOf(element, style, { tag, attributes } = startTagOf(element)) {
  const byTag = NOTATIONS.get(tag);
  // Reading a style is slow, so it is read only where a class or a style is likely to strike text out.
  if (byTag || !(attributes.includes('class') || attributes.includes('style'))) return byTag;
  return native(element).firstChild instanceof Text && style.textDecorationLine?.includes('line-through')
    ? STRUCK_OUT
    : undefined;
}

/**
 * Puts the notation around the words of each line, and leaves the spaces outside it.
 * @param {string} text
 * @param {Notation | undefined} notation
 */
export function notate(text, notation) {
  if (!notation) return text;
  const [open, close] = notation;
  // Struck text within struck text would read as the end of it.
  return text.replace(/\S(.*\S)?/g, (words) => open + (open === close ? words.replaceAll(open, '') : words) + close);
}
