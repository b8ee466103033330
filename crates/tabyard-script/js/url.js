// `URL` and `URLSearchParams`, over Rust's parser.

import { asText, natives } from './natives.js';

const SETTABLE = ['protocol', 'username', 'password', 'host', 'hostname', 'port', 'pathname', 'search', 'hash'];

/** @typedef {{ read: () => [string, string][], write: (pairs: [string, string][]) => void }} Store */
/** @typedef {Iterable<[string, string]> | Record<string, string>} Pairs */

/**
 * Where each list keeps its pairs. A URL's list keeps them in that URL.
 * @type {WeakMap<object, Store>}
 */
const stores = new WeakMap();

/**
 * @param {Pairs} given
 * @returns {[string, string][]}
 */
export function pairsOf(given) {
  const pairs = Symbol.iterator in given ? [...given] : Object.entries(given);
  return pairs.map(([name, value]) => [asText(name), asText(value)]);
}

/** @param {string} query */
const parseQuery = (query) => natives.parseQuery(asText(query).replace(/^\?/, ''));

/** @param {[string, string][]} pairs */
function writeQuery(pairs) {
  const escape = (/** @type {string} */ text) =>
    encodeURIComponent(text)
      .replace(/[!'()~]/g, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`)
      .replaceAll('%20', '+');
  return pairs.map((pair) => pair.map(escape).join('=')).join('&');
}

export class URLSearchParams {
  /** @param {string | Pairs} given */
  constructor(given = '') {
    let pairs = typeof given === 'string' ? parseQuery(given) : pairsOf(given);
    stores.set(this, { read: () => pairs, write: (changed) => (pairs = changed) });
  }

  get #pairs() {
    return stores.get(this)?.read() ?? [];
  }

  set #pairs(pairs) {
    stores.get(this)?.write(pairs);
  }

  get size() {
    return this.#pairs.length;
  }

  /** @param {string} name */
  getAll(name) {
    return this.#pairs.filter(([key]) => key === asText(name)).map(([, value]) => value);
  }

  /** @param {string} name */
  get(name) {
    return this.getAll(name)[0] ?? null;
  }

  /** @param {string} name */
  has(name) {
    return this.get(name) !== null;
  }

  /**
   * @param {string} name
   * @param {string} value
   */
  append(name, value) {
    const pairs = this.#pairs;
    pairs.push([asText(name), asText(value)]);
    this.#pairs = pairs;
  }

  /**
   * @param {string} name
   * @param {string} value
   */
  set(name, value) {
    const first = this.#pairs.findIndex(([key]) => key === asText(name));
    this.delete(name);
    this.#pairs = this.#pairs.toSpliced(first < 0 ? this.size : first, 0, [asText(name), asText(value)]);
  }

  /** @param {string} name */
  delete(name) {
    this.#pairs = this.#pairs.filter(([key]) => key !== asText(name));
  }

  sort() {
    this.#pairs = this.#pairs.toSorted(([one], [other]) => Number(one > other) - Number(one < other));
  }

  /** @param {(value: string, name: string) => void} visit */
  forEach(visit) {
    this.#pairs.forEach(([name, value]) => visit(value, name));
  }

  keys() {
    return this.#pairs.map(([name]) => name).values();
  }

  values() {
    return this.#pairs.map(([, value]) => value).values();
  }

  entries() {
    return pairsOf(this.#pairs).values();
  }

  [Symbol.iterator]() {
    return this.entries();
  }

  toString() {
    return writeQuery(this.#pairs);
  }
}

export class URL {
  /** @type {Record<string, string>} */
  #parts = {};
  #query = new URLSearchParams();

  /**
   * @param {unknown} text
   * @param {unknown} [base]
   */
  constructor(text, base) {
    this.#parse(text, base);
    stores.set(this.#query, {
      read: () => parseQuery(this.#parts.search),
      write: (pairs) => this.#change('search', writeQuery(pairs)),
    });
  }

  /**
   * @param {unknown} text
   * @param {unknown} [base]
   */
  static canParse(text, base) {
    return Boolean(natives.parseUrl(asText(text), base === undefined ? base : asText(base)));
  }

  /**
   * @param {unknown} text
   * @param {unknown} [base]
   */
  #parse(text, base) {
    const parts = natives.parseUrl(asText(text), base === undefined ? base : asText(base));
    if (!parts) throw new TypeError(`Invalid URL: ${asText(text).slice(0, 200)}`);
    this.#parts = JSON.parse(parts);
  }

  /**
   * @param {string} part
   * @param {unknown} value
   */
  #change(part, value) {
    this.#parse(natives.changeUrl(this.href, part, asText(value)));
  }

  get href() {
    return this.#parts.href;
  }

  set href(text) {
    this.#parse(text);
  }

  get origin() {
    return this.#parts.origin;
  }

  get searchParams() {
    return this.#query;
  }

  toString() {
    return this.href;
  }

  toJSON() {
    return this.href;
  }

  static {
    for (const part of SETTABLE) {
      Object.defineProperty(this.prototype, part, {
        /** @this {URL} */
        get() {
          return this.#parts[part];
        },
        /** @this {URL} */
        set(value) {
          this.#change(part, value);
        },
      });
    }
  }
}
