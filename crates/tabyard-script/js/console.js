// Values as text, and the console that prints them.

import { post } from './natives.js';

/** A reply keeps no more than this. */
const LONGEST_LINE = 5_000_001;

/**
 * @param {unknown} value
 * @returns {string}
 */
export function show(value) {
  if (value instanceof Error) {
    const frames = (value.stack ?? '').split('\n').filter((frame) => frame && !/tabyard:|\(native\)/.test(frame));
    return [String(value), ...frames].join('\n');
  }
  if (typeof value !== 'object' || value === null) return String(value);
  /** @type {unknown[]} */
  const holders = [];
  /** @type {(this: unknown, key: string, part: unknown) => unknown} */
  function plain(_, part) {
    holders.length = holders.lastIndexOf(this) + 1;
    if (holders.includes(part)) return '[circular]';
    if (typeof part === 'bigint' || part instanceof Error || part instanceof RegExp) return String(part);
    if (part instanceof Promise) return '[a promise: await it]';
    const shown = part instanceof Map || part instanceof Set ? [...part] : part;
    if (typeof part === 'object') holders.push(part, shown);
    return shown;
  }
  return JSON.stringify(value, plain) ?? 'undefined';
}

/** @param {string} text */
export function print(text) {
  post({ kind: 'print', text: `${text.slice(0, LONGEST_LINE)}\n` });
}

/** @param {string[]} mark */
const printer =
  (...mark) =>
  (/** @type {unknown[]} */ ...values) =>
    print([...mark, ...values.map(show)].join(' '));

export const console = {
  log: printer(),
  info: printer(),
  debug: printer(),
  dir: printer(),
  table: printer(),
  warn: printer('[warn]'),
  error: printer('[error]'),
};
