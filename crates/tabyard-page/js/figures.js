// Changes that touch nothing but counts and amounts.

import { withoutPairs } from './changes.js';

/** @import { Change } from './changes.js' */
/** @import { Fact } from './facts.js' */

const FIGURE = /-?\d+(?:[.,]\d+)*/g;
/** A date, a time, or a number that is part of a name: `Order 17`, `#17`, `A17`. */
const NO_COUNT = /\d[-/:]\d|#\d|[^\P{L}x]\d|\p{L} \d+$/u;

/** @param {string} value */
export function withoutNumbers(value) {
  // A count may make its noun a plural.
  return value.replace(FIGURE, '#').replace(/(# \p{L}+?)s\b/gu, '$1');
}

/**
 * The change less the texts and fields in which only numbers differ, and the attributes that copy those.
 * @param {Change} change
 */
export function withoutFigures(change) {
  const isShown = (/** @type {Fact} */ { kind }) => kind === 'text' || kind === 'hint' || kind === 'field';
  const shown = new Set(
    change.lost
      .filter(isShown)
      .flatMap(({ value }) => value.match(FIGURE) ?? [])
      .map(Number),
  );
  return withoutPairs(
    change,
    withoutNumbers,
    (old) => isShown(old) || (old.kind === 'key' && shown.has(Number(old.value))),
  );
}

/**
 * Whether some count has gone up or down by one.
 * @param {Change} change
 */
export function isStep(change) {
  const numbersIn = (/** @type {Fact} */ { value }) => (value.match(FIGURE) ?? []).map(Number);
  const hasStepped = (/** @type {Fact} */ old, /** @type {Fact} */ fresh) => {
    const now = numbersIn(fresh);
    const isCount =
      (old.kind === 'text' || old.kind === 'field') && !NO_COUNT.test(old.value) && !/\p{Sc}/u.test(old.value);
    return isCount && numbersIn(old).some((number, at) => Math.abs(now[at] - number) === 1);
  };
  return withoutPairs(change, withoutNumbers, hasStepped).lost.length < change.lost.length;
}
