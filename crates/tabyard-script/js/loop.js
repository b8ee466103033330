// The event loop: timers, and requests that wait for their answer. Rust asks how long to wait, then gives a turn.

import { post } from './natives.js';

const MOST_REQUESTS = 1000;

/** @typedef {{ code: number | string, message: string, data: unknown }} Failure */
/** @typedef {{ value: any, failure?: undefined } | { failure: Failure }} Answer */
/** @typedef {{ id: number, due: number, interval: number | null, run: () => void }} Timer */

/** @type {Map<number, (answer: Answer) => void>} */
const requests = new Map();
/**
 * The next to run is last.
 * @type {Timer[]}
 */
const queue = [];
/** @type {Set<number>} */
const liveTimers = new Set();
let lastId = 0;

/**
 * @param {object} request
 * @returns {Promise<Answer>}
 */
export function ask(request) {
  requireRoom(requests);
  const id = ++lastId;
  post({ kind: 'ask', id, request });
  return new Promise((resolve) => requests.set(id, resolve));
}

/** @param {{ size: number }} calls */
export function requireRoom(calls) {
  if (calls.size >= MOST_REQUESTS) throw new RangeError(`${MOST_REQUESTS} calls are under way. Await some first.`);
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
  return next ? Math.max(next.due - performance.now(), 0) : requests.size ? Infinity : null;
}

/** @param {string | undefined} delivery A request's answer. Without one, a timer is due. */
export function takeTurn(delivery) {
  if (delivery) {
    const { id, answer } = JSON.parse(delivery);
    requests.get(id)?.(answer);
    return void requests.delete(id);
  }
  const timer = nextTimer();
  if (!timer || timer.due > performance.now()) return;
  queue.pop();
  if (timer.interval === null) liveTimers.delete(timer.id);
  else enqueue({ ...timer, due: performance.now() + timer.interval });
  timer.run();
}
