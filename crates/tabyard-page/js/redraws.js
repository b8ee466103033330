// Lets a ref follow its control into a page that has been drawn anew. In doubt it does not.

import { compareFacts } from './changes.js';
import { collapse, encloses, treeRoots } from './dom.js';
import { isTransient } from './facts.js';
import { departedElements, handleOf, handOver } from './handles.js';
import { countOfMoves, wasInsertedSince } from './insertions.js';
import { closestMatch, native } from './natives.js';
import { isCurrent, isHarmless } from './records.js';
import { readScope, scopesOf, wordsOfRow } from './scopes.js';

/** @import { Handle } from './handles.js' */
/** @import { Intent } from './own-effects.js' */

const NAMING_ATTRIBUTES = ['role', 'type', 'name', 'id', 'href', 'aria-label', 'title', 'placeholder', 'onclick'];

/** What looks the same in the place of one of these is the next record's. @type {WeakSet<Element>} */
const disposers = new WeakSet();
/** The field that the latest action has entered something into. @type {Element | null} */
let enteredInto = null;
let movesAtLastLook = 0;
let hasUnmatched = false;

/**
 * @param {Element} element A control that is being acted on.
 * @param {Intent} intent
 */
export function noteIntent(element, intent) {
  enteredInto = intent === 'entry' ? element : null;
  if (intent === 'disposal' && scopesOf(element).some((scope) => scope.element !== element)) disposers.add(element);
}

/**
 * Passes each ref whose element has left to the one new control that is the same, in the same record.
 * @param {boolean} isFinal Whether the caller is about to be told what is gone, so that no other ref ever follows.
 */
export function followRedraws(isFinal) {
  if (movesAtLastLook === countOfMoves() && !(isFinal && hasUnmatched)) return;
  movesAtLastLook = countOfMoves();
  const departed = departedElements();
  const firstRowOf = (/** @type {Element} */ element) =>
    handleOf(element)?.records.find(({ scope }) => scope.kind === 'row');
  const before = groupBy(
    departed,
    (element) => `${signatureOf(element)} ${wordsOfRow(firstRowOf(element)?.facts ?? [])}`,
  );
  const after = groupBy(possibleSuccessors(departed), (element) => {
    const row = scopesOf(element).find(({ kind }) => kind === 'row');
    return `${signatureOf(element)} ${wordsOfRow(row ? readScope(row) : [])}`;
  });
  hasUnmatched = false;
  for (const [key, olds] of before) {
    const [[old], news] = [olds, after.get(key) ?? []];
    const handle = olds.length === 1 && news.length === 1 && !disposers.has(old) && handleOf(old);
    if (handle && isSuccessor(news[0], handle)) handOver(old, news[0]);
    else if (isFinal) for (const each of olds) handOver(each, null);
    else hasUnmatched = true;
  }
}

/** @param {Element[]} departed */
function possibleSuccessors(departed) {
  if (!departed.length) return [];
  const signatures = new Set(departed.map(signatureOf));
  const tags = [...new Set(departed.map((element) => CSS.escape(native(element).localName)))].join();
  const elements = treeRoots().flatMap((root) => [...native(root).querySelectorAll(tags)]);
  return elements.filter((element) => !handleOf(element) && signatures.has(signatureOf(element)));
}

/**
 * One that was there beside the old element is another control, however alike they are.
 * @param {Element} element
 * @param {Handle} handle
 */
function isSuccessor(element, { records, issuedAt }) {
  const scopes = scopesOf(element);
  if (!wasInsertedSince(element, issuedAt) || scopes.length !== records.length) return false;
  return records.every((record, at) => {
    if (record.isGone || record.scope.kind !== scopes[at].kind) return false;
    if (record.scope.element === scopes[at].element) return isCurrent(record);
    // A menu or a question that comes up again looks the same for any record, unless an entry in it has redrawn it.
    const { element: old } = record.scope;
    const isPopup = isTransient(old, native(old).getAttribute('role') || native(old).localName);
    if (isPopup && !encloses(old, enteredInto)) return false;
    return isHarmless(compareFacts(record.facts, readScope(scopes[at])), { ...record, wasActedOn: false });
  });
}

/**
 * What tells a control from the others of its record. It reads the same outside the page.
 * @param {Element} element
 */
function signatureOf(element) {
  const words = native(closestMatch(element, 'label') ?? element).textContent.slice(0, 200);
  const attributes = NAMING_ATTRIBUTES.map((name) => native(element).getAttribute(name));
  return JSON.stringify([native(element).localName, attributes, collapse(words)]);
}

/**
 * @param {Element[]} elements
 * @param {(element: Element) => string} keyOf
 */
function groupBy(elements, keyOf) {
  /** @type {Map<string, Element[]>} */
  const groups = new Map();
  for (const element of elements) {
    const key = keyOf(element);
    if (!groups.get(key)?.push(element)) groups.set(key, [element]);
  }
  return groups;
}
