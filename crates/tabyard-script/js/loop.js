// The event loop: timers, and errands that wait for their answer. Rust asks how long to wait, then gives a turn.

import { post } from './natives.js';

const MOST_ERRANDS = 1000;

/** @typedef {{ code: number | string, message: string, data: unknown }} Failure */
/** @typedef {{ value: any, failure?: undefined } | { failure: Failure }} Answer */
/** @typedef {{ id: number, due: number, interval: number | null, run: () => void }} Timer */

/** @type {Map<number, (answer: Answer) => void>} */
const errands = new Map();
/**
 * The next to run is last.
 * @type {Timer[]}
 */
const queue = [];
/** @type {Set<number>} */
const liveTimers = new Set();
let lastId = 0;

/**
 * @param {object} errand
 * @returns {Promise<Answer>}
 */
export function ask(errand) {
  requireRoom(errands);
  const id = ++lastId;
  post({ kind: 'ask', id, errand });
  return new Promise((resolve) => errands.set(id, resolve));
}

/** @param {{ size: number }} calls */
export function requireRoom(calls) {
  if (calls.size >= MOST_ERRANDS) throw new RangeError(`${MOST_ERRANDS} calls are under way. Await some first.`);
}

/** @param {boolean} repeats */
function starter(repeats) {
  /** @type {(callback: (...values: unknown[]) => void, delay?: number, ...values: unknown[]) => number} */
  return (callback, delay = 0, ...values) => {
    if (typeof callback !== 'function') throw new TypeError('A timer takes a function.');
    const wait = Math.max(Number(delay) || 0, 0);
    liveTimers.add(++lastId);
    enqueue({
      id: lastId,
      due: performance.now() + wait,
      interval: repeats ? wait : null,
      run: () => callback(...values),
    });
    return lastId;
  };
}

export const setTimeout = starter(false);
export const setInterval = starter(true);

/** @param {number} id */
export function clearTimer(id) {
  liveTimers.delete(id);
}

/** @param {Timer} timer */
function enqueue(timer) {
  let [low, high] = [0, queue.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (queue[middle].due > timer.due) low = middle + 1;
    else high = middle;
  }
  queue.splice(low, 0, timer);
}

function nextTimer() {
  while (queue.length && !liveTimers.has(queue[queue.length - 1].id)) queue.pop();
  return queue.at(-1);
}

/** The milliseconds until there is something to do without an answer, or `null` if nothing can happen any more. */
export function patience() {
  const next = nextTimer();
  return next ? Math.max(next.due - performance.now(), 0) : errands.size ? Infinity : null;
}

/** @param {string | undefined} delivery An errand's answer. Without one, a timer is due. */
export function takeTurn(delivery) {
  if (delivery) {
    const { id, answer } = JSON.parse(delivery);
    errands.get(id)?.(answer);
    return void errands.delete(id);
  }
  const timer = nextTimer();
  if (!timer || timer.due > performance.now()) return;
  queue.pop();
  if (timer.interval === null) liveTimers.delete(timer.id);
  else enqueue({ ...timer, due: performance.now() + timer.interval });
  timer.run();
}
