// Code editors. They draw only some lines, indent and close brackets as keys arrive, and may take those keys
// through a hidden input. The clipboard's events are the one way to their whole text that all of them share.

import { clipboardEvent } from './clipboard.js';
import { isFolded, nearest } from './dom.js';
import { isMatch, native } from './natives.js';
import { CODE_EDITOR } from './roles.js';
import { isSensitive } from './sensitive.js';

/** No field that a person types into is smaller. */
const LEAST_FIELD_SIDE = 20;
/** A terminal takes keys the same way, but is one line and has no text to replace. */
const FOR_CODE = 'textarea[autocorrect=off][spellcheck=false]:not([aria-multiline=false], [aria-hidden=true])';
const MARGIN = /gutter|line-?number|overlay|widget/i;
const MOST_PIECES = 5000;

/**
 * Whether the element takes keys for an editor that draws its text elsewhere.
 * @param {Element} element
 */
export function isHiddenInput(element) {
  if (Reflect.get(native(element), 'editContext')) return true;
  if (!isMatch(element, FOR_CODE) || isSensitive(element, native(element).getAttribute('aria-label') ?? ''))
    return false;
  const { position, zIndex } = getComputedStyle(element);
  if (position !== 'absolute' || !native(element).checkVisibility()) return false;
  const isNarrow = (/** @type {Element | null} */ each) => each !== null && native(each).clientWidth < LEAST_FIELD_SIDE;
  const wrapper = native(element).parentElement;
  return (
    Number(zIndex) < 0 ||
    isNarrow(element) ||
    (wrapper !== null && isNarrow(wrapper) && isFolded(wrapper, getComputedStyle(wrapper)))
  );
}

/** @param {Element} field */
export function isCodeEditor(field) {
  return isHiddenInput(field) || (isMatch(field, CODE_EDITOR) && !isSensitive(field, native(field).ariaLabel ?? ''));
}

/**
 * Each box that shows an editor's text, with its hidden input.
 * @returns {Map<Element, Element>}
 */
export function codeEditors() {
  const inputs = [...native(document).querySelectorAll('textarea, [role=textbox]')].filter(isHiddenInput);
  const isBox = (/** @type {Element} */ each) =>
    Math.min(native(each).clientWidth, native(each).clientHeight) >= LEAST_FIELD_SIDE;
  const boxes = inputs.map(
    (input) =>
      /** @type {const} */ ([
        nearest(input instanceof HTMLTextAreaElement ? input.parentElement : input, isBox) ?? input,
        input,
      ]),
  );
  return new Map(
    boxes.filter(([box]) => box !== native(document).body && !isMatch(box, 'form, main, :has(h1, h2, h3, iframe)')),
  );
}

/**
 * The lines that an editor has drawn, in the order of the screen: it reuses their elements in any other.
 * @param {Element} box
 */
export function drawnCode(box) {
  const isMargin = (/** @type {Node} */ node) =>
    node instanceof Element &&
    (MARGIN.test(native(node).getAttribute('class') ?? '') || isMatch(node, 'textarea, [role=textbox]'));
  const walker = native(document).createTreeWalker(box, NodeFilter.SHOW_ALL, (node) =>
    isMargin(node)
      ? NodeFilter.FILTER_REJECT
      : node instanceof Text
        ? NodeFilter.FILTER_ACCEPT
        : NodeFilter.FILTER_SKIP,
  );
  /** @type {Map<number, string>} */
  const lines = new Map();
  const range = new Range();
  for (let count = 0; count < MOST_PIECES && walker.nextNode(); count++) {
    range.selectNode(walker.currentNode);
    const { top, height } = range.getBoundingClientRect();
    if (height) lines.set(Math.round(top), (lines.get(Math.round(top)) ?? '') + native(walker.currentNode).textContent);
  }
  const sorted = [...lines].sort(([one], [other]) => one - other);
  return sorted.map(([, line]) => line.replaceAll('\u00a0', ' ')).join('\n');
}

/**
 * Hands an editor a clipboard event, without touching the system's clipboard.
 * @param {Element} field
 * @param {'copy' | 'paste'} type
 * @returns {string | null} The event's text afterwards, or `null` if the editor ignored it.
 */
export function offerClipboard(field, type, text = '') {
  const event = clipboardEvent(type, { 'text/plain': text });
  native(field).dispatchEvent(event);
  const answer = event.clipboardData?.getData('text/plain') ?? '';
  return event.defaultPrevented || (type === 'copy' && answer) ? answer : null;
}
