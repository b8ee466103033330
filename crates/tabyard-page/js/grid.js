// Which cell of a table or an ARIA grid stands in which row and column.

import { childrenOf, MAX_DEPTH, nearest, textWithin } from './dom.js';
import { isMatch, native } from './natives.js';
import { roleOf } from './roles.js';

export const TABLES = 'table, [role=table], [role=grid], [role=treegrid]';
export const CELLS = 'td, th, [role=cell], [role=gridcell], [role=columnheader], [role=rowheader]';
const TABLE_ROWS = 'tr, [role=row]';
const MOST_COLUMNS = 1000;
/** A cell may begin this far from where its heading does. */
const COLUMN_SLACK = 3;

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
    if (isMeasuringRow(element)) continue;
    const own = cellsOfRow(element);
    const known = index ? byIndex.get(index) : null;
    const isTaken = (/** @type {Element} */ cell) =>
      known?.cells[Number(native(cell).getAttribute('aria-colindex')) - 1];
    if (known && own.length && own.every((cell) => isCopyOf(isTaken(cell), cell))) {
      const seen = own.filter((cell) => native(cell).checkVisibility({ visibilityProperty: true }));
      placeCells(known.cells, seen, []);
      continue;
    }
    const row = known && !own.some(isTaken) ? known : { element, index, isHeading: false, cells: [] };
    if (row !== known) rows.push(row);
    if (index) byIndex.set(index, row);
    placeCells(row.cells, own, hanging);
    const hasHeadings = own.some((cell) => roleOf(cell) === 'columnheader') && !own.some(holdsData);
    row.isHeading ||= hasHeadings || isMatch(element, 'thead > tr');
  }
  const drawn = rows.filter(({ cells }) => cells.length > 0);
  if (!(table instanceof HTMLTableElement)) alignColumns(drawn);
  return drawn.every(({ index }) => index)
    ? drawn.sort((one, other) => Number(one.index) - Number(other.index))
    : drawn;
}

/**
 * A table whose headings stay in view may repeat them in a row of no height, to keep its columns as wide.
 * @param {Element} row
 */
function isMeasuringRow(row) {
  return isMatch(row, '[aria-hidden=true]') && native(row).getBoundingClientRect().height === 0;
}

/**
 * A grid may draw its pinned cells a second time over the others, which it hides.
 * @param {Element | undefined} original
 * @param {Element} cell
 */
function isCopyOf(original, cell) {
  return original !== undefined && textWithin(original) === textWithin(cell);
}

/**
 * A grid that draws only some of its columns may number its cells or its headings wrongly, or not at all. A cell then belongs
 * to the heading above it.
 * @param {GridRow[]} rows
 */
function alignColumns(rows) {
  const [headings, data] = [rows.findLast(({ isHeading }) => isHeading), rows.filter(({ isHeading }) => !isHeading)];
  if (!headings || !data.length) return;
  if (data[0].cells.some((cell) => isMatch(cell, '[aria-colindex]'))) return alignRow(headings, data[0]);
  for (const row of data) if (row.cells.length > 1 && row.cells.length < headings.cells.length) alignRow(row, headings);
}

/**
 * Moves each cell to the column in which it begins in the other row, if all have one.
 * @param {GridRow} row
 * @param {GridRow} model
 */
function alignRow(row, model) {
  const leftOf = (/** @type {Element} */ cell) => native(cell).getBoundingClientRect().left;
  const [cells, starts] = [row.cells.filter(Boolean), model.cells.map(leftOf)];
  const columns = cells.map(leftOf).map((left) => starts.findIndex((start) => Math.abs(start - left) <= COLUMN_SLACK));
  if (columns.includes(-1) || new Set(columns).size < columns.length) return;
  row.cells = [];
  columns.forEach((column, at) => (row.cells[column] = cells[at]));
}

/**
 * A row without cells is its own.
 * @param {Element} row
 */
function cellsOfRow(row) {
  const cells = partsIn(row, CELLS);
  return cells.length || !/\S/.test(textWithin(row)) ? cells : [row];
}

/** @param {Element} cell */
function holdsData(cell) {
  return roleOf(cell) !== 'columnheader' && /\S/.test(textWithin(cell));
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
    return isMatch(child, selector) ? [child] : partsIn(child, selector, depth + 1);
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

/**
 * The heading of a cell's column and the cell before it. In a table of names and values, the name comes first.
 * @param {Element} cell
 */
export function headingsOfCell(cell) {
  const table = nearest(cell, (each) => isMatch(each, TABLES));
  const before = native(cell).previousElementSibling;
  const layout = table && layoutOf(table);
  const headings = layout?.rows[layout.rows.findIndex(({ isHeading }) => !isHeading) - 1]?.cells ?? [];
  const column = layout?.columns.get(cell) ?? -1;
  const isOwn = headings[column] !== cell && headings[column] !== headings[column - 1];
  const both = [isOwn ? headings[column] : null, before].flatMap((each) => each ?? []);
  return headings.length === 2 && /^value$/i.test(native(headings[1])?.textContent.trim() ?? '')
    ? both.reverse()
    : both;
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
