// Files in parts, to and from a browser whose disk is not ours.

import { native } from './natives.js';

/** @type {Blob[][]} */
const partsByFile = [];

/** @param {{ file: number, index: number, base64: string }} part */
export function addPart({ file, index, base64 }) {
  const binary = atob(base64);
  (partsByFile[file] ??= [])[index] = new Blob([new Uint8Array(binary.length).map((_, at) => binary.charCodeAt(at))]);
}

/**
 * Any further parts are those of an upload that was given up.
 * @param {number} file
 * @param {number} count
 */
export function takeParts(file, count) {
  return (partsByFile[file] ?? []).splice(0).slice(0, count);
}

export function newFileInput() {
  return Object.assign(native(document).createElementNS('http://www.w3.org/1999/xhtml', 'input'), { type: 'file' });
}

/**
 * @param {Node} input
 * @param {{ start: number, length: number }} range
 * @returns {Promise<string>} Base64.
 */
export function readPart(input, range) {
  return partOf(/** @type {HTMLInputElement} */ (input).files?.[0] ?? new Blob(), range);
}

/**
 * @param {Blob} file
 * @param {{ start: number, length: number }} range
 * @returns {Promise<string>} Base64.
 */
export function partOf(file, { start, length }) {
  return new Promise((resolve) => {
    const reader = new FileReader();
    reader.onloadend = () => resolve(String(reader.result).split(',')[1] ?? '');
    reader.readAsDataURL(file.slice(start, start + length));
  });
}
