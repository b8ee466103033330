// Numbers that stand for elements, and the check that an element still means what it meant.

import { collapse, shorten } from './dom.js';
import { Refusal } from './refusal.js';

const ROW = 'li, tr, article, [role=row], [role=listitem], [role=article], [role=treeitem]';
const NOT_A_ROWS_TITLE = 'button, [role=button], select, textarea, script, style, [contenteditable]';

/**
 * @typedef {object} Handle
 * @property {number} id
 * @property {string} row What the row around the element was called when it was last shown.
 * @property {string | null} caption What the element itself said then, if that identifies it.
 */

/** @type {WeakMap<Element, Handle>} */
const handles = new WeakMap();
/** @type {Map<number, WeakRef<Element>>} */
const elements = new Map();
const collected = new FinalizationRegistry((/** @type {number} */ id) => elements.delete(id));
let lastId = 0;

/**
 * The element's number. One that a list has reused for another row gets a new number.
 * @param {Element} element
 */
export function idOf(element) {
  return currentHandle(element).id;
}

/**
 * The number of an element that a snapshot is about to show.
 * @param {Element} element
 * @param {boolean} namedByContent
 */
export function publish(element, namedByContent) {
  const handle = currentHandle(element);
  handle.caption = namedByContent ? captionOf(element) : null;
  return handle.id;
}

/** @param {number} id */
export function elementOf(id) {
  const element = elements.get(id)?.deref();
  if (!element?.isConnected || element.ownerDocument !== document) throw new Refusal('gone');
  return element;
}

/**
 * Refuses an element that now says something else than when it was shown.
 * @param {Element} element
 */
export function confirmUnchanged(element) {
  const handle = handles.get(element);
  if (!handle) throw new Refusal('gone');
  const row = rowTitle(element);
  if (row !== handle.row) throw new Refusal('reused', `It was beside "${handle.row}" and is now beside "${row}".`);
  if (handle.caption !== null && handle.caption !== captionOf(element)) {
    throw new Refusal('reused', `It read "${handle.caption}" and now reads "${captionOf(element)}".`);
  }
}

/**
 * Acting on an element may well change its caption, as Play becomes Pause.
 * @param {Element} element
 */
export function allowNewCaption(element) {
  const handle = handles.get(element);
  if (handle) handle.caption = null;
}

/** @param {Element} element */
function currentHandle(element) {
  const row = rowTitle(element);
  const known = handles.get(element);
  if (known?.row === row) return known;
  if (known) elements.delete(known.id);
  const handle = { id: ++lastId, row, caption: null };
  handles.set(element, handle);
  elements.set(handle.id, new WeakRef(element));
  collected.register(element, handle.id);
  return /** @type {Handle} */ (handle);
}

/** @param {Element} element */
function captionOf(element) {
  return shorten(collapse(element.getAttribute('aria-label') ?? element.textContent), 100);
}

/**
 * The first words of the row around the element. Bare numbers are passed over: they tend to be
 * counts and positions, which change while the row stays the same.
 * @param {Element} element
 */
function rowTitle(element) {
  const row = element.parentElement?.closest(ROW);
  if (!row) return '';
  const texts = document.createTreeWalker(row, NodeFilter.SHOW_TEXT);
  for (let tries = 0, text; tries < 20 && (text = texts.nextNode()); tries++) {
    const words = text.nodeValue ?? '';
    if (/\p{L}/u.test(words) && !element.contains(text) && !text.parentElement?.closest(NOT_A_ROWS_TITLE)) {
      return shorten(collapse(words), 100);
    }
  }
  return '';
}
