// A page's Web Vitals, from the entries that the browser has buffered. Nothing observes between calls.

import { describe } from './names.js';

/** @typedef {{ value: number, cause: string }} Measure */
/** @typedef {PerformanceEntry & Record<string, any>} Entry */

const MOST_LONG_TASKS = 5;
/** Layout shifts belong to one burst while they are less than a second apart, for five seconds at most. */
const [SHIFT_GAP_MS, SHIFT_BURST_MS] = [1000, 5000];
/** INP leaves out the slowest input of so many. */
const INPUTS_FOR_AN_OUTLIER = 50;

/**
 * @param {string} type
 * @returns {Entry[]}
 */
function buffered(type) {
  if (!PerformanceObserver.supportedEntryTypes.includes(type)) return [];
  const observer = new PerformanceObserver(() => {});
  observer.observe({ type, buffered: true });
  const entries = observer.takeRecords();
  observer.disconnect();
  return entries;
}

/** @param {Node | null | undefined} node */
function nameOfNode(node) {
  const element = node instanceof Text ? node.parentElement : node;
  return element instanceof Element ? describe(element) : 'an element that has gone';
}

/** @returns {Measure | null} */
function largestPaint() {
  const paint = buffered('largest-contentful-paint').at(-1);
  if (!paint) return null;
  const file = /^https?:/.test(paint.url) ? ` ${paint.url.slice(0, 2000)}` : '';
  return { value: paint.startTime, cause: nameOfNode(paint.element) + file };
}

/** @returns {Measure | null} */
function largestBurstOfShifts() {
  /** @type {Entry[][]} */
  const bursts = [];
  for (const shift of buffered('layout-shift').filter((each) => !each.hadRecentInput)) {
    const burst = bursts.at(-1);
    const goesOn =
      burst &&
      shift.startTime - burst[burst.length - 1].startTime < SHIFT_GAP_MS &&
      shift.startTime - burst[0].startTime < SHIFT_BURST_MS;
    if (goesOn) burst.push(shift);
    else bursts.push([shift]);
  }
  const measures = bursts.map((burst) => {
    const [largest] = burst.toSorted((a, b) => b.value - a.value);
    return { value: burst.reduce((sum, shift) => sum + shift.value, 0), cause: nameOfNode(largest.sources[0]?.node) };
  });
  return measures.sort((a, b) => b.value - a.value)[0] ?? null;
}

/**
 * @param {number} interactions
 * @returns {Measure | null}
 */
function slowestInput(interactions) {
  const events = [...buffered('event').filter((event) => event.interactionId), ...buffered('first-input')];
  /** Each input's slowest event. @type {Map<number, Entry>} */
  const inputs = new Map();
  for (const event of events.sort((a, b) => b.duration - a.duration)) {
    if (!inputs.has(event.interactionId)) inputs.set(event.interactionId, event);
  }
  const event = [...inputs.values()][Math.min(inputs.size - 1, Math.floor(interactions / INPUTS_FOR_AN_OUTLIER))];
  if (!event) return null;
  const kind = event.name.startsWith('key') ? 'a key' : 'a click';
  return { value: event.duration, cause: `${kind} on ${nameOfNode(event.target)}` };
}

/**
 * A task does not name its script, but the frame that it has held up does.
 * @param {Entry} task
 * @param {Entry[]} scripts The longest comes first.
 * @returns {Measure}
 */
function blameTask(task, scripts) {
  const overlaps = (/** @type {Entry} */ script) =>
    script.startTime < task.startTime + task.duration && script.startTime + script.duration > task.startTime + 1;
  const script = scripts.find(overlaps);
  const words = script ? [script.sourceFunctionName, script.sourceURL, script.invoker] : [];
  const cause = [...new Set(words.filter(Boolean))].map((word) => word.slice(0, 2000)).join(' ');
  return { value: task.duration, cause: cause || 'no script of its own: layout, or another frame' };
}

export function vitals() {
  const longestFirst = (/** @type {Entry[]} */ entries) => entries.sort((a, b) => b.duration - a.duration);
  const tasks = longestFirst(buffered('longtask'));
  const scripts = longestFirst(buffered('long-animation-frame').flatMap((frame) => frame.scripts));
  const interactions = Number(Reflect.get(performance, 'interactionCount') ?? 0);
  return {
    firstByte: buffered('navigation')[0]?.responseStart,
    firstPaint: performance.getEntriesByName('first-contentful-paint', 'paint')[0]?.startTime,
    lcp: largestPaint(),
    lacksShiftsAndTasks: !PerformanceObserver.supportedEntryTypes.includes('layout-shift'),
    cls: largestBurstOfShifts(),
    inp: slowestInput(interactions),
    interactions,
    longTaskCount: tasks.length,
    longTasks: tasks.slice(0, MOST_LONG_TASKS).map((task) => blameTask(task, scripts)),
  };
}
