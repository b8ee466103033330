// The rows that have been gathered from a table or a list, each once, whichever elements have drawn them.

import { fieldsOfCard } from './cards.js';
import { encloses, nearest, parentOf, shorten, textWithin } from './dom.js';
import { rowsOfTable } from './grid.js';
import { plainTextOf } from './markdown.js';
import { isMatch, native } from './natives.js';

/** @import { Point } from './geometry.js' */
/** @import { GridRow } from './grid.js' */

/** @typedef {{ element: Element, index: number | null, read: () => Field[] }} DrawnRow */
/** @typedef {{ key: string, text: string, name?: string }} Field */
/** @typedef {Point & { isPinned: boolean }} Place Where a row lies in all that is scrolled. */
/** @typedef {{ index: number | null, at: Point, cells: Map<string, string> }} GatheredRow */

const CLASSED_AS_FOOTER = ':is([class$=-footer], [class~=footer]):not(tbody)';
const LONGEST_CELL = 10_000;
const MOST_CHARACTERS = 20_000_000;
/** A row that is drawn again may lie this far from where it was. */
const PLACE_SLACK = 3;
const MOST_LEVELS_TO_HEADINGS = 4;

export class Collection {
  /** @type {GatheredRow[]} */
  rows = [];
  /** @type {Map<number, GatheredRow>} */
  byIndex = new Map();
  /** By their distance from the top, rounded. @type {Map<number, GatheredRow[]>} */
  byPlace = new Map();
  /** What each element drew when it was last read. @type {Map<Element, { row: GatheredRow, text: string }>} */
  byElement = new Map();
  /** The columns' names by their keys, in order. @type {Map<string, string>} */
  names = new Map();
  headingCount = 0;
  characters = 0;
  /** Whether elements have been seen to go or to show another row, so that only its place tells a row. */
  isVirtual = false;
  /** Whether the rows that were read last all had the same columns. */
  areDrawnRowsEven = false;
  /** Whether a row's cells come a few at a time, as the grid is scrolled sideways. */
  isReadAcross = false;
  /** How far the page has moved its rows from where they first lay, as it corrects its guess of their heights. */
  drift = 0;

  /**
   * @param {Element} list
   * @param {(() => Element[]) | null} items `null` for a table.
   * @param {string} rowsWanted CSS that a table's rows must match.
   */
  constructor(list, items, rowsWanted = '*') {
    this.rowsWanted = rowsWanted;
    this.list = list;
    this.items = items;
  }

  get isFull() {
    return this.characters > MOST_CHARACTERS;
  }

  /** @returns {DrawnRow[]} */
  drawnRows() {
    if (this.items) {
      return this.items().map((element) => {
        const index = Number(native(element).getAttribute('aria-posinset')) || null;
        return { element, index, read: () => fieldsOfCard(element) };
      });
    }
    const rows = rowsOfTable(this.list);
    const headings = leadingHeadingsOf(rows);
    const texts = new Set(headings.map(({ element }) => textWithin(element)));
    // A long table may repeat its headings. Other headings among its rows say what those are.
    const isData = (/** @type {GridRow} */ { element, isHeading }) => !(isHeading && texts.has(textWithin(element)));
    this.headingCount = Math.max(this.headingCount, headings.length);
    this.nameColumns(headings.length ? headings : headingsBefore(this.list));
    return withoutFooter(rows.filter(isData), this.list)
      .filter((row) => isMatch(row.element, this.rowsWanted))
      .map(({ element, index, cells }) => ({ element, index, read: () => fieldsOfRow(cells) }));
  }

  /** @param {{ cells: Element[] }[]} headings */
  nameColumns(headings) {
    /** @type {Map<number, Set<string>>} */
    const words = new Map();
    for (const { cells } of headings) {
      cells.forEach((cell, at) => {
        // A heading's box selects rows, and its field filters them.
        const text = textWithin(cell).trim() ? plainTextOf(cell).replace(/^(true|false) /, '') : '';
        words.set(at, (words.get(at) ?? new Set()).add(text));
      });
    }
    for (const [at, texts] of words)
      this.names.set(String(at), [...texts].filter(Boolean).join(' ') || (this.names.get(String(at)) ?? ''));
  }

  /**
   * Says whether a row or a cell was new.
   * @param {DrawnRow[]} drawn
   * @param {(element: Element) => Place} presentPlaceOf
   */
  add(drawn, presentPlaceOf) {
    const before = this.characters;
    const texts = new Map(drawn.map(({ element }) => [element, textWithin(element)]));
    const placeOf = (/** @type {Element} */ element) => {
      const place = presentPlaceOf(element);
      return place.isPinned ? place : { ...place, y: place.y - this.drift };
    };
    this.followRedraw(drawn, texts, placeOf);
    const known = [...this.byElement];
    const changed = known.filter(([element, { text }]) => texts.get(element) !== text);
    // A clock in each row changes their texts too, but leaves them where they are.
    this.isVirtual ||= changed.some(([element, { row }]) => !texts.has(element) || placeOf(element).y !== row.at.y);
    if (this.isVirtual) this.drift += this.shiftOf(texts, placeOf);
    const [latest, columnSets] = [new Map(), new Set()];
    for (const { element, index, read } of drawn) {
      const [at, text, earlier] = [placeOf(element), texts.get(element) ?? '', this.byElement.get(element)];
      const same = index ? this.byIndex.get(index) : this.isVirtual ? this.rowAt(at) : earlier?.row;
      const row = same ?? this.newRow(index, at);
      const fields = index || earlier?.row !== row || earlier.text !== text ? read() : null;
      if (fields) this.fill(row, fields);
      columnSets.add(fields?.map(({ key }) => key).join());
      latest.set(element, { row, text });
    }
    [this.byElement, this.areDrawnRowsEven] = [latest, columnSets.size === 1];
    return this.characters !== before;
  }

  /**
   * Rows that begin with all the texts of the last reading are those rows, wherever they lie now and whatever draws them.
   * @param {DrawnRow[]} drawn
   * @param {Map<Element, string>} texts
   * @param {(element: Element) => Point} placeOf
   */
  followRedraw(drawn, texts, placeOf) {
    const earlier = [...this.byElement.values()];
    if (this.isVirtual || !earlier.every(({ text }, at) => text === texts.get(drawn[at]?.element))) return;
    this.byElement = new Map(earlier.map((read, at) => [drawn[at].element, read]));
    this.byPlace.clear();
    for (const [element, { row }] of this.byElement) this.place(row, placeOf(element));
  }

  /**
   * How far the rows that are still drawn lie from where they did. Only a text that no other row has tells which they are.
   * @param {Map<Element, string>} texts
   * @param {(element: Element) => Place} placeOf
   */
  shiftOf(texts, placeOf) {
    const earlier = withUniqueKeys([...this.byElement.values()].map(({ text, row }) => [text, row]));
    const present = withUniqueKeys([...texts].map(([element, text]) => [text, element]));
    const shifts = [...present].flatMap(([text, element]) => {
      const [row, { y, isPinned }] = [earlier.get(text), placeOf(element)];
      return row && !isPinned ? [y - row.at.y] : [];
    });
    // A text may come again further down, and is then further off than a row that has stayed.
    const [least = 0] = shifts.sort((one, other) => Math.abs(one) - Math.abs(other));
    return shifts.filter((shift) => Math.abs(shift - least) <= PLACE_SLACK).length > 1 ? least : 0;
  }

  /**
   * @param {GatheredRow} row
   * @param {Point} at
   */
  place(row, at) {
    row.at = at;
    if (!this.byPlace.get(Math.round(at.y))?.push(row)) this.byPlace.set(Math.round(at.y), [row]);
  }

  /** @param {Point} at */
  rowAt({ x, y }) {
    const near = Array.from({ length: 2 * PLACE_SLACK + 1 }, (_, step) => Math.round(y) - PLACE_SLACK + step);
    return near.flatMap((top) => this.byPlace.get(top) ?? []).find(({ at }) => Math.abs(at.x - x) <= PLACE_SLACK);
  }

  /**
   * @param {number | null} index
   * @param {Point} at
   */
  newRow(index, at) {
    /** @type {GatheredRow} */
    const row = { index, at, cells: new Map() };
    this.rows.push(row);
    if (index) this.byIndex.set(index, row);
    else this.place(row, at);
    return row;
  }

  /**
   * @param {GatheredRow} row
   * @param {Field[]} fields
   */
  fill(row, fields) {
    // A spacer may take the place of the rows that it stands for.
    if (!row.index && fields.every(({ text }) => !text)) return;
    const earlier = new Map(row.cells);
    if (this.items || !(row.index || this.isReadAcross)) row.cells.clear();
    for (const { key, text, name = '' } of fields) {
      if (!this.names.has(key)) this.names.set(key, name);
      this.characters += text.length - (earlier.get(key)?.length ?? 0);
      row.cells.set(key, shorten(text, LONGEST_CELL));
    }
  }

  result() {
    const inOrder = (/** @type {GatheredRow} */ one, /** @type {GatheredRow} */ other) =>
      one.index && other.index
        ? one.index - other.index
        : this.isVirtual
          ? one.at.y - other.at.y || one.at.x - other.at.x
          : 0;
    const rows = this.rows.filter(({ cells }) => [...cells.values()].some(Boolean)).sort(inOrder);
    const keys = [...this.names.keys()].sort((one, other) =>
      this.items ? Number(one === 'link') - Number(other === 'link') : Number(one) - Number(other),
    );
    return {
      columns: keys.map((key) => ({ key, name: shorten(this.names.get(key) ?? '', 200) })),
      rows: rows.map(({ cells }) => keys.map((key) => cells.get(key) ?? '')),
    };
  }
}

/**
 * @template T
 * @param {[string, T][]} entries
 */
function withUniqueKeys(entries) {
  const [unique, seen] = [new Map(entries), new Set()];
  for (const [key] of entries) {
    if (seen.has(key)) unique.delete(key);
    seen.add(key);
  }
  return unique;
}

/**
 * A class such as `has-footer` lies around all the rows.
 * @param {GridRow[]} rows
 * @param {Element} table
 */
function withoutFooter(rows, table) {
  const isFooter = (/** @type {Element} */ part) =>
    isMatch(part, 'tfoot') || (isMatch(part, CLASSED_AS_FOOTER) && !encloses(part, rows[0].element));
  return rows.filter(({ element }) => nearest(parentOf(element), (each) => each === table || isFooter(each)) === table);
}

/** @param {GridRow[]} rows */
function leadingHeadingsOf(rows) {
  const declared = rows.filter(({ element }) => isMatch(element, 'thead > tr'));
  const namesAGroup = (/** @type {GridRow} */ { cells }, /** @type {number} */ at) =>
    at > 0 && cells.length > 1 && cells.every((cell) => cell === cells[0]);
  const end = rows.findIndex((row, at) => !row.isHeading || namesAGroup(row, at));
  return declared.length ? declared : rows.slice(0, end < 0 ? undefined : end);
}

/**
 * A cell that spans is in each of its columns, unless it is all that its row has.
 * @param {Element[]} cells
 * @returns {Field[]}
 */
function fieldsOfRow(cells) {
  const isOneCell = cells.every((cell) => cell === cells[0]);
  return cells.flatMap((cell, at) => (isOneCell && at > 0 ? [] : [{ key: String(at), text: plainTextOf(cell) }]));
}

/**
 * A table whose rows scroll under its headings may keep those in a table of their own.
 * @param {Element} table
 */
function headingsBefore(table) {
  let outer = parentOf(table);
  for (let level = 0; outer && level < MOST_LEVELS_TO_HEADINGS; level++, outer = parentOf(outer)) {
    const tables = [...native(outer).querySelectorAll('table')];
    const before = tables[tables.findIndex((each) => each === table) - 1];
    const rows = before ? rowsOfTable(before) : [];
    if (before) return rows.every(({ isHeading }) => isHeading) ? rows : [];
  }
  return [];
}
