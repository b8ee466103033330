// Finds a table or a list, and scrolls through all of its rows and columns.

import { itemsIn, kindOf, largestSeriesIn } from './cards.js';
import { claimedCountOf } from './claims.js';
import { Collection } from './collection.js';
import { collapse, isShown, isWholePage, nearest, parentOf, treeRoots } from './dom.js';
import { rowsOfTable, TABLES } from './grid.js';
import { refIdOf } from './handles.js';
import { isBehind, openModal } from './modal.js';
import { givenName, hintedName, wordsInside } from './names.js';
import { closestMatch, isMatch, native } from './natives.js';
import { Refusal } from './refusal.js';
import { isDisabled } from './roles.js';
import { canScroll, turnWheel } from './scroll.js';

/** @import { DrawnRow } from './collection.js' */

/** How long rows that are only announced get to fill, and a list that claims more rows gets to grow. */
const FILLING_PATIENCE_MS = 2500;
const MOST_LEVELS_TO_ITEMS = 3;
const LOOKS_SWITCHED_OFF = /(^|[\s_-])disabled(\s|$)/i;

/**
 * @typedef {object} Extraction
 * @property {Collection} collection
 * @property {Element} down What scrolls the rows.
 * @property {Element | null} across What scrolls the columns of a grid that draws only some.
 * @property {[Element, number, number][]} origins Where those were scrolled to.
 * @property {number} direction Which way the columns are being passed.
 * @property {number} lastNews When something was last gathered.
 * @property {boolean} hasJustMoved Whether the page may have yet to draw what has been scrolled to.
 * @property {boolean} isWhole
 */

/** @type {Extraction | null} */
let extraction = null;

/**
 * @param {Element | null} element
 * @param {boolean} isItem Whether the element is one of several that a selector matches.
 */
export function beginRows(element, isItem) {
  const collection = element && isItem ? collectionAround(element) : collectionIn(element);
  const first = collection?.drawnRows().at(-1)?.element ?? collection?.list;
  if (!collection || !first) throw new Refusal('noRows');
  const cell = native(first).querySelector('[aria-colindex]:last-child');
  const paneOf = (/** @type {Element | null} */ inner, /** @type {'x' | 'y'} */ axis) =>
    nearest(inner, (each) => canScroll(each, getComputedStyle(each), axis));
  const down = paneOf(first, 'y') ?? native(document).scrollingElement ?? native(document).documentElement;
  const scrollers = cell ? [...native(collection.list).querySelectorAll('[role=row]')].slice(-200).reverse() : [];
  const across = scrollers.map((row) => paneOf(row, 'x')).find(Boolean) ?? null;
  /** @type {Extraction['origins']} */
  const origins = [down, ...(across ? [across] : [])].map((pane) => [
    pane,
    native(pane).scrollLeft,
    native(pane).scrollTop,
  ]);
  const hasJustMoved = origins.some(([, left, top]) => left || top);
  for (const [pane] of origins) native(pane).scrollTo({ left: 0, top: 0, behavior: 'instant' });
  const direction = across && getComputedStyle(across).direction === 'rtl' ? -1 : 1;
  extraction = {
    collection,
    down,
    across,
    origins,
    direction,
    lastNews: performance.now(),
    hasJustMoved,
    isWhole: false,
  };
}

/** @param {Element} item */
function collectionAround(item) {
  if (isMatch(item, TABLES)) return null;
  const table = isMatch(item, 'tr, [role=row]') && nearest(item, (each) => isMatch(each, TABLES));
  if (table) return new Collection(table, null);
  const kind = kindOf(item);
  let best = null;
  for (
    let [levels, list] = [1, parentOf(item)];
    list && levels <= MOST_LEVELS_TO_ITEMS;
    levels++, list = parentOf(list)
  ) {
    const { length } = itemsIn(list, kind, levels);
    // An item without a class of its own has look-alikes all over the page.
    if (length > (best?.length ?? 0) && (levels === 1 || native(item).classList.length || isMatch(item, 'article')))
      best = { list, levels, length };
  }
  return best && new Collection(best.list, { kind, levels: best.levels });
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
 * Gathers what is drawn and scrolls on. Says whether there may be more.
 * @param {{ most: number, isPaged: boolean }} options
 */
export function moreRows({ most, isPaged }) {
  if (!extraction || !native(extraction.collection.list).isConnected) throw new Refusal('gone');
  const { collection, down, across } = extraction;
  if (extraction.hasJustMoved) return !(extraction.hasJustMoved = false);
  const topOfContent = () =>
    (down === native(document).scrollingElement ? 0 : native(down).getBoundingClientRect().top) -
    native(down).scrollTop;
  const [drawn, origin] = [collection.drawnRows(), topOfContent()];
  const placeOf = (/** @type {Element} */ element) => {
    const { x, y } = native(element).getBoundingClientRect();
    return { x, y: y - origin };
  };
  if (collection.add(drawn, placeOf)) extraction.lastNews = performance.now();
  const mayWait = performance.now() - extraction.lastNews < FILLING_PATIENCE_MS;
  if (mayWait && drawn.some(isAnnounced)) return true;

  if (across && moveBy(across, extraction.direction * 0.8 * native(across).clientWidth, 0)) return true;
  extraction.direction *= -1;
  if (collection.rows.length > most || collection.isFull) return false;
  const declared = Number(native(collection.list).getAttribute('aria-rowcount')) - collection.headingCount;
  const lacksDeclared = declared > collection.rows.length;
  if (!(declared > 0 && !lacksDeclared) && moveBy(down, 0, distanceToUnread(drawn, down, placeOf))) return true;
  const last = drawn.at(-1);
  if (lacksDeclared && mayWait && last?.index) {
    const height = native(collection.list).clientHeight / 2;
    if (turnWheel(last.element, { x: 0, y: height })) return true;
  }
  if (mayWait && !isPaged && (claimOf(collection, drawn) ?? 0) > collection.rows.length && collection.isVirtual)
    return true;
  extraction.isWhole = true;
  return false;
}

/** @param {DrawnRow} row */
function isAnnounced({ element, index }) {
  const text = collapse(native(element).textContent);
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
    .filter(({ element }) => /\S/.test(native(element).textContent))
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
  const claimed = claimOf(collection, collection.drawnRows());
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
 * A number for its ref and its name, unless the control is switched off.
 * @param {Element} element
 */
export function nextPageOf(element) {
  const control = closestMatch(element, 'a, button, [role=button], [role=link]') ?? element;
  const looksOff = [control, parentOf(control)].some((part) =>
    LOOKS_SWITCHED_OFF.test(native(part)?.getAttribute('class') ?? ''),
  );
  if (!isShown(control) || isDisabled(control) || looksOff) return null;
  return [refIdOf(control), givenName(control) || wordsInside(control) || hintedName(control)];
}
