// Finds a table or a list, and scrolls through all of its rows and columns.

import { largestSeriesIn, listAroundItem } from './cards.js';
import { claimedCountOf, declaredCountOf } from './claims.js';
import { Collection } from './collection.js';
import { collapse, encloses, isShown, isWholePage, nearest, parentOf, squeeze, textWithin, treeRoots } from './dom.js';
import { rowsOfTable, TABLES } from './grid.js';
import { refIdOf } from './handles.js';
import { isBehind, openModal } from './modal.js';
import { givenName, hintedName, wordsInside } from './names.js';
import { closestMatch, isMatch, native } from './natives.js';
import { byCss } from './query.js';
import { Refusal } from './refusal.js';
import { isDisabled } from './roles.js';
import { canScroll, turnWheel, virtualPaneOf } from './scroll.js';

/** @import { DrawnRow } from './collection.js' */

/** How long rows that are only announced get to fill, and a list that claims more rows gets to grow. */
const FILLING_PATIENCE_MS = 2500;
/** Pinned rows are placed so far above or below the others. */
const BEYOND_ALL_ROWS = 1e9;
/** What a pager's caption may say before the words that it is found by. */
const LEAD_IN = /^[^\p{L}]*((go|move|skip)\s*to\s*(the)?)?/iu;
const LOOKS_SWITCHED_OFF = /(^|[\s_-])disabled(\s|$)/i;

/**
 * @typedef {object} Extraction
 * @property {Collection} collection
 * @property {Element} down What scrolls the rows.
 * @property {Element | null} across What scrolls the columns of a grid that draws only some.
 * @property {[Element, number, number][]} origins Where those were scrolled to.
 * @property {number} direction Which way the columns are being passed.
 * @property {number} lastNews When something was last gathered.
 * @property {'start' | 'across' | 'down' | null} lastMove What the page may have yet to answer.
 * @property {boolean} isWhole
 */

/** @type {Extraction | null} */
let extraction = null;
/** The rows that were drawn when the last one ended. @type {WeakSet<Element>} */
let lastRows = new WeakSet();

/**
 * @param {Element | null} element
 * @param {{ isItem: boolean, css: string | null }} options Whether it is one of several that a selector matches.
 */
export function beginRows(element, { isItem, css }) {
  const collection = element && isItem ? collectionAround(element, css) : collectionIn(element);
  if (!collection) throw new Refusal('noRows');
  const { down, across } = panesOf(collection);
  collection.isReadAcross = across !== null;
  /** @type {Extraction['origins']} */
  const origins = [down, ...(across ? [across] : [])].map((pane) => [
    pane,
    native(pane).scrollLeft,
    native(pane).scrollTop,
  ]);
  const lastMove = origins.some(([, left, top]) => left || top) ? 'start' : null;
  for (const [pane] of origins) native(pane).scrollTo({ left: 0, top: 0, behavior: 'instant' });
  const direction = across && getComputedStyle(across).direction === 'rtl' ? -1 : 1;
  extraction = {
    collection,
    down,
    across,
    origins,
    direction,
    lastNews: performance.now(),
    lastMove,
    isWhole: false,
  };
}

/**
 * What scrolls the rows, and what scrolls the columns of a grid that may draw only some.
 * @param {Collection} collection
 */
function panesOf(collection) {
  const paneOf = (/** @type {Element} */ inner, /** @type {'x' | 'y'} */ axis) =>
    nearest(inner, (each) => canScroll(each, getComputedStyle(each), axis));
  const drawn = collection.drawnRows();
  // The first and the last may be pinned outside what scrolls.
  const middle = drawn.at(Math.floor(drawn.length / 2));
  const [row, rows] = [middle?.element ?? collection.list, drawn.map(({ element }) => element)];
  const page = native(document).scrollingElement ?? native(document).documentElement;
  const lacksCells = collection.items === null && Number(middle?.read().length) < collection.names.size;
  const mayHideColumns = lacksCells || native(row).querySelector('[aria-colindex]:last-child') !== null;
  const parts = mayHideColumns ? [...native(collection.list).querySelectorAll('[role=row]')].slice(-200).reverse() : [];
  return {
    down: virtualPaneOf(row, rows) ?? paneOf(row, 'y') ?? page,
    across: parts.map((part) => paneOf(part, 'x')).find(Boolean) ?? null,
  };
}

/**
 * @param {Element} item
 * @param {string | null} css What finds all the items, if that is known.
 */
function collectionAround(item, css = null) {
  if (isMatch(item, `${TABLES}, ul, ol, tbody`)) return null;
  const matches = () => (css ? byCss(css).filter(isShown) : [item]);
  const last = matches().at(-1) ?? item;
  const table = isMatch(item, 'tr, [role=row]') && nearest(item, (each) => isMatch(each, TABLES));
  if (table) return encloses(table, last) ? new Collection(table, null, css ?? '*') : null;
  const outer = css && nearest(parentOf(item), (each) => encloses(each, last));
  if (outer) return new Collection(outer, matches);
  const { list, items } = listAroundItem(item);
  return new Collection(list, items);
}

/** @param {Element | null} element */
function collectionIn(element) {
  const around = element && nearest(element, (each) => isMatch(each, TABLES) && !isLayout(each));
  if (around && (around === element || isMatch(element, 'tr, tbody, thead, [role=row], [role=rowgroup]')))
    return new Collection(
      nearest(parentOf(around), (each) => isMatch(each, '[role=grid]') && !native(each).querySelector('td table')) ??
        around,
      null,
    );
  const [modal, root] = [element ? null : openModal(), element ?? native(document).documentElement];
  const tables = treeRoots()
    .flatMap((tree) => [...native(tree).querySelectorAll(TABLES)])
    .filter(
      (table) =>
        nearest(table, (each) => each === root) && isShown(table) && !isBehind(modal, table) && !isLayout(table),
    )
    .map((table) => ({ table, rows: rowsOfTable(table).filter(({ isHeading }) => !isHeading).length }))
    .sort((one, other) => other.rows - one.rows);
  const series = largestSeriesIn(modal?.layer ?? root);
  const items = series && !closestMatch(series, TABLES) ? collectionAround(series) : null;
  const prefersTable = tables.length > 0 && 4 * tables[0].rows >= (items?.drawnRows().length ?? 0);
  return prefersTable ? new Collection(tables[0].table, null) : (items ?? (series && collectionAround(series)));
}

/** @param {Element} table */
function isLayout(table) {
  return isMatch(table, '[role=none], [role=presentation]') || native(table).querySelector('td table tr + tr') !== null;
}

/**
 * Gathers what is drawn and scrolls on. Says what to wait for before the next call, unless that was all.
 * @param {{ most: number, isPaged: boolean }} options
 * @returns {'paint' | 'work' | null}
 */
export function moreRows({ most, isPaged }) {
  if (!extraction || !native(extraction.collection.list).isConnected) throw new Refusal('gone');
  const { collection, down, across, lastMove } = extraction;
  extraction.lastMove = null;
  if (lastMove === 'start') return 'work';
  const topOfContent = () =>
    (down === native(document).scrollingElement ? 0 : native(down).getBoundingClientRect().top) -
    native(down).scrollTop;
  const [drawn, origin] = [collection.drawnRows(), topOfContent()];
  const placeOf = (/** @type {Element} */ element) => {
    const { x, y } = native(element).getBoundingClientRect();
    // A pinned row keeps its place as the others pass.
    const isPinned = down !== native(document).scrollingElement && !encloses(down, element);
    const pinnedY = y - origin - native(down).scrollTop;
    return { x: across ? 0 : x, y: isPinned ? pinnedY + Math.sign(pinnedY) * BEYOND_ALL_ROWS : y - origin, isPinned };
  };
  const [countBefore, hasNews] = [collection.rows.length, collection.add(drawn, placeOf)];
  if (hasNews) extraction.lastNews = performance.now();
  const mayWait = performance.now() - extraction.lastNews < FILLING_PATIENCE_MS;
  if (mayWait && drawn.some(isAnnounced)) return 'work';
  // Most grids draw further columns at once, and waiting for their timers would take most of the time.
  if (lastMove === 'across' && !(hasNews && collection.areDrawnRowsEven)) return 'work';

  if (across && moveBy(across, extraction.direction * 0.8 * native(across).clientWidth, 0)) {
    extraction.lastMove = 'across';
    return 'paint';
  }
  if (collection.rows.length > most || collection.isFull) return null;
  const declared = declaredCountOf(collection.list, collection.headingCount);
  const lacksDeclared = declared > collection.rows.length;
  if (declared <= 0 || lacksDeclared) {
    // What watches for a list's end must see it go out of view before it can see it come again.
    if (!collection.isVirtual && collection.rows.length > countBefore) return 'paint';
    if (moveBy(down, 0, distanceToUnread(drawn, down, placeOf))) {
      [extraction.lastMove, extraction.direction] = ['down', -extraction.direction];
      return 'work';
    }
    // It is told only after the frame that follows the scroll.
    if (lastMove === 'down') return 'work';
  }
  const last = drawn.at(-1);
  if (lacksDeclared && mayWait && last?.index) {
    extraction.direction *= -1;
    if (turnWheel(last.element, { x: 0, y: native(collection.list).clientHeight / 2 })) return 'work';
  }
  if (mayWait && !isPaged && (claimOf(collection, drawn) ?? 0) > collection.rows.length && collection.isVirtual)
    return 'work';
  extraction.isWhole = true;
  return null;
}

/** @param {DrawnRow} row */
function isAnnounced({ element, index }) {
  const text = collapse(textWithin(element));
  return isMatch(element, '[aria-busy=true]') || /^loading\b.{0,12}$/i.test(text) || (index !== null && !text);
}

/**
 * Says whether the pane has moved.
 * @param {Element} pane
 * @param {number} left
 * @param {number} top
 */
function moveBy(pane, left, top) {
  const place = () => Math.round(native(pane).scrollLeft) + Math.round(native(pane).scrollTop);
  const before = place();
  native(pane).scrollBy({ left, top, behavior: 'instant' });
  return place() !== before;
}

/**
 * How far to scroll so that the last of the rows which follow each other from the top of the pane comes to its top.
 * @param {DrawnRow[]} drawn
 * @param {Element} pane
 * @param {(element: Element) => { y: number }} placeOf
 */
function distanceToUnread(drawn, pane, placeOf) {
  const { scrollTop, clientHeight } = native(pane);
  const spans = drawn
    .filter(({ element }) => /\S/.test(textWithin(element)))
    .map(({ element }) => ({ top: placeOf(element).y, height: native(element).getBoundingClientRect().height }))
    .filter(({ top, height }) => top + height > scrollTop)
    .sort((one, other) => one.top - other.top);
  // A grid may keep its focused row drawn, far from the others.
  const gap = spans.findIndex(
    ({ top }, at) => at > 0 && top - spans[at - 1].top - spans[at - 1].height > clientHeight / 2,
  );
  const last = spans.at(gap < 0 ? -1 : gap - 1);
  // Below the last row there is only the rest of the page, whose end may bring more.
  return last ? Math.max(last.top - scrollTop - clientHeight / 4, clientHeight / 2) : native(pane).scrollHeight;
}

/**
 * @param {Collection} collection
 * @param {DrawnRow[]} drawn
 */
function claimOf({ list, headingCount }, drawn) {
  return claimedCountOf(
    list,
    drawn.map(({ element }) => element),
    headingCount,
  );
}

export function endRows() {
  if (!extraction) throw new Refusal('gone');
  const { collection, origins, isWhole } = extraction;
  extraction = null;
  const drawn = collection.drawnRows();
  const claimed = claimOf(collection, drawn);
  lastRows = new WeakSet(drawn.map(({ element }) => element));
  for (const [pane, left, top] of origins) native(pane).scrollTo({ left, top, behavior: 'instant' });
  return { ...collection.result(), place: cssPathOf(collection.list), claimed, isWhole, next: null };
}

/**
 * By tags and first classes, and by order only among siblings that have the same.
 * @param {Element} element
 * @returns {string}
 */
function cssPathOf(element) {
  const { localName, classList, parentElement } = native(element);
  const own = CSS.escape(localName) + (classList[0] && !/\d/.test(classList[0]) ? `.${CSS.escape(classList[0])}` : '');
  if (!parentElement || isWholePage(element)) return CSS.escape(localName);
  const alike = [...native(parentElement).children].filter((sibling) => isMatch(sibling, own));
  const order = alike.length > 1 ? `:nth-child(${alike.indexOf(element) + 1} of ${own})` : '';
  return `${cssPathOf(parentElement)} > ${own}${order}`;
}

/**
 * A number for its ref and its name, unless the control is switched off or is no pager. On a last page without one,
 * `Next` is also found in `Cancel next delivery`.
 * @param {Element} element
 * @param {string | null} words Those that it was found by.
 */
export function nextPageOf(element, words) {
  const control = closestMatch(element, 'a, button, [role=button], [role=link]') ?? element;
  const looksOff = [control, parentOf(control)].some((part) =>
    LOOKS_SWITCHED_OFF.test(native(part)?.getAttribute('class') ?? ''),
  );
  const names = [givenName(control), wordsInside(control), hintedName(control)];
  const startsWithThem = (/** @type {string} */ name) =>
    [name, name.replace(LEAD_IN, '')].some((each) => squeeze(each).startsWith(squeeze(words ?? '')));
  const isInARow = words !== null && nearest(control, (each) => lastRows.has(each)) !== null;
  const isAnother = isInARow ? !names.some((name) => squeeze(name) === squeeze(words)) : !names.some(startsWithThem);
  if (!isShown(control) || isDisabled(control) || looksOff || isAnother) return null;
  return [refIdOf(control), names.find(Boolean) ?? ''];
}
