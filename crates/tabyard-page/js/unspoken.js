// What a page draws and hides from screen readers with `aria-hidden`.

import { squeeze } from './dom.js';
import { isAllOfACell, isIconFont } from './generated.js';
import { native } from './natives.js';

/** A longer text is not looked for beside its element. */
const LONGEST_REPEATED_TEXT = 300;

/**
 * Whether it has no words that a reader of the rest would miss: it is an icon, a sign, or said again beside it.
 * @param {Element} element
 * @param {CSSStyleDeclaration} style
 */
export function isDecoration(element, style) {
  const textOf = (/** @type {Node | null} */ node) =>
    squeeze(native(node)?.textContent?.slice(0, LONGEST_REPEATED_TEXT) ?? '');
  const whole = native(element).textContent;
  if (!/[\p{L}\p{N}]/u.test(whole)) return !(/\p{S}/u.test(whole) && isAllOfACell(element));
  const isTitleOnly = element instanceof SVGElement && !element.querySelector('text');
  if (isTitleOnly || isIconFont(style) || !drawsText(element)) return true;
  const { previousElementSibling, nextElementSibling } = native(element);
  const spoken = [previousElementSibling, nextElementSibling].filter(
    (other) => other && native(other).getAttribute('aria-hidden') !== 'true' && native(other).checkVisibility(),
  );
  return whole.length <= LONGEST_REPEATED_TEXT && spoken.some((other) => textOf(other) === textOf(element));
}

/**
 * An outline may keep a transparent copy of its field's label, to leave a gap of that width.
 * @param {Element} element
 */
function drawsText(element) {
  const texts = native(document).createTreeWalker(element, NodeFilter.SHOW_TEXT);
  for (let text = texts.nextNode(); text; text = texts.nextNode()) {
    const holder = native(text).nodeValue?.trim() ? native(text).parentElement : null;
    if (native(holder)?.checkVisibility({ opacityProperty: true, visibilityProperty: true })) return true;
  }
  return false;
}
