// Drawn sliders and spin buttons, which only keys move.

import { nearest } from './dom.js';
import { focus } from './fields.js';
import { isMatch, native } from './natives.js';
import { Refusal } from './refusal.js';
import { nextFrame, nextTask } from './timing.js';

const STEPPED = ':is([role=slider], [role=spinbutton]):not(input, [contenteditable])';
/** Each pair's first key should raise the value. */
const ARROW_PAIRS = [
  ['ArrowUp', 'ArrowDown'],
  ['ArrowRight', 'ArrowLeft'],
];
const PAGE_PAIR = ['PageUp', 'PageDown'];
/** A longer way than this is worth a try of the larger steps. */
const MOST_ARROWS = 30;
const MOST_PRESSES_AT_ONCE = 50;
const KEY_PATIENCE_MS = 400;
const MOST_ROUNDS = 60;

/**
 * @typedef {object} Stepping
 * @property {Element} control
 * @property {number} before
 * @property {number} wanted
 * @property {Map<string[], number>} effects What one press of each pair's first key has turned out to add.
 * @property {{ pair: string[], count: number, from: number } | null} last Its count is negative for the second key.
 * @property {number} rounds
 */

/** @type {Stepping | null} */
let stepping = null;

/**
 * Says whether the element is such a control.
 * @param {Element} element
 * @param {string} text
 */
export function planSteps(element, text) {
  if (isMatch(element, 'input, textarea') || native(element).querySelector('input:not([type=hidden])')) return false;
  const inner = native(element).querySelectorAll(STEPPED);
  const control = nearest(element, (each) => isMatch(each, STEPPED)) ?? (inner.length === 1 ? inner[0] : null);
  if (!control || Number.isNaN(numberOf(control, 'now'))) return false;
  const [wanted, min, max] = [Number(text.trim() || NaN), numberOf(control, 'min'), numberOf(control, 'max')];
  if (!Number.isFinite(wanted) || wanted < min || wanted > max)
    throw new Refusal('wrongFormat', Number.isNaN(min + max) ? 'a number' : `a number from ${min} to ${max}`);
  if (native(control).getAttribute('aria-readonly') === 'true') throw new Refusal('readOnly');
  focus(control);
  stepping = { control, before: numberOf(control, 'now'), wanted, effects: new Map(), last: null, rounds: 0 };
  return true;
}

/**
 * @param {Element} control
 * @param {'now' | 'min' | 'max'} which
 */
function numberOf(control, which) {
  return parseFloat(native(control).getAttribute(`aria-value${which}`) ?? '');
}

/** The key to press next and how often, or `null` once no press brings the value nearer. */
export async function nextSteps() {
  if (!stepping) return null;
  const { control, wanted, effects, last } = stepping;
  await nextTask();
  if (last) await valueOnceMoved(control, last.from, last.from + last.count * (effects.get(last.pair) ?? NaN));
  const from = numberOf(control, 'now');
  if (last) effects.set(last.pair, (from - last.from) / last.count);
  if (stepping.rounds++ >= MOST_ROUNDS || isNear(from, wanted)) return null;

  const gap = wanted - from;
  const arrows = ARROW_PAIRS.find((pair) => effects.get(pair) !== 0);
  if (!arrows) return null;
  const pressesOf = (/** @type {string[]} */ pair) => gap / (effects.get(pair) ?? Math.abs(gap));
  const isFar = Math.abs(pressesOf(arrows)) > MOST_ARROWS && effects.get(PAGE_PAIR) !== 0;
  const pair = isFar && Math.abs(pressesOf(PAGE_PAIR)) >= 1 ? PAGE_PAIR : arrows;
  const presses = Math.min(Math.round(Math.abs(pressesOf(pair)) - 1e-9), MOST_PRESSES_AT_ONCE);
  stepping.last = { pair, count: Math.sign(pressesOf(pair)) * presses, from };
  return presses ? { key: pair[stepping.last.count > 0 ? 0 : 1], presses } : null;
}

/**
 * Resolves when the value is as expected, or has stopped changing. A page may take a moment over each key.
 * @param {Element} control
 * @param {number} from
 * @param {number} expected `NaN` for any other than it was.
 */
async function valueOnceMoved(control, from, expected) {
  for (let [seen, since] = [from, performance.now()]; performance.now() - since < KEY_PATIENCE_MS; await nextFrame()) {
    const now = numberOf(control, 'now');
    if (Number.isNaN(expected) ? now !== from : isNear(now, expected)) return;
    if (now !== seen) [seen, since] = [now, performance.now()];
  }
}

/** What the control holds if that is not what was wanted, else `null`. */
export function endSteps() {
  if (!stepping) return null;
  const [{ before, wanted }, now] = [stepping, numberOf(stepping.control, 'now')];
  stepping = null;
  if (isNear(now, wanted)) return null;
  if (now === before) throw new Refusal('rejected', String(now));
  return String(now);
}

/**
 * Steps such as 0.1 do not add up exactly.
 * @param {number} one
 * @param {number} other
 */
function isNear(one, other) {
  return Math.abs(one - other) <= 1e-9 * Math.max(1, Math.abs(other));
}
