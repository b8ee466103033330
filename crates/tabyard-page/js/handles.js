// Numbers that stand for elements, and the check that an element still means what it meant.

import { collapse, encloses, shorten } from './dom.js';
import { isSameCaption, isSameRecord } from './identity.js';
import { native } from './natives.js';
import { Refusal } from './refusal.js';
import { readRow, rowsAround } from './rows.js';

/** @import { Row } from './rows.js' */

/**
 * @typedef {object} Handle
 * @property {number} id
 * @property {Row[]} rows The rows around the element when it was last shown.
 * @property {Element[]} own The elements inside it that held words of those rows.
 * @property {string | null} caption What the element itself said then, if that identifies it.
 */

const FEWEST_TO_SWEEP = 10_000;

/** @type {WeakMap<Element, Handle>} */
const handles = new WeakMap();
/** @type {Map<number, WeakRef<Element>>} */
const elements = new Map();
let lastId = 0;
/** The size at which numbers of collected elements are next dropped. A finalizer for each would cost far more. */
let sweepAt = FEWEST_TO_SWEEP;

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
  noteRows(element, handle);
  handle.caption = namedByContent ? captionOf(element) : null;
  return handle.id;
}

/**
 * @param {number} id
 * @param {string} reason What to refuse with if it has left the page.
 */
export function elementOf(id, reason = 'gone') {
  const element = elements.get(id)?.deref();
  if (!element || !native(element).isConnected || native(element).ownerDocument !== document) throw new Refusal(reason);
  return element;
}

/**
 * Refuses an element that now says something else than when it was shown.
 * @param {Element} element
 */
export function confirmUnchanged(element) {
  const handle = handles.get(element);
  if (!handle) throw new Refusal('gone');
  const row = reusedRow(element, handle);
  if (row)
    throw new Refusal('reused', `Its row read "${quoteRow(row)}" and now reads "${quoteRow(readRow(row.element))}".`);
  if (handle.caption !== null && !isSameCaption(handle.caption, captionOf(element))) {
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
  const known = handles.get(element);
  if (known && !reusedRow(element, known)) return known;
  if (known) elements.delete(known.id);
  /** @type {Handle} */
  const handle = { id: ++lastId, rows: [], own: [], caption: null };
  noteRows(element, handle);
  handles.set(element, handle);
  elements.set(handle.id, new WeakRef(element));
  if (elements.size >= sweepAt) dropCollected();
  return handle;
}

function dropCollected() {
  for (const [id, element] of elements) if (!element.deref()) elements.delete(id);
  sweepAt = Math.max(FEWEST_TO_SWEEP, 2 * elements.size);
}

/** @param {Element} element */
function captionOf(element) {
  return shorten(collapse(native(element).getAttribute('aria-label') ?? native(element).textContent), 100);
}

/**
 * @param {Element} element
 * @param {Handle} handle
 */
function noteRows(element, handle) {
  const rows = rowsAround(element);
  if (rows === handle.rows) return;
  const texts = native(element).firstElementChild ? rows.flatMap((row) => row.texts) : [];
  handle.own = texts.map(({ holder }) => holder).filter((holder) => native(element).contains(holder));
  handle.rows = rows;
}

/**
 * A row that the element has left, or that now shows another record.
 * @param {Element} element
 * @param {Handle} handle
 */
function reusedRow(element, { rows, own }) {
  return rows.find((before) => {
    const now = rowsAround(element).find((row) => row.element === before.element);
    if (!now && !encloses(before.element, element)) return true;
    const isOwn = (/** @type {Element} */ holder) => native(element).contains(holder) || own.includes(holder);
    return !isSameRecord(before, now ?? readRow(before.element), isOwn);
  });
}

/** @param {Row} row */
function quoteRow({ texts }) {
  return shorten(texts.map(({ words }) => collapse(words)).join(' | '), 200);
}
