// How many rows a page says that a table or a list has.

import { childrenOf, isWholePage, parentOf } from './dom.js';
import { isMatch, native } from './natives.js';

const COUNT = String.raw`(\d{1,3}(?:[,. ]\d{3})+|\d+)`;
/** The surest first: `11–20 of 57`, `Showing 10 of 57`, `57 results`, `Total: 57`. */
const CLAIMS = [
  String.raw`\d\s*(?:[-–—]|to)\s*\d[\d,.]*\s+(?:of|von|de|sur|/)\s+${COUNT}`,
  String.raw`\bshowing \d+ of ${COUNT}`,
  String.raw`(?<![\d:]\s?|show )\b${COUNT} (?:results|rows|items|entries|records|products|matches)\b(?! (?:per|selected|in|/))`,
  String.raw`^total:? ${COUNT}$`,
].map((claim) => new RegExp(claim, 'im'));
const ROWS = 'table, tr, [role=row]';
/** What these count is no list's rows. */
const ELSEWHERE = `${ROWS}, header, aside, [role=banner], [role=complementary]`;
const MOST_LEVELS_TO_A_PAGER = 5;
const LONGEST_REMARK_ON_ROWS = 2000;

/**
 * @param {Element} list
 * @param {Element[]} rows
 * @param {number} headingCount
 */
export function claimedCountOf(list, rows, headingCount) {
  const setSize = Number(native(rows.at(0))?.getAttribute('aria-setsize'));
  return Math.max(declaredCountOf(list, headingCount), setSize, countBeside(list) ?? 0, 0) || null;
}

/**
 * What `aria-rowcount` says, less the headings. Zero or less if it says nothing.
 * @param {Element} list
 * @param {number} headingCount
 */
export function declaredCountOf(list, headingCount) {
  return (Number(native(list).getAttribute('aria-rowcount')) || 0) - headingCount;
}

/** @param {Element} list */
function countBeside(list) {
  // A grid may hold its own pager.
  let count = isMatch(list, '[role$=grid]') ? countAmong(childrenOf(list)) : null;
  /** @type {Element} */
  let inner = list;
  for (let level = 0, outer; level < MOST_LEVELS_TO_A_PAGER && (outer = parentOf(inner)); level++, inner = outer) {
    count ??= countAmong(childrenOf(outer).filter((child) => child !== inner));
    if (isWholePage(outer)) break;
  }
  return count;
}

/** @param {Node[]} parts */
function countAmong(parts) {
  const texts = parts
    .filter((part) => part instanceof HTMLElement)
    .filter((part) => native(part).checkVisibility() && !isMatch(part, ELSEWHERE) && !native(part).querySelector(ROWS))
    .map((part) => native(part).innerText.replace(/[^\S\n]+/g, ' '))
    .filter((text) => text.length <= LONGEST_REMARK_ON_ROWS);
  const found = CLAIMS.flatMap((claim) => texts.flatMap((text) => claim.exec(text)?.[1] ?? []))[0];
  return found ? Number(found.replace(/\D/g, '')) : null;
}
