// The lines that a reply may show, each with how much it matters. Rust takes as many as fit.

import { isClock } from './clocks.js';
import { condensed } from './condense.js';
import { shorten } from './dom.js';
import { handleOf, idOf, refIdOf, tickersToWatch } from './handles.js';
import { fillsTheWindow } from './modal.js';
import { closestMatch, isMatch, native } from './natives.js';
import { canBeActedOn } from './outline.js';
import { FIELD_ROLES } from './roles.js';
import { isContainer } from './snapshot.js';
import { COVERED } from './unreachable.js';

/** @import { Item } from './outline.js' */
/** @import { Hunk } from './view-diff.js' */
/** @import { Line } from './view.js' */

/** @typedef {[depth: number, role: string, name: string, value: string, states: string[], id: number, extras: null]} Row */
/** @typedef {(typeof RANKS)[number]} Rank */
/** @typedef {{ row: Row, rank: Rank, isContext: boolean, place?: 'aside' | 'row', precedesGap?: boolean }} Entry */
/** @typedef {Omit<Entry, 'row'>} Choice */

/** The first matters most. */
const RANKS = /** @type {const} */ (['message', 'popup', 'content', 'offScreen', 'continuation']);
const MESSAGE_ROLES = new Set(['alert', 'status', 'alertdialog']);
const POPUP_ROLES = new Set(['dialog', 'menu', 'listbox', 'tooltip']);
const SURROUNDING_ROLES = new Set(['navigation', 'banner', 'complementary', 'contentinfo']);
/** A longer toolbar is an editor's, whose buttons a model seldom needs. */
const LONGEST_TOOLBAR = 8;
/** Without a name these only group their lines, as the order does too. */
const GROUPING_ROLES = new Set(
  'banner navigation complementary list table rowgroup tablist toolbar search cell gridcell columnheader rowheader heading'.split(
    ' ',
  ),
);
const ROW_ROLES = new Set(['row', 'listitem']);
/** Of more lines than this in a row that say the same, the rest are left to a snapshot. */
const MOST_ALIKE = 3;
/** A page of no more lines than this is shown whole. */
const LONGEST_WHOLE_PAGE = 60;
/** A change of no more lines than this is likely to be a message, whatever its role. */
const LONGEST_REMARK = 3;
/** So many lines of a page's header and menus matter as much as its content. */
const LEADING_SURROUNDINGS = 16;
const LEADING_ROWS = 5;
/** More than any reply holds. Each control among them gets a ref. */
const MOST_ENTRIES = 160;
const LONGEST_CONTEXT = 80;
/** So many controls of one record, such as a form, matter as much as its changes when they get new refs. */
const MOST_RENUMBERED = 12;

/**
 * @param {Line | null} line
 * @param {Set<string>} roles
 * @returns {boolean}
 */
function liesIn(line, roles) {
  return line !== null && (roles.has(line.item?.role ?? '') || liesIn(line.parent, roles));
}

/**
 * @param {Hunk[]} hunks
 * @param {Line[]} lines All of the view that they are in.
 * @param {boolean} areFarAway
 */
export function entriesOfHunks(hunks, lines, areFarAway = false) {
  /** @type {Map<Line, Choice>} */
  const chosen = new Map();
  const choose = (/** @type {Line} */ line, /** @type {Rank} */ rank, isContext = false) => {
    const known = chosen.get(line) ?? { rank, isContext };
    chosen.set(line, {
      rank: RANKS.indexOf(rank) < RANKS.indexOf(known.rank) ? rank : known.rank,
      isContext: isContext && known.isContext,
      place: placeOf(line),
    });
  };
  /** @type {Map<Line, string>} */
  const rowWords = new Map();
  const renumbered = manyWithNewRefs(hunks);
  let repetitions = 0;
  for (const { added } of hunks) {
    const hasOnlyControls = added.every(({ item }) => item?.actionable);
    for (const [at, line] of added.entries()) {
      if (saysNothing(line)) continue;
      if (isRepetition(added, at)) {
        repetitions++;
        continue;
      }
      const rank = renumbered.has(line) ? 'continuation' : rankOfChange(line, added.length, areFarAway);
      choose(line, rank);
      for (let { parent } = line; parent; parent = parent.parent) {
        const role = parent.item?.role ?? '';
        const isRowOfList = ROW_ROLES.has(role);
        if (
          isRowOfList ||
          (parent.item?.name && !saysNothing(parent)) ||
          MESSAGE_ROLES.has(role) ||
          POPUP_ROLES.has(role)
        )
          choose(parent, rank, true);
        const first = isRowOfList && !hasOnlyControls && firstWordsIn(parent, lines);
        if (first) choose(first, rank, true);
      }
      if (hasOnlyControls && line.row && !line.item?.name.includes(line.row)) rowWords.set(line, line.row);
    }
  }
  const { entries, omitted } = entriesOf(lines, chosen, rowWords);
  return { entries: condensed(entries, false), omitted: omitted + repetitions };
}

/**
 * The unchanged controls of a pane or a row that has many. They must not take the room of what it now shows.
 * @param {Hunk[]} hunks
 */
function manyWithNewRefs(hunks) {
  const lines = hunks.flatMap(({ added }) => added.filter((line) => line.hasOnlyNewRef));
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const { row } of lines) counts.set(row, (counts.get(row) ?? 0) + 1);
  return new Set(lines.filter(({ row }) => Number(counts.get(row)) > MOST_RENUMBERED));
}

/**
 * @param {Line} line
 * @param {number} hunkLength
 * @param {boolean} isFarAway
 * @returns {Rank}
 */
function rankOfChange(line, hunkLength, isFarAway) {
  if (liesIn(line, MESSAGE_ROLES) || line.item?.states.includes('invalid')) return 'message';
  if (isFarAway) return 'offScreen';
  if (liesIn(line, POPUP_ROLES)) return 'popup';
  if (liesIn(line, SURROUNDING_ROLES)) return 'continuation';
  return hunkLength <= LONGEST_REMARK ? 'popup' : 'content';
}

/**
 * @param {Line} row
 * @param {Line[]} lines
 */
function firstWordsIn(row, lines) {
  const isInside = (/** @type {Line | null} */ line) => {
    while (line && line !== row) line = line.parent;
    return line !== null;
  };
  for (let at = lines.indexOf(row) + 1; at < lines.length && isInside(lines[at]); at++) {
    const { item } = lines[at];
    if (!item || item.value || (item.name && item.role !== 'checkbox')) return lines[at];
  }
  return null;
}

/** @param {Line[]} lines */
export function entriesOfScreen(lines) {
  /** @type {Map<Line, Choice>} */
  const chosen = new Map();
  const isLong = lines.length > LONGEST_WHOLE_PAGE;
  const formsOnScreen = new Set();
  let [isBelow, surroundings, rows, omitted] = [false, 0, 0, 0];
  /** @type {Choice | undefined} */
  let last;
  lines.forEach((line, at) => {
    const { item } = line;
    // A text has no box of its own, and lies where the item before it does.
    if (item) isBelow = native(item.element).getBoundingClientRect().top > innerHeight;
    const [place, isMessage] = [placeOf(line), liesIn(line, MESSAGE_ROLES)];
    if (saysNothing(line) || (isMinor(line) && !isMessage)) return;

    rows += Number(place === 'row' && ROW_ROLES.has(item?.role ?? ''));
    const form = item?.actionable && place !== 'row' ? closestMatch(item.element, 'form') : null;
    if (form && !isBelow && FIELD_ROLES.has(item?.role ?? '')) formsOnScreen.add(form);
    if (isLong && !isMessage && (isRepetition(lines, at) || (isBelow && !formsOnScreen.has(form)))) {
      if (last && (place === 'row' || isRepetition(lines, at))) last.precedesGap = true;
      return void omitted++;
    }
    // A long table or menu must leave room for what comes after it, and a long form for its button.
    const isLate = place === 'row' ? rows > LEADING_ROWS : place === 'aside' && ++surroundings > LEADING_SURROUNDINGS;
    const isAway = item ? isBelow && !isMatch(item.element, '[type=submit], button:not([type])') : false;
    const isHint = !item && line.text.length > LONGEST_CONTEXT && FIELD_ROLES.has(lines[at - 1]?.item?.role ?? '');
    const rank = isMessage ? 'message' : isLate || isHint ? 'continuation' : isAway ? 'offScreen' : 'content';
    chosen.set(line, (last = { rank, isContext: false, place }));
  });
  const screen = entriesOf(lines, chosen, new Map());
  return { entries: condensed(screen.entries, true), omitted: screen.omitted + omitted };
}

/**
 * @param {Line[]} lines
 * @param {number} at
 */
function isRepetition(lines, at) {
  const isAlike = (/** @type {Line} */ { text, row }) => text === lines[at].text && row === lines[at].row;
  return at >= MOST_ALIKE && lines.slice(at - MOST_ALIKE, at).every(isAlike);
}

/**
 * @param {Line | null} line
 * @returns {boolean}
 */
function isMinor(line) {
  if (!line?.item) return line !== null && isMinor(line.parent);
  const { role, children, element } = line.item;
  const isEditorsToolbar = role === 'toolbar' && children.length > LONGEST_TOOLBAR;
  return role === 'contentinfo' || isMatch(element, 'body > footer') || isEditorsToolbar || isMinor(line.parent);
}

/**
 * @param {Line} line
 * @returns {Entry['place']}
 */
function placeOf(line) {
  return liesIn(line, SURROUNDING_ROLES) ? 'aside' : liesIn(line, ROW_ROLES) ? 'row' : undefined;
}

/** @param {Line} line */
function saysNothing({ item, text }) {
  if (!item) return /^[|/›»·•]$/.test(text);
  // A modal's backdrop listens for clicks.
  const isBare = item.role === 'generic' && !item.children.length && !item.value;
  if (isBare && (item.states.includes(COVERED) || fillsTheWindow(item.element))) return true;
  // A wrapper that listens on behalf of its controls, or a part that is named as its page is.
  if (item.role === 'generic' && !item.name && !item.states.length) return item.children.some(canBeActedOn);
  if (item.role === 'main' || item.role === 'contentinfo') return true;
  return (
    GROUPING_ROLES.has(item.role) &&
    item.children.length > 0 &&
    !(item.actionable || item.name || item.value || item.states.some((state) => !state.startsWith('level')))
  );
}

/**
 * @param {Line[]} lines
 * @param {Map<Line, Choice>} chosen
 * @param {Map<Line, string>} rowWords What to say of a control's row, where no line beside it does.
 */
function entriesOf(lines, chosen, rowWords) {
  const rankOf = (/** @type {Line} */ line) => RANKS.indexOf(chosen.get(line)?.rank ?? 'message');
  const wanted = lines.filter((line) => chosen.has(line));
  const kept = new Set(wanted.toSorted((one, other) => rankOf(one) - rankOf(other)).slice(0, MOST_ENTRIES));
  let toldRow = '';
  /** @type {(line: Line | null) => number} */
  const depthOf = (line) => (line ? Number(kept.has(line)) + depthOf(line.parent) : 0);
  /** @type {Entry[]} */
  const entries = wanted.flatMap((line) => {
    const [choice, depth, { item }] = [chosen.get(line), depthOf(line.parent), line];
    if (!choice || !kept.has(line)) return [];
    const words = rowWords.get(line) ?? '';
    /** @type {Entry} */
    const rowEntry = {
      ...choice,
      isContext: true,
      row: [depth, 'text', '', shorten(words, LONGEST_CONTEXT), [], 0, null],
    };
    const lead = words && words !== toldRow ? [rowEntry] : [];
    toldRow = words;
    /** @type {Row} */
    const row = item
      ? [depth, item.role, item.name, item.value, item.states, isProse(item) ? 0 : shownIdOf(item), null]
      : [depth, 'text', '', line.text, [], 0, null];
    return [...lead, { ...choice, row }];
  });
  return { entries, omitted: wanted.length - kept.size };
}

/**
 * A time takes the focus only to show its tooltip, and a column's heading is reached by its text.
 * @param {Item} item
 */
function isProse({ role, element, children, states }) {
  const isPlain = !children.length && !states.length;
  const isHeading = role === 'link' && closestMatch(element, 'thead th') !== null;
  return isPlain && (isHeading || (role === 'generic' && isMatch(element, 'time, [datetime]')));
}

/** @param {Item} item */
function shownIdOf(item) {
  const { actionable, element, role } = item;
  if (!actionable || role === 'iframe') return 0;
  if (isContainer(item)) return idOf(element);
  const known = handleOf(element)?.id;
  const changed = known === undefined ? [] : tickersToWatch(element, known);
  // A clock beside it leaves its ref good, as the next action will find.
  return known !== undefined && changed.length && changed.every(isClock) ? known : refIdOf(element, true);
}
