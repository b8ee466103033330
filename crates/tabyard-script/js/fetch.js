// `fetch`. Rust makes the request, and the body arrives whole.

import { ask } from './loop.js';
import { asText, natives } from './natives.js';
import { pairsOf, URL, URLSearchParams } from './url.js';

/** @import { Pairs } from './url.js' */

export class Headers {
  /** @type {Map<string, string>} */
  #values = new Map();

  /** @param {Pairs} given */
  constructor(given = []) {
    for (const [name, value] of pairsOf(given)) this.append(name, value);
  }

  /** @param {string} name */
  get(name) {
    return this.#values.get(name.toLowerCase()) ?? null;
  }

  /** @param {string} name */
  has(name) {
    return this.get(name) !== null;
  }

  /**
   * @param {string} name
   * @param {string} value
   */
  set(name, value) {
    this.#values.set(name.toLowerCase(), asText(value));
  }

  /**
   * @param {string} name
   * @param {string} value
   */
  append(name, value) {
    this.set(name, this.has(name) ? `${this.get(name)}, ${value}` : value);
  }

  entries() {
    return this.#values.entries();
  }

  [Symbol.iterator]() {
    return this.entries();
  }

  toJSON() {
    return Object.fromEntries(this.#values);
  }
}

/**
 * @param {unknown} address
 * @param {{ method?: string, headers?: Pairs, body?: unknown, redirect?: string }} options
 */
export async function fetch(address, { method = 'GET', headers: given, body, redirect = 'follow' } = {}) {
  if (redirect !== 'follow') throw new TypeError('Redirects are always followed here. Leave out `redirect`.');
  const failure = new TypeError();
  const headers = new Headers(given);
  const request = { kind: 'fetch', url: new URL(address), method: method.toUpperCase(), ...encode(body, headers) };
  const answer = await ask({ ...request, headers: [...headers] });
  if (answer.failure) throw Object.assign(failure, { message: answer.failure.message, code: answer.failure.code });

  const { url, status, statusText, body: base64 } = answer.value;
  const bytes = async () => Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0));
  const text = async () => natives.textOf(base64).replace(/^\ufeff/, '');
  return {
    url,
    status,
    statusText,
    ok: status >= 200 && status < 300,
    headers: new Headers(answer.value.headers),
    bytes,
    text,
    arrayBuffer: async () => (await bytes()).buffer,
    json: async () => JSON.parse(await text()),
  };
}

/**
 * @param {unknown} body
 * @param {Headers} headers Gets the body's type, unless it has one.
 */
function encode(body, headers) {
  if (body === undefined || body === null) return {};
  if (body instanceof ArrayBuffer || ArrayBuffer.isView(body)) {
    const bytes =
      body instanceof ArrayBuffer
        ? new Uint8Array(body)
        : new Uint8Array(body.buffer, body.byteOffset, body.byteLength);
    return { bytes: btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join('')) };
  }
  const type = body instanceof URLSearchParams ? 'application/x-www-form-urlencoded' : 'text/plain';
  if (!headers.has('content-type')) headers.set('content-type', `${type};charset=UTF-8`);
  return { text: asText(body) };
}
