// The words that a style sheet puts before and after an element's own.

import { closestMatch, native } from './natives.js';

const NO_GENERATED_TEXT = Object.freeze(['', '']);
const REPLACED_TAGS = new Set('input img select textarea br iframe svg'.split(' '));
const CONTENT_TOKEN = /url\("(?:\\.|[^"\\])*"\)|"((?:\\.|[^"\\])*)"|\//gs;
const CSS_ESCAPE = /\\([\da-f]{1,4}) ?|\\(.)/gis;
/** Bullets, arrows and an icon font's glyphs are decoration. */
const HAS_MEANING = /[\p{L}\p{N}\p{Sc}%]/u;

/**
 * Whether a style sheet may apply in this tree. Asking each element is what costs most in reading a page.
 * @param {Node} root
 */
export function hasStyleSheets(root) {
  return (
    root !== document || native(document).styleSheets.length > 0 || native(document).adoptedStyleSheets?.length > 0
  );
}

/**
 * What `::before` and `::after` say.
 * @param {Element} element
 */
export function generatedTextOf(element, tag = native(element).localName) {
  return REPLACED_TAGS.has(tag) ? NO_GENERATED_TEXT : [textOfSide(element, '::before'), textOfSide(element, '::after')];
}

/**
 * @param {Element} element
 * @param {string} side
 */
function textOfSide(element, side) {
  const style = getComputedStyle(element, side);
  const { content } = style;
  // A counter's value cannot be read, and the words around it make no sense alone.
  if (!content?.includes('"') || content.includes('counter')) return '';
  let [text, isAlternative] = ['', false];
  for (const [token, quoted = ''] of content.matchAll(CONTENT_TOKEN)) {
    if (token === '/') [text, isAlternative] = ['', true];
    else text += quoted.replace(CSS_ESCAPE, (_, hex, plain) => plain ?? String.fromCharCode(parseInt(hex, 16)));
  }
  const isDrawn = style.display !== 'none' && style.visibility === 'visible' && style.opacity !== '0';
  if (
    !isDrawn ||
    !(HAS_MEANING.test(text) || isTellingSign(text, element, side)) ||
    (!isAlternative && isIconFont(style))
  )
    return '';
  return style.display === 'inline' && !isAlternative ? text : ` ${text} `;
}

/**
 * Whether it is the sign of a number, or a mark that is all that a cell has.
 * @param {string} text
 * @param {Element} element
 * @param {string} side
 */
function isTellingSign(text, element, side) {
  const isSigned =
    side === '::before' && /^[-−+±<>≤≥≈~]$/.test(text) && /^\p{Sc}?\d/u.test(native(element).textContent);
  return isSigned || (/\p{S}/u.test(text) && isAllOfACell(element));
}

/** @param {Element} element */
export function isAllOfACell(element) {
  const cell = closestMatch(element, 'td, [role=cell], [role=gridcell]');
  return cell !== null && native(cell).textContent.trim() === native(element).textContent.trim();
}

/**
 * Such a font draws a picture for a letter or a word.
 * @param {CSSStyleDeclaration} style
 */
export function isIconFont({ fontFamily = '' }) {
  return /icon|symbols|awesome/i.test(fontFamily.split(',')[0]);
}
