// A snapshot, as the rows that cross to Rust.

import { documentNote, isDrawing } from './document-kind.js';
import { boxesOf, collapse, focusedElement, shorten, withoutLogin } from './dom.js';
import { frameTransform } from './geometry.js';
import { idOf, refIdOf } from './handles.js';
import { tellLookAlikesApart } from './look-alikes.js';
import { openModal } from './modal.js';
import { labelsOf } from './names.js';
import { native } from './natives.js';
import { ownWordsOf } from './outline.js';
import { isRow } from './rows.js';
import { markCovered } from './unreachable.js';
import { Walk } from './walk.js';

/** @import { Child, Item, Options } from './outline.js' */

const ALERTS = new Set(['alert', 'status']);
const LAYERS = new Set(['dialog', 'alertdialog', 'iframe']);
const LONGEST_SUMMARY = 100;

/**
 * @param {Element | null} scope
 * @param {Options} options
 */
export function snapshot(scope, options) {
  const modal = scope ? null : openModal();
  const walk = new Walk(scope, options, modal?.covered);
  markCovered(walk.roots, scope ? null : walk.floating);
  tellLookAlikesApart(walk.roots, options.includeText && !options.interactiveOnly);
  const focused = focusedElement();
  walk.items.findLast(({ element, actionable }) => element === focused && actionable)?.states.push('focused');
  const note = documentNote();
  const rows = flatten(walk.roots, options);
  if (note) rows.unshift([0, 'note', '', note, [], 0, null]);
  return {
    title: shorten(collapse(native(document).title), 300),
    url: location.href,
    viewportHeight: innerHeight,
    rows,
    isDrawing: !scope && isDrawing(walk.roots),
    omissions: { modal: modal !== null, tooDeep: walk.tooDeep, tooMany: walk.budget < 0 },
  };
}

/**
 * The items as rows of depth, role, name, value, states, id and extras.
 * @param {Child[]} roots
 * @param {Options} options
 */
function flatten(roots, options) {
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
      // Without its text, a row that can be clicked would say nothing.
      const summary = actionable && !showsText && !name && !isContainer(child) ? ownWordsOf(child) : '';
      const value = showsText || alerts || actionable ? child.value || shorten(summary, LONGEST_SUMMARY) : '';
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
