// Numbers that keep changing by themselves, as a timestamp or a progress figure does. They tell no record from another,
// and no ref beside one could be used if they counted.

import { withoutPairs } from './changes.js';
import { withoutNumbers } from './figures.js';
import { native } from './natives.js';
import { nextFrame } from './timing.js';

/** @import { Change } from './changes.js' */

/** How long a number is given to change again. Most do not, so the wait is long only for one that is seen a second time. */
const FIRST_PATIENCE_MS = 150;
const LATER_PATIENCE_MS = 1100;
const CHANGES_TO_SEE = 2;
/** A ticker may come to rest, so it has to be seen moving again after this long. */
const TICKER_LIFETIME_MS = 5000;

/** Until when each element that has been watched counts as a ticker. @type {WeakMap<Element, number>} */
const tickers = new WeakMap();

/**
 * The change less the numbers of tickers.
 * @param {Change} change
 */
export function withoutTickers(change) {
  return withoutPairs(change, withoutNumbers, ({ holder }) => (tickers.get(holder) ?? 0) > performance.now());
}

/**
 * The change less the numbers that may turn out to be tickers. A price is part of its record, however often it changes.
 * @param {Change} change
 */
export function withoutPossibleTickers(change) {
  return withoutPairs(
    change,
    withoutNumbers,
    (old, fresh) => old.kind === 'text' && old.holder === fresh.holder && !/\p{Sc}/u.test(old.value),
  );
}

/**
 * The elements that may be tickers, if the change replaces nothing else.
 * @param {Change} change
 */
export function possibleTickers(change) {
  return withoutPossibleTickers(change).lost.length ? [] : change.lost.map(({ holder }) => holder);
}

/**
 * Finds out whether the element is a ticker.
 * @param {Element} element
 */
export async function watchForTicks(element) {
  const patience = tickers.has(element) ? LATER_PATIENCE_MS : FIRST_PATIENCE_MS;
  tickers.set(element, 0);
  for (let changes = 0; changes < CHANGES_TO_SEE; changes++) {
    const [text, limit] = [native(element).textContent, performance.now() + patience];
    while (native(element).textContent === text) {
      if (performance.now() > limit) return;
      await nextFrame();
    }
  }
  tickers.set(element, performance.now() + TICKER_LIFETIME_MS);
}
