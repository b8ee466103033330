// What a page draws and hides from screen readers with `aria-hidden`.

import { isIconFont } from './generated.js';
import { native } from './natives.js';

/** A longer text is not looked for beside its element. */
const LONGEST_REPEATED_TEXT = 300;

/**
 * Whether it has no words that a reader of the rest would miss: it is an icon, a sign, or said again beside it.
 * @param {Element} element
 * @param {CSSStyleDeclaration} style
 */
export function isDecoration(element, style) {
  const lettersOf = (/** @type {Node | null} */ node) =>
    (native(node)?.textContent ?? '').slice(0, 10 * LONGEST_REPEATED_TEXT).replace(/[^\p{L}\p{N}]/gu, '');
  const own = lettersOf(element);
  if (!own) return !/[\p{L}\p{N}]/u.test(native(element).textContent);
  const isTitleOnly = element instanceof SVGElement && !element.querySelector('text');
  if (isTitleOnly || isIconFont(style) || style.opacity === '0') return true;
  const { previousElementSibling, nextElementSibling } = native(element);
  const spoken = [previousElementSibling, nextElementSibling].filter(
    (other) => other && native(other).getAttribute('aria-hidden') !== 'true' && native(other).checkVisibility(),
  );
  return own.length <= LONGEST_REPEATED_TEXT && spoken.some((other) => lettersOf(other) === own);
}
