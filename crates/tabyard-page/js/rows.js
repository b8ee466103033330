// The rows of lists and tables, and what each says.

import { contentOf, parentOf, startTagOf, UNRENDERED } from './dom.js';
import { isMatch, native } from './natives.js';

const DECLARED_ROW = 'li, tr, article, [role=row], [role=listitem], [role=article], [role=treeitem]';
const CELL = 'td, th, [role=cell], [role=gridcell]';
/** What changes by its nature, and so says nothing of which record a row shows: tags and roles. */
const PASSING = new Set(['select', 'textarea', 'time', 'output', 'status', 'alert', 'timer']);
const KEY_ATTRIBUTES = ['id', 'data-id', 'data-key', 'data-row-key'];
const MOST_TEXTS = 12;
const MOST_ELEMENTS = 100;
const NEIGHBOURS_A_SIDE = 4;

/** @typedef {{ words: string, holder: Element, kind: 'plain' | 'heading' | 'link' | 'button' }} RowText */
/**
 * A row as it was at one moment.
 * @typedef {object} Row
 * @property {Element} element
 * @property {string} key What the page's markup calls its record, if anything.
 * @property {RowText[]} texts
 * @property {RowText[][]} neighbours The texts of the rows around it.
 */

/** @type {Map<Element, RowText[]>} */
const textsByRow = new Map();
/** @type {Map<Element, Row[]>} */
const rowsByAncestor = new Map();

/** The page may have changed since the last call. */
export function forgetRows() {
  textsByRow.clear();
  rowsByAncestor.clear();
}

/** @param {Element} element */
export function isDeclaredRow(element) {
  return isMatch(element, DECLARED_ROW);
}

/**
 * The rows around an element, from the nearest out to the first that is more than a strip of controls.
 * @param {Element} element
 * @returns {Row[]}
 */
export function rowsAround(element, depth = 0) {
  const parent = parentOf(element);
  if (!parent || depth > MOST_ELEMENTS) return [];
  let rows = rowsByAncestor.get(parent);
  if (!rows) {
    rows = isRow(parent) ? [readRow(parent)] : [];
    const saysEnough = rows[0]?.texts.some(({ kind }) => kind === 'plain' || kind === 'heading');
    if (!saysEnough) rows = rows.concat(rowsAround(parent, depth + 1));
    rowsByAncestor.set(parent, rows);
  }
  return rows;
}

/**
 * @param {Element} element
 * @returns {Row}
 */
export function readRow(element) {
  return {
    element,
    key: native(element).hasAttributes()
      ? KEY_ATTRIBUTES.map((name) => native(element).getAttribute(name) ?? '').join('')
      : '',
    texts: textsOfRow(element),
    neighbours: lookAlikesOf(element).map(textsOfRow),
  };
}

/**
 * The nearby siblings that seem to come from the same template.
 * @param {Element} element
 */
export function lookAlikesOf(element) {
  const declared = isDeclaredRow(element);
  const tag = native(element).localName;
  const alike = [];
  for (const side of /** @type {const} */ (['previousElementSibling', 'nextElementSibling'])) {
    let other = native(element)[side];
    for (let steps = 0; other && steps < NEIGHBOURS_A_SIDE; steps++, other = native(other)[side]) {
      if (native(other).localName === tag && (declared || isBuiltAlike(element, other))) alike.push(other);
    }
  }
  return alike;
}

/** @param {Element} element */
function isRow(element) {
  return !isMatch(element, CELL) && (isDeclaredRow(element) || lookAlikesOf(element).length > 0);
}

/**
 * Compares only the outlines, since rows differ in classes such as `odd` and in optional parts.
 * @param {Element} one
 * @param {Element} other
 */
function isBuiltAlike(one, other) {
  const shapeOf = (/** @type {Element} */ element) => {
    const { firstElementChild: first, lastElementChild: last, classList } = native(element);
    return [first, last, native(last)?.lastElementChild].map((part) => native(part)?.localName).join() + classList[0];
  };
  return shapeOf(one) === shapeOf(other);
}

/**
 * A row's first texts. Those of its buttons count only if it has no other.
 * @param {Element} row
 */
function textsOfRow(row) {
  const known = textsByRow.get(row);
  if (known) return known;
  /** @type {RowText[]} */
  const all = [];
  let budget = MOST_ELEMENTS;
  /** @type {(holder: Element, tag: string, kind: RowText['kind']) => void} */
  const read = (holder, tag, kind) => {
    // Frameworks write one phrase as several text nodes.
    let run = '';
    const content = contentOf(holder, undefined, tag);
    for (let at = 0; at <= content.length; at++) {
      const child = content.at(at);
      if (typeof child === 'string') {
        run += child;
        continue;
      }
      if (run.trim()) all.push({ words: run, holder, kind });
      run = '';
      if (!child || all.length >= MOST_TEXTS || budget-- <= 0) return;
      const { tag: inner, attributes } = startTagOf(child);
      const type = (attributes.includes('role') ? native(child).getAttribute('role') : null) ?? inner;
      if (UNRENDERED.has(type) || PASSING.has(type) || isLive(attributes)) continue;
      read(child, inner, kindWithin(kind, type));
    }
  };
  read(row, native(row).localName, 'plain');
  const outsideButtons = all.filter(({ kind }) => kind !== 'button');
  const texts = outsideButtons.length ? outsideButtons : all;
  textsByRow.set(row, texts);
  return texts;
}

/** @param {string[]} attributes The names of an element's. */
function isLive(attributes) {
  return attributes.includes('aria-live') || attributes.includes('contenteditable');
}

/**
 * The kind of the text in an element. A link in a heading is part of the heading.
 * @param {RowText['kind']} outer
 * @param {string} type Its role or tag.
 */
function kindWithin(outer, type) {
  if (type === 'button') return type;
  if (outer === 'button' || outer === 'heading') return outer;
  return /^h([1-6]|eading)$/.test(type) ? 'heading' : type === 'a' || type === 'link' ? 'link' : outer;
}
