// What Rust lends the script's side. It is taken off the global object before the script starts.

/**
 * @typedef {object} Natives
 * @property {string[]} domains
 * @property {(json: string) => void} post Hands a message to the call.
 * @property {(base64: string) => string} textOf
 * @property {(text: string, base: string | undefined) => string | undefined} parseUrl Gives the parts as JSON.
 * @property {(href: string, part: string, value: string) => string} changeUrl
 * @property {(query: string) => [string, string][]} parseQuery
 */

/** @type {Natives} */
export const natives = Reflect.get(globalThis, 'natives');
Reflect.deleteProperty(globalThis, 'natives');

/**
 * Text that Rust can take: half of a surrogate pair is not.
 * @param {unknown} value
 */
export function asText(value) {
  return String(value).toWellFormed();
}

/** @param {object} message */
export function post(message) {
  natives.post(JSON.stringify(message, (_, value) => (typeof value === 'string' ? value.toWellFormed() : value)));
}
