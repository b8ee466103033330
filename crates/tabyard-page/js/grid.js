// Which cell of a table or an ARIA grid stands in which row and column.

import { childrenOf, MAX_DEPTH, nearest } from './dom.js';
import { isMatch, native } from './natives.js';
import { roleOf } from './roles.js';

export const TABLES = 'table, [role=table], [role=grid], [role=treegrid]';
export const CELLS = 'td, th, [role=cell], [role=gridcell], [role=columnheader], [role=rowheader]';
const TABLE_ROWS = 'tr, [role=row]';
const MOST_COLUMNS = 1000;

/**
 * @typedef {object} GridRow
 * @property {Element} element
 * @property {number | null} index Its `aria-rowindex`.
 * @property {boolean} isHeading
 * @property {Element[]} cells By column. One that spans is in each of its places, and one that is not drawn leaves a hole.
 */

/** @type {Map<Element, { rows: GridRow[], columns: Map<Element, number> }>} */
const layouts = new Map();

/** The page may have changed since the last call. */
export function forgetLayouts() {
  layouts.clear();
}

/**
 * The rows that are drawn, in their order.
 * @param {Element} table
 */
export function rowsOfTable(table) {
  /** @type {GridRow[]} */
  const rows = [];
  /** A grid with pinned columns draws each row in parts. @type {Map<number, GridRow>} */
  const byIndex = new Map();
  /** The cells that reach down into later rows. @type {{ cell: Element, rowsLeft: number }[]} */
  let hanging = [];
  for (const element of partsIn(table, TABLE_ROWS)) {
    const index = Number(native(element).getAttribute('aria-rowindex')) || null;
    const last = rows.at(-1);
    if (last && native(last.element).parentNode !== native(element).parentNode) hanging = [];
    const row = (index && byIndex.get(index)) || { element, index, isHeading: false, cells: [] };
    if (row.element === element) rows.push(row);
    if (index) byIndex.set(index, row);
    const own = partsIn(element, CELLS);
    placeCells(row.cells, own, hanging);
    row.isHeading ||= own.some((cell) => roleOf(cell) === 'columnheader') && !own.some(holdsData);
  }
  const drawn = rows.filter(({ cells }) => cells.length > 0);
  return drawn.every(({ index }) => index)
    ? drawn.sort((one, other) => Number(one.index) - Number(other.index))
    : drawn;
}

/** @param {Element} cell */
function holdsData(cell) {
  return roleOf(cell) !== 'columnheader' && !isMatch(cell, 'thead *') && /\S/.test(native(cell).textContent);
}

/**
 * @param {Element[]} places
 * @param {Element[]} cells
 * @param {{ cell: Element, rowsLeft: number }[]} hanging
 */
function placeCells(places, cells, hanging) {
  hanging.forEach((above, column) => above.rowsLeft-- > 0 && (places[column] = above.cell));
  let column = 0;
  for (const cell of cells) {
    const numberIn = (/** @type {string} */ name) =>
      parseInt(native(cell).getAttribute(name) ?? native(cell).getAttribute(`aria-${name}`) ?? '');
    const [declared, width, height] = ['colindex', 'colspan', 'rowspan'].map(numberIn);
    if (declared > 0) column = declared - 1;
    else while (places[column]) column++;
    for (const end = Math.min(column + (width > 1 ? width : 1), MOST_COLUMNS); column < end; column++) {
      places[column] = cell;
      // Zero reaches to the end of its group of rows.
      if (height > 1 || height === 0) hanging[column] = { cell, rowsLeft: (height || Infinity) - 1 };
    }
  }
}

/**
 * The drawn rows or cells within an element, less those of a table inside it.
 * @param {Element} outer
 * @param {string} selector
 * @returns {Element[]}
 */
function partsIn(outer, selector, depth = 0) {
  return childrenOf(outer).flatMap((child) => {
    if (!(child instanceof Element) || depth > MAX_DEPTH || getComputedStyle(child).display === 'none') return [];
    if (isMatch(child, selector)) return [child];
    const isAnother = isMatch(child, TABLES) && !isMatch(child, '[role=none], [role=presentation], [role=rowgroup]');
    // A grid may be made of a table for its headings and one for its rows.
    return isAnother && isMatch(outer, CELLS) ? [] : partsIn(child, selector, depth + 1);
  });
}

/** @param {Element} table */
function layoutOf(table) {
  let layout = layouts.get(table);
  if (!layout) {
    const rows = rowsOfTable(table);
    const places = rows.flatMap(({ cells }) => cells.map((cell) => /** @type {const} */ ([cell, cells.indexOf(cell)])));
    layouts.set(table, (layout = { rows, columns: new Map(places) }));
  }
  return layout;
}

/** @param {Element} cell */
export function headingOfColumn(cell) {
  const table = nearest(cell, (each) => isMatch(each, TABLES));
  if (!table) return null;
  const { rows, columns } = layoutOf(table);
  const firstData = rows.findIndex(({ isHeading }) => !isHeading);
  const heading = rows[firstData - 1]?.cells[columns.get(cell) ?? -1] ?? null;
  return heading === cell ? null : heading;
}

/**
 * The cells that reach down from a row above, each under the cell that follows it, or else under the row.
 * @param {Element} table
 */
export function cellsFromAbove(table) {
  /** @type {Map<Element, Element[]>} */
  const carried = new Map();
  if (!native(table).querySelector('[rowspan]:not([rowspan="1"]), [aria-rowspan]')) return carried;
  const seen = new Set();
  for (const { element, cells } of layoutOf(table).rows) {
    const distinct = [...new Set(cells.filter(Boolean))];
    /** @type {Element[]} */
    const run = [];
    for (const cell of [...distinct, element]) {
      if (seen.has(cell)) run.push(cell);
      else if (run.length) carried.set(cell, run.splice(0));
    }
    distinct.forEach((cell) => seen.add(cell));
  }
  return carried;
}
