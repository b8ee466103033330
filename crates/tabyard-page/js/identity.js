// Whether a text that has changed still speaks of the same thing. In doubt it does not.

import { collapse } from './dom.js';
import { isMatch } from './natives.js';

/** @import { Row, RowText } from './rows.js' */

const NUMBER = String.raw`\d{1,9}(?:[.,]\d{1,3}){0,3}`;
const UNIT = 'ms|s|m|h|d|x|(?:sec|second|min|minute|hr|hour|day|item)s?|[kmgt]i?b';
/** Numbers whose form shows that they count or measure: (3), x2, 40%, 5 min, Qty: 2. */
const COUNT = new RegExp(
  String.raw`\(\d{1,3}\+?\)|(?:\bx|×) ?\d{1,3}\b|\b${NUMBER} ?(?:[%×]|(?:${UNIT})\b)|(?<=: )\d{1,3}$`,
  'giu',
);
/** Prices and clocks. They may change beside a button, but on it they are part of what it does. */
const AMOUNT = new RegExp(String.raw`\p{Sc} ?${NUMBER}|${NUMBER} ?\p{Sc}|\b\d\d?(?::\d\d){1,2}\b`, 'gu');
/** A small number or a decimal on its own, which is a count unless it leads its row. */
const BARE_FIGURE = /^(\d{1,3}|[\d,.]+[.,]\d\d?)$/;
const LETTER = /\p{L}/u;

/** @typedef {{ words: string, identifies: boolean }} Fact */

/**
 * @param {string} before
 * @param {string} now
 */
export function isSameCaption(before, now) {
  const gist = withoutCounts(before);
  return before === now || (LETTER.test(gist) && gist === withoutCounts(now));
}

/**
 * Whether a row shows the record that it showed before. The element's own words are left to its caption.
 * @param {Row} before
 * @param {Row} now
 * @param {(holder: Element) => boolean} isOwn Whether a text's holder is or was part of the element.
 */
export function isSameRecord(before, now, isOwn) {
  if (before.key !== now.key) return false;
  if (before.texts.every(({ words }, at) => words === now.texts[at]?.words)) return true;
  const exact = !isKnownByWords(before);
  const [old, current] = [before, now].map((row) =>
    factsOf(row, exact).filter((_, at) => !isOwn(row.texts[at].holder)),
  );
  /** @type {(facts: Fact[], others: Fact[]) => Fact[]} */
  const missing = (facts, others) =>
    facts.filter(({ words }, at) =>
      facts.length === others.length ? others[at].words !== words : others.every((other) => other.words !== words),
    );
  const [lost, gained] = [missing(old, current), missing(current, old)];
  if (!lost.length) return true;
  if ([...lost, ...gained].some((fact) => fact.identifies)) return false;
  // One text that changes is a status. More are another record, unless a title vouches for the row.
  return Math.min(lost.length, gained.length) <= 1 || titleOf(before) !== null;
}

/**
 * A row's texts. What identifies it is its title, or else all up to the first words that no neighbour has.
 * @param {Row} row
 * @param {boolean} exact Whether every text identifies it, figures and all.
 * @returns {Fact[]}
 */
function factsOf(row, exact) {
  if (exact) return row.texts.map(({ words }) => ({ words: collapse(words), identifies: true }));
  const gists = gistsOf(row.texts);
  const title = titleOf(row);
  const last = row.neighbours.length ? ownWordsOf(row).indexOf(true) : -1;
  return gists.map((words, at) => ({ words, identifies: title ? title.includes(at) : last < 0 || at <= last }));
}

/**
 * Whether a row can be told from its neighbours without its figures.
 * @param {Row} row
 */
function isKnownByWords(row) {
  return titleOf(row) !== null || ownWordsOf(row).includes(true);
}

/**
 * The places of the texts of a row's heading, if that alone identifies it. An article on its own is a page
 * rather than a row, so nothing but a heading does.
 * @param {Row} row
 */
function titleOf(row) {
  const heading = row.texts.flatMap(({ kind }, at) => (kind === 'heading' ? [at] : []));
  if (!row.neighbours.length) return isMatch(row.element, 'article, [role=article]') ? heading : null;
  const isOwn = ownWordsOf(row);
  return heading.some((at) => isOwn[at]) ? heading : null;
}

/**
 * For each text of a row, whether it has words and no neighbour has them.
 * @param {Row} row
 */
function ownWordsOf({ texts, neighbours }) {
  const shared = new Set(neighbours.flatMap(gistsOf));
  return gistsOf(texts).map((gist) => LETTER.test(gist) && !shared.has(gist));
}

/** @param {RowText[]} texts */
function gistsOf(texts) {
  return texts.map(({ words }, at) =>
    at > 0 && BARE_FIGURE.test(words.trim()) ? '#' : withoutCounts(collapse(words).replace(AMOUNT, '#')),
  );
}

/** @param {string} text */
function withoutCounts(text) {
  return text.replace(COUNT, '#').replace(/#( ?#)+/g, '#');
}
