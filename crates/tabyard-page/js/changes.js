// How one reading of a part of the page differs from an earlier one.

import { nearest } from './dom.js';
import { native } from './natives.js';

/** @import { Fact } from './facts.js' */
/** @typedef {{ lost: Fact[], gained: Fact[] }} Change */

const DURATION =
  /(?<!\d)(?:\d{1,4} ?(?:h|hrs?|hours?|m|mins?|minutes?|s|secs?|seconds?)\b ?)+|(?<!\d)\d{1,3}(?::\d\d){1,2}/i;
/** How far a clock may lag behind the time that has passed. */
const CLOCK_SLACK_SECONDS = 2;

/**
 * The facts that are no longer so, and the new ones. A fact may move only from an element that has left the page.
 * @param {Fact[]} before
 * @param {Fact[]} now
 * @returns {Change}
 */
export function compareFacts(before, now) {
  const isSame = (/** @type {Fact | undefined} */ old, /** @type {Fact | undefined} */ fresh) =>
    old?.value === fresh?.value && old?.holder === fresh?.holder && old?.isHidden === fresh?.isHidden;
  const shorter = Math.min(before.length, now.length);
  let [head, tail] = [before === now ? shorter : 0, 0];
  while (head < shorter && isSame(before[head], now[head])) head++;
  while (head + tail < shorter && isSame(before.at(-1 - tail), now.at(-1 - tail))) tail++;
  if (head === before.length && head === now.length) return { lost: [], gained: [] };
  return compareStretches(before.slice(head, before.length - tail), now.slice(head, now.length - tail));
}

/**
 * @param {Fact[]} before
 * @param {Fact[]} now
 * @returns {Change}
 */
function compareStretches(before, now) {
  /** @type {Map<Fact, Fact>} */
  const successors = new Map();
  /** @type {Map<Element, number>} */
  const places = new Map([...before, ...now].map(({ holder }, at) => [holder, at]));
  const inPlace = (/** @type {Fact} */ { holder, value }) => `${places.get(holder)} ${value}`;
  const unpaired = pair(before, now, inPlace, successors);
  const movable = unpaired.lost.filter(({ holder, inList }) => inList || !native(holder).isConnected);
  const { gained } = pair(movable, unpaired.gained, ({ value }) => value, successors);
  const lost = before.filter((fact) => !successors.has(fact));

  const pairs = before.flatMap((old) =>
    successors.has(old) && !old.inList ? [[old, successors.get(old) ?? old]] : [],
  );
  const kept = new Set(pairs.map(([, fresh]) => fresh));
  const inNewOrder = now.filter((fact) => kept.has(fact));
  const reordered = pairs.filter(([old], at) => old.value !== inNewOrder[at].value);
  // To hide one text and show another is to replace it.
  const toggled = pairs.filter(([old, fresh]) => old.isHidden !== fresh.isHidden && !old.inButton);
  const [shown, hidden] = [true, false].map((was) => toggled.filter(([old]) => old.isHidden === was));
  const isSwap = shown.length > 0 && hidden.some(([old]) => shown.every(([{ value }]) => value !== old.value));
  return {
    lost: [...lost, ...[...reordered, ...(isSwap ? hidden : [])].map(([old]) => old)],
    gained: [...gained, ...[...reordered, ...(isSwap ? shown : [])].map(([, fresh]) => fresh)],
  };
}

/**
 * Pairs old facts with new ones of the same key, and gives those that are left over.
 * @param {Fact[]} before
 * @param {Fact[]} now
 * @param {(fact: Fact) => string} keyOf
 * @param {Map<Fact, Fact>} successors
 * @returns {Change}
 */
function pair(before, now, keyOf, successors) {
  /** @type {Map<string, Fact[]>} */
  const waiting = new Map();
  for (const fact of before.toReversed()) {
    const key = keyOf(fact);
    if (!waiting.get(key)?.push(fact)) waiting.set(key, [fact]);
  }
  const gained = now.filter((fact) => {
    const old = waiting.get(keyOf(fact))?.pop();
    if (old) successors.set(old, fact);
    return !old;
  });
  return { lost: before.filter((fact) => !successors.has(fact)), gained };
}

/**
 * The change less each lost fact and the new fact of the same form that took its place, if `isHarmless` says so.
 * @param {Change} change
 * @param {(value: string) => string} formOf
 * @param {(old: Fact, fresh: Fact) => boolean} isHarmless
 * @returns {Change}
 */
export function withoutPairs({ lost, gained }, formOf, isHarmless) {
  if (!lost.length || !gained.length) return { lost, gained };
  /** @type {Map<Fact, Fact>} */
  const successors = new Map();
  pair(lost, gained, ({ kind, value }) => `${kind} ${formOf(value)}`, successors);
  const excused = new Set([...successors].filter(([old, fresh]) => isHarmless(old, fresh)).flat());
  return { lost: lost.filter((fact) => !excused.has(fact)), gained: gained.filter((fact) => !excused.has(fact)) };
}

/**
 * The change less the clocks and countdowns that have moved by just the time that has passed.
 * @param {Change} change
 * @param {number} seconds
 */
export function withoutClocks({ lost, gained }, seconds) {
  // Words such as `3 minutes ago` only restate the attribute, which is a fact of its own.
  const isOwn = (/** @type {Fact} */ { kind, holder }) =>
    (kind !== 'text' && kind !== 'hint') || !nearest(holder, (each) => native(each).hasAttribute('datetime'));
  const change = { lost: lost.filter(isOwn), gained: gained.filter(isOwn) };
  const hasTicked = (/** @type {Fact} */ old, /** @type {Fact} */ fresh) =>
    old.kind === 'text' &&
    Math.abs(Math.abs(secondsIn(fresh.value) - secondsIn(old.value)) - seconds) <= CLOCK_SLACK_SECONDS;
  return withoutPairs(change, (value) => value.replace(DURATION, '#'), hasTicked);
}

/**
 * `NaN` for a text without a duration.
 * @param {string} text
 */
function secondsIn(text) {
  const duration = DURATION.exec(text)?.[0].toLowerCase();
  if (!duration) return NaN;
  if (duration.includes(':')) return duration.split(':').reduce((sum, part) => 60 * sum + Number(part), 0);
  const parts = [...duration.matchAll(/(\d+) ?([hms])/g)];
  return parts.reduce((sum, [, count, unit]) => sum + Number(count) * 60 ** 'smh'.indexOf(unit), 0);
}
