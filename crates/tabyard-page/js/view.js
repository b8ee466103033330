// The part of the page around the screen as lines, which can be compared with a later reading. Its cost does not grow
// with the page.

import { childrenOf, encloses, MAX_DEPTH, shadowOf } from './dom.js';
import { native } from './natives.js';
import { wordsAround } from './scopes.js';
import { Walk } from './walk.js';

/** @import { Modal } from './modal.js' */
/** @import { Child, Item } from './outline.js' */

/**
 * @typedef {object} Line
 * @property {Item | null} item `null` for a text.
 * @property {string} text All that it says.
 * @property {string} row The words of the row that a control is in.
 * @property {Line | null} parent
 * @property {boolean} [hasOnlyNewRef] Whether it says what it said in the view before.
 */
/** @typedef {{ lines: Line[], roots: Child[], floating: Element[], farParts: Set<Element> }} View */

/** A page with no more elements than this is read whole. */
const LARGEST_WHOLE_PAGE = 800;
/** A part that lies near the screen may still hold a long list, if it has more elements than this. */
const LARGEST_WHOLE_PART = 200;
const MOST_LINES = 4000;

/**
 * @param {Set<Element>} farParts What is not read.
 * @param {Modal | null} modal
 * @param {Element | null} scope
 * @returns {View}
 */
export function readView(farParts, modal, scope = null) {
  for (const part of modal ? farParts : []) if (encloses(part, modal?.layer ?? null)) farParts.delete(part);
  const leftOut = modal ? new Set([...farParts, ...modal.covered]) : farParts;
  const { roots, floating } = new Walk(scope, { maxNodes: MOST_LINES, interactiveOnly: false }, leftOut);
  /** @type {Line[]} */
  const lines = [];
  /** @type {(children: Child[], parent: Line | null) => void} */
  const add = (children, parent) => {
    for (const child of children) {
      if (lines.length >= MOST_LINES) return;
      if (typeof child === 'string') {
        lines.push({ item: null, text: child, row: '', parent });
        continue;
      }
      const { role, name, value, states, actionable, element } = child;
      const text = [role, name, value, states].join('\n');
      const line = { item: child, text, row: actionable ? wordsAround(element) : '', parent };
      lines.push(line);
      add(child.children, line);
    }
  };
  add(roots, null);
  return { lines, roots, floating, farParts };
}

/**
 * Against this, every line is new.
 * @param {Set<Element>} farParts
 * @returns {View}
 */
export function unreadView(farParts) {
  return { lines: [], roots: [], floating: [], farParts };
}

/** The parts of a large page that lie more than half a screen away from the screen. */
export function farParts() {
  const root = native(document).documentElement;
  const isLarge = root && hasMoreElements(root, LARGEST_WHOLE_PAGE);
  return isLarge ? partsBeyond(innerHeight / 2) : /** @type {Set<Element>} */ (new Set());
}

/**
 * The outermost elements that lie wholly more than `margin` above or below the screen.
 * @param {number} margin
 */
export function partsBeyond(margin) {
  /** @type {Set<Element>} */
  const parts = new Set();
  /** @type {(element: Element, depth: number) => void} */
  const visit = (element, depth) => {
    const { top, bottom, height } = native(element).getBoundingClientRect();
    if (depth > 1 && height > 0 && (bottom < -margin || top > innerHeight + margin)) return void parts.add(element);
    const reachesOut = height === 0 || top < -margin || bottom > innerHeight + margin;
    const mayHoldMore = margin === 0 || shadowOf(element) || hasMoreElements(element, LARGEST_WHOLE_PART);
    if (depth < MAX_DEPTH && (mayHoldMore || (reachesOut && native(element).checkVisibility())))
      for (const child of childrenOf(element)) if (child instanceof Element) visit(child, depth + 1);
  };
  const root = native(document).documentElement;
  if (root) visit(root, 0);
  return parts;
}

/**
 * @param {Element} element
 * @param {number} count
 */
export function hasMoreElements(element, count = LARGEST_WHOLE_PART) {
  return Boolean(native(element).getElementsByTagName('*')[count]);
}
