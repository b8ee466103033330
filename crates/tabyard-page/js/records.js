// Which record a scope shows. In doubt it is another than before, and a record that has gone never comes back.

import { compareFacts, withoutClocks, withoutPairs } from './changes.js';
import { isBoxOrHidden } from './facts.js';
import { isStep, withoutFigures, withoutNumbers } from './figures.js';
import { isPage, readScope } from './scopes.js';
import { withoutTickers } from './tickers.js';

/** @import { Change } from './changes.js' */
/** @import { Fact } from './facts.js' */
/** @import { Scope } from './scopes.js' */

/**
 * @typedef {object} ShownRecord
 * @property {Scope} scope
 * @property {Fact[]} facts What the caller knows of it.
 * @property {number} readAt
 * @property {Fact[]} confirmedBy The latest reading that was found to show it.
 * @property {boolean} wasActedOn
 * @property {boolean} awaitsStep Whether a button has been pressed that is yet to change a count.
 * @property {boolean} isGone
 */

/** It follows the boxes of a list, and names no record. */
const SELECTION_TALLY = /^\d+( of \d+)?( \p{L}+)? selected\.?$/iu;

/** @type {Record<Scope['kind'], WeakMap<Element, ShownRecord>>} */
const records = { row: new WeakMap(), pane: new WeakMap(), title: new WeakMap() };

/**
 * The record that a scope shows now.
 * @param {Scope} scope
 * @param {boolean} isTold Whether the caller is about to read all that it says.
 */
export function recordIn(scope, isTold) {
  const known = records[scope.kind].get(scope.element);
  const facts = readScope(scope);
  if (known && isCurrent(known)) {
    if (isTold && known.facts !== facts) updateRecord(known, facts);
    return known;
  }
  /** @type {ShownRecord} */
  const record = {
    scope,
    facts,
    readAt: performance.now(),
    confirmedBy: facts,
    wasActedOn: false,
    awaitsStep: false,
    isGone: false,
  };
  records[scope.kind].set(scope.element, record);
  return record;
}

/**
 * The records that the element has been seen to show as a row and as a pane.
 * @param {Element} element
 */
export function recordsOf(element) {
  return [records.row.get(element) ?? [], records.pane.get(element) ?? []].flat();
}

/**
 * @param {ShownRecord} record
 * @param {Fact[]} facts
 */
export function updateRecord(record, facts) {
  record.facts = facts;
  record.readAt = performance.now();
}

/**
 * Whether its scope still shows the record.
 * @param {ShownRecord} record
 */
export function isCurrent(record) {
  if (!isUnjudged(record)) return !record.isGone;
  const now = readScope(record.scope);
  const change = changeOf(record);
  const isLateStep = record.awaitsStep && isStep(change) && isHarmless(withoutFigures(change), record);
  if (isLateStep) updateRecord(record, now);
  record.awaitsStep &&= !isLateStep;
  record.isGone = !isLateStep && !isHarmless(change, record);
  record.confirmedBy = now;
  return !record.isGone;
}

/**
 * Whether it is yet to be found out if its scope still shows it.
 * @param {ShownRecord} record
 */
export function isUnjudged(record) {
  return !record.isGone && readScope(record.scope) !== record.confirmedBy;
}

/**
 * What has changed in a record's scope, apart from what changes by itself.
 * @param {ShownRecord} record
 */
export function changeOf({ scope, facts, readAt }) {
  const change = compareFacts(facts, readScope(scope));
  if (!change.lost.length) return change;
  const timeless = withoutClocks(withoutTickers(change), (performance.now() - readAt) / 1000);
  // Outside a list, the count in `Cart (2)` is no record's.
  const isBadge = (/** @type {Fact} */ { holder, inButton }) =>
    scope.kind === 'pane' && (inButton || holder instanceof HTMLAnchorElement);
  const isTally = (/** @type {Fact} */ { value }) => SELECTION_TALLY.test(value);
  return withoutPairs(
    withoutPairs(timeless, withoutNumbers, isTally),
    (value) => value.replace(/(?<=\p{L} ?)\(\d+\+?\)/u, ''),
    isBadge,
  );
}

/**
 * Whether a change replaces nothing, and adds or removes only what comes and goes beside any record.
 * @param {Change} change
 * @param {ShownRecord} record
 */
export function isHarmless({ lost, gained }, { scope, facts, wasActedOn }) {
  // Buttons follow the pointer, and a pane's list grows and shrinks.
  const isExtra = (/** @type {Fact} */ { inButton, inList }) => inButton || (inList && scope.kind === 'pane');
  const missed = lost.filter(({ value }) => value !== '');
  if (!missed.every(isExtra) || (missed.length > 0 && gained.some(isExtra))) return false;
  const isForm = facts.some(({ kind, holder }) => kind === 'field' && !isBoxOrHidden(holder));
  const drawsMessages = scope.kind === 'pane' && (isForm || isPage(scope.element));
  return wasActedOn || gained.every((fact) => isExtra(fact) || (drawsMessages && !isFilledIn(fact)));
}

/** @param {Fact} fact */
function isFilledIn({ kind, value, holder }) {
  return kind === 'field' && value !== '' && !isBoxOrHidden(holder);
}
