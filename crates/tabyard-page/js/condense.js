// Says the same in fewer characters than a snapshot does. Each ref keeps a line of its own.

import { shorten } from './dom.js';

/** @import { Entry, Row } from './entries.js' */

/** The roles whose words alone are worth telling, when they have no ref and no state. */
const WORDS_ONLY = /^(text|cell|gridcell|columnheader|rowheader|img|link)$/;
const LONGEST_JOINED = 200;
const LONGEST_REPEATING_NAME = 36;
const START_OF_A_NAME = 12;

/**
 * @param {Entry[]} entries
 * @param {boolean} areNeighbours Whether they follow each other in the page too.
 */
export function condensed(entries, areNeighbours) {
  const short = entries.map((entry, at) => ({ ...entry, row: withoutRepetition(entry.row, entries[at + 1]?.row) }));
  return areNeighbours ? withTextsJoined(withCellsJoined(short)) : withCellsJoined(short);
}

/**
 * Moves the cells that hold only words to their row's line.
 * @param {Entry[]} entries
 */
function withCellsJoined(entries) {
  /** @type {Entry[]} */
  const joined = [];
  /** The table's row that the walk is in, and the words of its cells that have kept their own lines. */
  let [tableRow, skipped] = [/** @type {Entry | null} */ (null), /** @type {string[]} */ ([])];
  for (const entry of entries) {
    const [[depth, role, name, value], words] = [entry.row, plainWordsOf(entry.row)];
    if (tableRow && depth <= tableRow.row[0]) tableRow = null;
    const owner = tableRow?.row[0] === depth - 1 ? tableRow : null;
    if (owner && words !== null && appendWords(owner, [...skipped, words])) {
      owner.isContext &&= entry.isContext;
      joined[joined.length - 1].precedesGap = entry.precedesGap;
      skipped = [];
      continue;
    }
    joined.push(entry);
    // A later cell must stay under its own heading. A leading box has none.
    const isLeadingBox = role === 'checkbox' && !owner?.row[3] && !skipped.length;
    if (owner && !isLeadingBox) skipped.push(value || name);
    if (role === 'row') [tableRow, skipped] = [entry, []];
  }
  for (const { row } of joined) if (row[1] === 'row') row[3] = row[3].replace(/( \| ){1,20}$/, '');
  return joined;
}

/** @param {Entry[]} entries */
function withTextsJoined(entries) {
  /** @type {Entry[]} */
  const joined = [];
  for (const entry of entries) {
    const last = joined.at(-1);
    if (last && continuesText(last, entry) && appendWords(last, [entry.row[3]])) last.precedesGap = entry.precedesGap;
    else joined.push(entry);
  }
  return joined;
}

/**
 * @param {Entry} last
 * @param {Entry} next
 */
function continuesText(last, next) {
  const kindOf = (/** @type {Entry} */ { row, rank, isContext, place }) =>
    [row[0], row[1], rank, isContext, place].join();
  return last.row[1] === 'text' && !last.precedesGap && kindOf(last) === kindOf(next);
}

/**
 * @param {Row} row
 * @param {Row | undefined} next
 * @returns {Row}
 */
function withoutRepetition([depth, role, name, value, states, id], next) {
  if (role === 'generic' && !id && name && !value) return [depth, 'text', '', name, states, 0, null];
  const isIcon = role === 'button' && name && /^\p{S}$/u.test(value);
  // A row's box is often named after the link beside it.
  const repeatsNext = role === 'checkbox' && next?.[1] === 'link' && next[2] && name.includes(next[2]);
  const shown = repeatsNext && name.length > LONGEST_REPEATING_NAME ? shorten(name, START_OF_A_NAME) : name;
  const isUsual = (/** @type {string} */ state) =>
    (role === 'combobox' && state === 'collapsed') || (role === 'heading' && state.startsWith('level'));
  return [depth, role, shown, isIcon ? '' : value, states.filter((state) => !isUsual(state)), id, null];
}

/** @param {Row} row */
function plainWordsOf([, role, name, value, states, id]) {
  return WORDS_ONLY.test(role) && !id && !states.length && !(name && value) ? name || value : null;
}

/**
 * Says whether there was room.
 * @param {Entry} entry
 * @param {string[]} words
 */
function appendWords({ row }, words) {
  const all = [...(row[3] ? [row[3]] : []), ...words].join(' | ');
  const hasRoom = !row[3] || all.length <= LONGEST_JOINED;
  if (hasRoom) row[3] = all;
  return hasRoom;
}
