// Handing files to a file input.

import { announceChange } from './fields.js';
import { controlOf } from './names.js';
import { takeParts } from './parts.js';
import { Refusal } from './refusal.js';
import { nextTask } from './timing.js';

/** @type {{ input: HTMLInputElement, sizes: number[] | null } | null} */
let upload = null;

/**
 * The file input that the element is or labels.
 * @param {Element} element
 */
export function fileInputOf(element) {
  const control = controlOf(element);
  return control instanceof HTMLInputElement && control.type === 'file' ? control : null;
}

/**
 * Starts to watch an input, since a page may read and empty it in its own handler.
 * @param {Node} input
 * @param {number} count
 */
export function expectFiles(input, count) {
  if (!(input instanceof HTMLInputElement) || input.type !== 'file') throw new Refusal('gone');
  if (input.matches(':disabled')) throw new Refusal('disabled');
  if (input.webkitdirectory) throw new Refusal('takesFolder');
  if (count > 1 && !input.multiple) throw new Refusal('oneChoiceOnly');
  const watched = (upload = { input, sizes: /** @type {number[] | null} */ (null) });
  input.addEventListener('input', () => (watched.sizes = sizesIn(input)), { capture: true, once: true });
}

/**
 * Gives the watched input files made here, for a browser that cannot read our disk.
 * @param {{ name: string, type: string, parts: number }[]} files
 */
export function assignFiles(files) {
  if (!upload) return;
  const transfer = new DataTransfer();
  files.forEach(({ name, type, parts }, file) => transfer.items.add(new File(takeParts(file, parts), name, { type })));
  upload.input.files = transfer.files;
  announceChange(upload.input);
}

/** The sizes of the files that the watched input was given. */
export async function receivedSizes() {
  await nextTask();
  return upload ? (upload.sizes ?? sizesIn(upload.input)) : [];
}

/** @param {HTMLInputElement} input */
function sizesIn(input) {
  return [...(input.files ?? [])].map((file) => file.size);
}
