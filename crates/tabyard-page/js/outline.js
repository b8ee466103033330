// The shape of a snapshot: how runs of text join, and which wrappers go.

import { collapse } from './dom.js';
import { native } from './natives.js';
import { notate, STRUCK_OUT } from './notation.js';
import { quotedState } from './states.js';

/** @import { Notation } from './notation.js' */

/**
 * @typedef {object} Item
 * @property {string} role
 * @property {string} name
 * @property {string} value
 * @property {string[]} states
 * @property {Element} element What an action on it goes to.
 * @property {boolean} actionable
 * @property {boolean} namedByContent
 * @property {Child[]} children
 */
/** @typedef {Item | string} Child */
/** @typedef {Child | null} Part A child, a piece of a run of text, or `null` for the end of a line. */
/** @typedef {{ maxNodes: number, interactiveOnly: boolean, includeText: boolean, boxes: boolean, urls: boolean }} Options */

/** Roles that say nothing more than their only child. */
const WRAPPERS = new Set(['listitem', 'cell', 'gridcell']);
/** Roles that say nothing unless they have a name. */
const NEED_A_NAME = new Set(['form', 'region', 'group', 'img', 'figure']);
/** Roles that are worth a line when empty. An empty cell keeps the columns in step. */
const MAY_BE_EMPTY = new Set([
  'cell',
  'gridcell',
  'columnheader',
  'rowheader',
  'iframe',
  'canvas',
  'video',
  'audio',
  'progressbar',
]);
const CELL_ROLES = new Set(['cell', 'gridcell', 'columnheader', 'rowheader']);
/** Roles whose short texts share a line. */
const CARD_ROLES = new Set([
  'listitem',
  'article',
  'cell',
  'gridcell',
  'generic',
  'link',
  'button',
  'option',
  'figure',
]);
const LONGEST_SHORT_TEXT = 80;
const LONGEST_SHARED_LINE = 240;
/** Between links and other lines, these say nothing. */
const SEPARATOR = /^[|·•›»,.]$/;

/** Stands for a space that must not collapse. No text has a use for this character. */
export const KEPT_BLANK = '\ufdd1';

/**
 * @param {string} role
 * @param {Element} element
 * @param {string} name
 * @param {boolean} actionable
 * @returns {Item}
 */
export function newItem(role, element, name, actionable) {
  return { role, name, value: '', states: [], element, actionable, namedByContent: false, children: [] };
}

/**
 * Joins runs of text, and drops one that only repeats the name of the control beside it.
 * @param {Part[]} parts
 */
export function joinParts(parts, isCode = false) {
  /** @type {Child[]} */
  const children = [];
  let run = '';
  for (let at = 0; at <= parts.length; at++) {
    const part = parts.at(at);
    if (typeof part === 'string') {
      run += part;
      continue;
    }
    const text = run.includes(KEPT_BLANK) ? collapse(run).replaceAll(KEPT_BLANK, ' ').trimEnd() : collapse(run);
    run = '';
    if (text) children.push(text);
    if (part) children.push(part);
  }
  if (children.length < 2) return children;
  /** @type {(child: Child | undefined, text: string) => boolean} */
  const says = (child, text) =>
    typeof child === 'object' &&
    ((!child.namedByContent && child.name === text) ||
      (child.states.length > 0 && ['description', 'error'].some((of) => child.states.includes(quotedState(of, text)))));
  const isBesideLink = (/** @type {number} */ at) =>
    [children[at - 1], children[at + 1]].some((other) => typeof other === 'object' && other.role === 'link');
  return children.filter(
    (child, at) =>
      typeof child !== 'string' ||
      !(
        says(children[at - 1], child) ||
        says(children[at + 1], child) ||
        (!isCode && SEPARATOR.test(child) && isBesideLink(at))
      ),
  );
}

/**
 * Puts each run of short texts on one line.
 * @param {Child[]} children
 */
export function joinShortTexts(children) {
  /** @type {Child[]} */
  const joined = [];
  let mayGoOn = false;
  for (const child of children) {
    // One that is joined already is the line of a card further in.
    const isShort = typeof child === 'string' && child.length <= LONGEST_SHORT_TEXT && !child.includes(' · ');
    const last = joined.at(-1);
    const line = mayGoOn && isShort ? `${last} · ${child}` : '';
    if (line && line.length <= LONGEST_SHARED_LINE) joined[joined.length - 1] = line;
    else joined.push(child);
    mayGoOn = isShort;
  }
  return joined;
}

/**
 * Writes each run of text in the notation. An item that is struck out says so as a state.
 * @param {Part[]} parts
 * @param {Notation} notation
 */
export function notateParts(parts, notation) {
  /** @type {Part[]} */
  const notated = [];
  let run = '';
  const endRun = () => notated.push(notate(run.replace(/\s+/g, ' '), notation));
  for (const part of parts) {
    if (typeof part === 'string') {
      run += part;
      continue;
    }
    endRun();
    run = '';
    if (part && notation === STRUCK_OUT && !part.states.includes('struck-out')) part.states.push('struck-out');
    notated.push(part);
  }
  endRun();
  return notated;
}

/**
 * @param {Child} child
 * @returns {boolean}
 */
export function canBeActedOn(child) {
  return (
    typeof child !== 'string' && (child.actionable || child.role === 'iframe' || child.children.some(canBeActedOn))
  );
}

/**
 * @param {Child[]} children
 * @returns {string}
 */
export function wordsOf(children) {
  const words = children.map((child) =>
    typeof child === 'string' ? child : child.name || child.value || wordsOf(child.children),
  );
  return words.filter(Boolean).join(' ');
}

/**
 * What an item says apart from the controls in it.
 * @param {Item} item
 * @returns {string}
 */
export function ownWordsOf({ children }) {
  const words = children.map((child) =>
    typeof child === 'string' ? child : child.actionable ? '' : child.name || child.value || ownWordsOf(child),
  );
  return words.filter(Boolean).join(' ');
}

/**
 * What stands for a finished item: itself, its children, or nothing.
 * @param {Item} item
 * @returns {Part[]}
 */
export function simplify(item) {
  const unwrapped = () => [null, ...item.children.flatMap((child) => [child, null])];
  if (item.role === 'generic' && !item.actionable) return unwrapped();
  const first = item.children.at(0);
  const isLeaf = typeof first === 'object' && !first.actionable && !first.value && !first.children.length;
  if (item.name && (isLeaf && first.role !== 'iframe' ? first.name : first) === item.name) item.children.shift();
  if (item.role === 'figure') item.children = item.children.filter((child) => child !== item.name);
  if (item.role === 'row') joinCells(item);
  else if (item.children.length > 1 && CARD_ROLES.has(item.role)) item.children = joinShortTexts(item.children);
  const only = item.children.length === 1 ? item.children[0] : undefined;
  const plain = !item.name && !item.states.length;
  // A row of nothing but a control is for that control.
  if (plain && item.role === 'listitem' && typeof only === 'object' && only.actionable) return [only];
  if (plain && !item.actionable) {
    if (item.role === 'img' && isUndescribed(item.element)) return [item];
    const isControl = (/** @type {Child} */ child) => typeof child === 'object' && child.actionable;
    const holdsOnlyControls = item.role === 'list' && item.children.every(isControl) && !isSublist(item.element);
    // A menu's entry is told by its control, and what lies under that by its list.
    const [, sublist] = item.children;
    const isBranch = item.children.length === 2 && typeof sublist === 'object' && sublist.role === 'list';
    const isEntry = item.role === 'listitem' && isBranch && isControl(item.children[0]);
    if (NEED_A_NAME.has(item.role) || holdsOnlyControls || isEntry) return unwrapped();
    if (WRAPPERS.has(item.role) && typeof only === 'object') return [only];
  }
  if (typeof only === 'string' && !item.value) [item.value, item.children] = [only, []];
  const says = item.actionable || item.name || item.value || item.children.length || MAY_BE_EMPTY.has(item.role);
  return says ? [item] : [null];
}

/** @param {Element} list */
function isSublist(list) {
  return native(list).previousElementSibling !== null && Boolean(native(native(list).parentElement)?.matches('li'));
}

/**
 * Whether it is a picture that the page has neither described nor marked as decoration.
 * @param {Element} element
 */
export function isUndescribed(element) {
  return element instanceof HTMLImageElement && !element.hasAttribute('alt') && element.width > 2 && element.height > 2;
}

/**
 * Puts each run of cells that hold only text on one line. A row of nothing else becomes that line.
 * @param {Item} row
 */
function joinCells(row) {
  /** @type {(child: Child | undefined) => child is Item} */
  const isPlain = (child) =>
    typeof child === 'object' &&
    CELL_ROLES.has(child.role) &&
    !(child.actionable || child.name || child.states.length || child.children.length);
  /** @type {Child[]} */
  const joined = [];
  for (const child of row.children) {
    const last = joined.at(-1);
    if (!isPlain(child)) {
      joined.push(child);
      continue;
    }
    const value = child.value.replaceAll('|', '\\|');
    // A table with headings both ways starts with an empty cell.
    const isCorner = isPlain(last) && joined.length === 1 && !last.value;
    if (isPlain(last) && (isCorner || (last.role === 'columnheader') === (child.role === 'columnheader'))) {
      last.value += ` | ${value}`;
      last.role = child.role;
    } else joined.push({ ...child, value });
  }
  const [only] = joined;
  row.children =
    joined.length === 1 && isPlain(only) && only.role !== 'columnheader' && only.value ? [only.value] : joined;
}
