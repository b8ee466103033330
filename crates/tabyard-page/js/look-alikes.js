// Says of each of several identical controls which row it is in.

import { collapse, shorten } from './dom.js';
import { native } from './natives.js';
import { isReadInARow, readScope, scopesOf } from './scopes.js';
import { quotedState } from './states.js';

/** @import { Child, Item } from './outline.js' */

const ROWS_WITH_LINES = /^(row|listitem|article|treeitem)$/;
const LONGEST_ROW_NAME = 60;
const MOST_NAMING_TEXTS = 4;

/**
 * @param {Child[]} roots
 * @param {boolean} showsText Whether texts and rows have lines of their own, which may tell.
 */
export function tellLookAlikesApart(roots, showsText) {
  /** @type {Map<string, Item[]>} */
  const groups = new Map();
  /** The innermost row around each that has a line. @type {Map<Item, Item | null>} */
  const rows = new Map();
  const visit = (/** @type {Child} */ item, /** @type {Item | null} */ row) => {
    if (typeof item === 'string') return;
    // Where the text is shown, a link stands in its sentence.
    const counts = item.actionable && (item.name || !item.children.length) && !(showsText && item.role === 'link');
    const key = `${item.role} ${item.name}`;
    if (counts && !groups.get(key)?.push(item)) groups.set(key, [item]);
    if (counts && showsText) rows.set(item, row);
    for (const child of item.children) visit(child, ROWS_WITH_LINES.test(item.role) ? item : row);
  };
  for (const root of roots) visit(root, null);
  for (const group of groups.values()) {
    const isToldByRows = new Set(group.map((item) => rows.get(item))).size === group.length;
    if (!isToldByRows && !leadToOnePlace(group)) nameRowsOf(group);
  }
}

/** @param {Item[]} group */
function leadToOnePlace(group) {
  const addresses = new Set(group.map(({ element }) => element instanceof HTMLAnchorElement && element.href));
  const [address] = addresses;
  return addresses.size === 1 && address && !/^javascript:|#$/.test(address);
}

/**
 * Uses as few of the rows' texts as tell them apart.
 * @param {Item[]} group
 */
function nameRowsOf(group) {
  const texts = group.map(textsOfRow);
  const namesOf = (/** @type {number} */ count) =>
    texts.map((row) => shorten(collapse(row.slice(0, count).join(' ')), LONGEST_ROW_NAME));
  const ways = Array.from({ length: MOST_NAMING_TEXTS }, (_, at) => namesOf(at + 1));
  const distinct = ways.map((names) => new Set(names).size);
  const names = ways[distinct.indexOf(Math.max(...distinct))];
  if (Math.max(...distinct) > 1)
    group.forEach((item, at) => names[at] && item.states.push(quotedState('row', names[at])));
}

/**
 * The texts of the innermost row or pane that has some.
 * @param {Item} item
 */
function textsOfRow({ element, name }) {
  for (const scope of scopesOf(element)) {
    const texts = readScope(scope)
      .filter((fact) => isReadInARow(fact) && native(fact.holder).checkVisibility({ visibilityProperty: true }))
      .flatMap(({ value }) => (collapse(value) === name ? [] : [value]));
    if (texts.length) return texts.slice(0, MOST_NAMING_TEXTS);
  }
  return [];
}
