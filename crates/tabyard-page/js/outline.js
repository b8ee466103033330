// The shape of a snapshot: how runs of text join, which wrappers go, and what crosses to Rust.

import { boxesOf, collapse, withoutLogin } from './dom.js';
import { frameTransform } from './geometry.js';
import { idOf, refIdOf } from './handles.js';
import { labelsOf } from './names.js';
import { notate, STRUCK_OUT } from './notation.js';
import { isRow } from './rows.js';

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
const MAY_BE_EMPTY = new Set(['cell', 'gridcell', 'columnheader', 'iframe', 'canvas', 'video', 'audio', 'progressbar']);
const CELLS = new Set(['cell', 'gridcell', 'columnheader']);
const ALERTS = new Set(['alert', 'status']);
const LAYERS = new Set(['dialog', 'alertdialog', 'iframe']);

/**
 * Joins runs of text, and drops one that only repeats the name of the control beside it.
 * @param {Part[]} parts
 */
export function joinParts(parts) {
  /** @type {Child[]} */
  const children = [];
  let run = '';
  for (let at = 0; at <= parts.length; at++) {
    const part = parts.at(at);
    if (typeof part === 'string') {
      run += part;
      continue;
    }
    const text = collapse(run);
    run = '';
    if (text) children.push(text);
    if (part) children.push(part);
  }
  if (children.length < 2) return children;
  /** @type {(child: Child | undefined, text: string) => boolean} */
  const says = (child, text) => typeof child === 'object' && !child.namedByContent && child.name === text;
  return children.filter(
    (child, at) => typeof child !== 'string' || !(says(children[at - 1], child) || says(children[at + 1], child)),
  );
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
 * What stands for a finished item: itself, its children, or nothing.
 * @param {Item} item
 * @returns {Part[]}
 */
export function simplify(item) {
  const unwrapped = () => [null, ...item.children.flatMap((child) => [child, null])];
  if (item.role === 'generic' && !item.actionable) return unwrapped();
  const first = item.children.at(0);
  if (item.name && first && (typeof first === 'string' ? first : !canBeActedOn(first) && first.name) === item.name) {
    item.children.shift();
  }
  if (item.role === 'row') joinCells(item);
  const only = item.children.length === 1 ? item.children[0] : undefined;
  const plain = !item.name && !item.states.length;
  // A row of nothing but a control is for that control.
  if (plain && item.role === 'listitem' && typeof only === 'object' && only.actionable) return [only];
  if (plain && !item.actionable) {
    if (NEED_A_NAME.has(item.role)) return unwrapped();
    if (WRAPPERS.has(item.role) && typeof only === 'object') return [only];
  }
  if (typeof only === 'string' && !item.value) [item.value, item.children] = [only, []];
  const says = item.actionable || item.name || item.value || item.children.length || MAY_BE_EMPTY.has(item.role);
  return says ? [item] : [null];
}

/**
 * Puts each run of cells that hold only text on one line. A row of nothing else becomes that line.
 * @param {Item} row
 */
function joinCells(row) {
  /** @type {(child: Child | undefined) => child is Item} */
  const isPlain = (child) =>
    typeof child === 'object' &&
    CELLS.has(child.role) &&
    !(child.actionable || child.name || child.states.length || child.children.length);
  /** @type {Child[]} */
  const joined = [];
  for (const child of row.children) {
    const last = joined.at(-1);
    if (isPlain(child)) child.value = child.value.replaceAll('|', '\\|');
    if (isPlain(child) && isPlain(last) && last.role === child.role) last.value += ` | ${child.value}`;
    else joined.push(child);
  }
  const [only] = joined;
  row.children = joined.length === 1 && isPlain(only) && only.role === 'cell' && only.value ? [only.value] : joined;
}

/**
 * The items as rows of depth, role, name, value, states, id and extras.
 * @param {Child[]} roots
 * @param {Options} options
 */
export function flatten(roots, options) {
  /** @type {unknown[][]} */
  const rows = [];
  /** @type {(children: Child[], depth: number, inAlert: boolean) => void} */
  const add = (children, depth, inAlert) => {
    for (const child of children) {
      const showsText = options.includeText || inAlert;
      if (typeof child === 'string') {
        if (showsText) rows.push([depth, 'text', '', child, [], 0, null]);
        continue;
      }
      const { role, name, states, element, actionable } = child;
      const alerts = inAlert || ALERTS.has(role);
      const value = showsText || alerts || actionable ? child.value : '';
      if (options.interactiveOnly && !actionable && !alerts && !LAYERS.has(role)) {
        if (showsText && (name || value)) rows.push([depth, 'text', '', value || name, [], 0, null]);
        add(child.children, depth, alerts);
        continue;
      }
      const id = isContainer(child) ? idOf(element) : actionable ? refIdOf(element, true) : 0;
      rows.push([depth, role, name, value, states, id, id ? extrasOf(child, options) : null]);
      add(child.children, depth + 1, alerts);
    }
  };
  add(roots, 0, false);
  return rows;
}

/**
 * Whether its number stands for it whatever it shows, which in a pane changes as that is scrolled.
 * @param {Item} item
 */
export function isContainer({ role, states, element }) {
  return role === 'iframe' || (states.includes('scrollable') && !isRow(element, role));
}

/**
 * @param {Item} item
 * @param {Options} options
 */
function extrasOf({ role, element }, options) {
  if (role === 'iframe') return { frame: frameTransform(element) };
  if (!options.boxes && !options.urls) return null;
  const box = options.boxes ? (boxesOf(element)[0] ?? labelsOf(element).flatMap((label) => boxesOf(label))[0]) : null;
  const isLink = element instanceof HTMLAnchorElement || element instanceof HTMLAreaElement;
  return {
    url: options.urls && isLink && element.href ? withoutLogin(element.href) : null,
    area: box ? { x: box.x, y: box.y, width: box.width, height: box.height } : null,
  };
}
