// Where a key has moved the focus. That a click or a fill gives it to its element is no news.

import { focusedElement } from './dom.js';

/** @import { Hunk } from './view-diff.js' */
/** @import { Line } from './view.js' */

/** What had the focus when the first key since the last reading or press went down. @type {Element | null} */
let focusedAtKey = null;

addEventListener('keydown', () => (focusedAtKey ??= focusedElement()), true);
addEventListener('pointerdown', () => (focusedAtKey = null), true);

/**
 * Marks the line that has the focus now, and gives it as a change unless it is among those already.
 * @param {Line[]} lines
 * @param {Hunk[]} hunks
 * @returns {Hunk[]}
 */
export function focusAfterKeys(lines, hunks) {
  const [before, focused] = [focusedAtKey, focusedElement()];
  focusedAtKey = null;
  const line = before && before !== focused && lines.find(({ item }) => item?.actionable && item.element === focused);
  if (!line) return [];
  line.item?.states.push('focused');
  return hunks.some(({ added }) => added.includes(line)) ? [] : [{ added: [line], removed: [] }];
}
