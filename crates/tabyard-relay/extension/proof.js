// Each side shows that it has the token without sending it, so that a program which has only taken
// the port gets neither the token nor the browser. `handshake.rs` is the other half.

/** @returns {string} */
export function nonce() {
  return toBase64(crypto.getRandomValues(new Uint8Array(32)));
}

/**
 * @param {string} token
 * @param {(string | number)[]} claim
 * @returns {Promise<string>}
 */
export async function prove(token, claim) {
  return toBase64(new Uint8Array(await crypto.subtle.sign('HMAC', await keyOf(token), encode(claim.join(' ')))));
}

/**
 * @param {string} token
 * @param {(string | number)[]} claim
 * @param {string} proof
 * @returns {Promise<boolean>}
 */
export async function holds(token, claim, proof) {
  const bytes = Uint8Array.from(atob(proof), (character) => character.charCodeAt(0));
  return crypto.subtle.verify('HMAC', await keyOf(token), bytes, encode(claim.join(' ')));
}

/**
 * @param {string} token
 * @returns {Promise<CryptoKey>}
 */
function keyOf(token) {
  return crypto.subtle.importKey('raw', encode(token), { name: 'HMAC', hash: 'SHA-256' }, false, ['sign', 'verify']);
}

/** @param {string} text */
function encode(text) {
  return new TextEncoder().encode(text);
}

/**
 * @param {Uint8Array} bytes
 * @returns {string}
 */
function toBase64(bytes) {
  return btoa(String.fromCharCode(...bytes));
}
