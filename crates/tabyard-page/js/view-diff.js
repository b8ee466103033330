// How one view of the page differs from an earlier one.

import { collapse, shorten } from './dom.js';
import { handleOf, isStale, tickersToWatch } from './handles.js';
import { pairLines } from './line-diff.js';

/** @import { Line } from './view.js' */

/**
 * A run of lines that are new or changed, with those that they have replaced.
 * @typedef {{ added: Line[], removed: Line[] }} Hunk
 */

const LONGEST_GONE = 40;

/**
 * @param {Line[]} before
 * @param {Line[]} after
 * @param {boolean} checksRefs Whether a control counts as changed if the caller's ref for it no longer works.
 * @returns {Hunk[]}
 */
export function hunksBetween(before, after, checksRefs) {
  // A control that has stayed is the same whatever its row says now. A redrawn one is known by its row.
  const rows = new Map(before.flatMap(({ item, row }) => (item?.actionable ? [[item.element, row]] : [])));
  const pairs = pairLines(
    before.map(({ text, row }) => `${text}\n${row}`),
    after.map(({ text, row, item }) => `${text}\n${(item?.actionable ? rows.get(item.element) : null) ?? row}`),
  );
  /** @type {Hunk[]} */
  const hunks = [];
  let [added, next] = [/** @type {Line[]} */ ([]), 0];
  const endHunk = (/** @type {number} */ end) => {
    if (added.length || end > next) hunks.push({ added, removed: before.slice(next, end) });
    [added, next] = [[], end + 1];
  };
  after.forEach((line, at) => {
    const old = before[pairs[at]];
    if (old && !(checksRefs && needsNewRef(old, line))) return endHunk(pairs[at]);
    line.hasOnlyNewRef = old !== undefined;
    added.push(line);
  });
  endHunk(before.length);
  return hunks;
}

/**
 * @param {Line} old
 * @param {Line} line
 */
function needsNewRef(old, { item }) {
  if (!item?.actionable || !old.item) return false;
  const handle = handleOf(item.element);
  if (!handle) return handleOf(old.item.element) !== undefined;
  return !tickersToWatch(item.element, handle.id).length && isStale(item.element, handle.id);
}

/**
 * The words of the lines that have gone with nothing in their place.
 * @param {Hunk[]} hunks
 * @param {string[]} messages Those that are meant to go.
 */
export function goneIn(hunks, messages) {
  const wordsOf = (/** @type {Line} */ { item, text }) => {
    const words = shorten(collapse(item ? item.name || item.value : text), LONGEST_GONE);
    if (messages.some((message) => message.startsWith(words.replace(/…$/, '')))) return '';
    return words && `${item?.actionable ? `${item.role} ` : ''}${JSON.stringify(words)}`;
  };
  const added = hunks.flatMap((hunk) => hunk.added);
  const [shown, stayed] = [new Set(added.map(wordsOf)), new Set(added.map(({ item }) => item?.element ?? null))];
  stayed.delete(null);
  const lost = hunks.flatMap(({ added, removed }) => (removed.length > added.length ? removed : []));
  const words = lost.filter(({ item }) => !stayed.has(item?.element ?? null)).map(wordsOf);
  return words.filter((each) => each && !shown.has(each));
}
