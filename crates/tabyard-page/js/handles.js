// Numbers that stand for elements. A ref's number stands for an element as part of one record.

import { encloses } from './dom.js';
import { watchInsertionsAround } from './insertions.js';
import { native } from './natives.js';
import { quoteRecord } from './quote.js';
import { changeOf, isCurrent, isUnjudged, recordIn } from './records.js';
import { Refusal } from './refusal.js';
import { scopesOf } from './scopes.js';
import { possibleTickers } from './tickers.js';

/** @import { ShownRecord } from './records.js' */

/** @typedef {{ id: number, records: ShownRecord[], issuedAt: number }} Handle */

const FEWEST_TO_SWEEP = 10_000;
const MOST_KEPT = 50_000;

/** @type {WeakMap<Element, number>} */
const plainIds = new WeakMap();
/** Each element's latest ref. Its earlier ones are stale. @type {WeakMap<Element, Handle>} */
const handles = new WeakMap();
/** The elements that have refs. One that has left the page stays until its successor has been looked for. @type {Set<Element>} */
const kept = new Set();
/** @type {Map<number, WeakRef<Element>>} */
const elements = new Map();
let lastId = 0;
/** The size at which numbers of collected elements are next dropped. A finalizer for each would cost far more. */
let sweepAt = FEWEST_TO_SWEEP;

/**
 * A number that stands for the element whatever it shows.
 * @param {Element} element
 */
export function idOf(element) {
  const id = plainIds.get(element) ?? issue(element);
  plainIds.set(element, id);
  return id;
}

/**
 * The number for a ref. An element that has come to show another record gets a new one.
 * @param {Element} element
 * @param {boolean} isTold Whether the caller is about to read what is around the element too.
 */
export function refIdOf(element, isTold = false) {
  const known = handles.get(element);
  const records = scopesOf(element).map((scope) => recordIn(scope, isTold));
  // What no longer looks like a row must still show the record that it showed as one.
  const earlier = known?.records.filter((record) => !records.includes(record)) ?? [];
  const id = known && holds(element, earlier) ? known.id : issue(element);
  setHandle(element, id, id === known?.id ? records.concat(earlier) : records);
  return id;
}

/**
 * @param {Element} element
 * @param {number} id
 * @param {ShownRecord[]} records
 */
function setHandle(element, id, records) {
  if (!handles.has(element)) watchInsertionsAround(element);
  handles.set(element, { id, records, issuedAt: performance.now() });
  if (kept.add(element).size > MOST_KEPT) kept.delete(/** @type {Element} */ (kept.values().next().value));
}

/** @param {Element} element */
export function handleOf(element) {
  return handles.get(element);
}

/** The elements with refs that have left the page. */
export function departedElements() {
  return [...kept].filter((element) => !native(element).isConnected);
}

/**
 * Lets go of an element that has left the page, and gives its ref to the one that has taken its place, if any.
 * @param {Element} departed
 * @param {Element | null} successor
 */
export function handOver(departed, successor) {
  kept.delete(departed);
  const id = handles.get(departed)?.id;
  if (!successor || id === undefined) return;
  handles.delete(departed);
  elements.set(id, new WeakRef(successor));
  setHandle(
    successor,
    id,
    scopesOf(successor).map((scope) => recordIn(scope, false)),
  );
}

/** @param {number} id */
export function hasLeft(id) {
  return native(elements.get(id)?.deref())?.isConnected === false;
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
 * Whether the number is a ref's whose element has come to show another record.
 * @param {Element} element
 * @param {number} id
 */
export function isStale(element, id) {
  const handle = handles.get(element);
  return id !== plainIds.get(element) && !(handle?.id === id && holds(element, handle.records));
}

/**
 * The elements whose numbers make a ref stale, unless they turn out to be tickers.
 * @param {Element} element
 * @param {number} id
 */
export function tickersToWatch(element, id) {
  const handle = handles.get(element);
  const records = handle?.id === id ? handle.records.filter(isUnjudged) : [];
  return [...new Set(records.map(changeOf).flatMap(possibleTickers))];
}

/**
 * Refuses a stale ref, with what its element shows now and a number for that.
 * @param {Element} element
 * @param {number} id
 */
export function requireCurrent(element, id) {
  if (!isStale(element, id)) return;
  const gone = handles.get(element)?.records.find(({ isGone }) => isGone);
  throw new Refusal('reused', quoteRecord(element, gone), refIdOf(element, true));
}

/**
 * @param {Element} element
 * @param {ShownRecord[]} records
 */
function holds(element, records) {
  return records.every((record) => isCurrent(record) && encloses(record.scope.element, element));
}

/** @param {Element} element */
function issue(element) {
  elements.set(++lastId, new WeakRef(element));
  if (elements.size >= sweepAt) dropCollected();
  return lastId;
}

function dropCollected() {
  for (const [id, element] of elements) if (!element.deref()) elements.delete(id);
  sweepAt = Math.max(FEWEST_TO_SWEEP, 2 * elements.size);
}
