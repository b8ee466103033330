// Handing files to a file input.

import { elementAt, nearest, parentOf } from './dom.js';
import { announceChange } from './fields.js';
import { boundsOf, centreOf } from './geometry.js';
import { controlOf } from './names.js';
import { isMatch, native } from './natives.js';
import { takeParts } from './parts.js';
import { Refusal } from './refusal.js';
import { nextTask } from './timing.js';

/** @typedef {{ name: string, type: string, parts: number }} InlineFile */

/** @type {{ input: HTMLInputElement, sizes: number[] | null } | null} */
let upload = null;
/** The input that the next files are for. @type {Node | undefined} */
let notedInput;

/**
 * Notes the file input that the element is or labels, and says whether there is one.
 * @param {Element} element
 */
export function noteFileInputOf(element) {
  const control = controlOf(element);
  notedInput = control instanceof HTMLInputElement && control.type === 'file' ? control : undefined;
  return notedInput !== undefined;
}

/** @param {Node} input */
export function noteFileInput(input) {
  notedInput = input;
}

export function notedFileInput() {
  return notedInput;
}

/**
 * Starts to watch the noted input, since a page may read and empty it in its own handler.
 * @param {number} count
 */
export function expectFiles(count) {
  const input = notedInput;
  if (!(input instanceof HTMLInputElement) || input.type !== 'file') throw new Refusal('gone');
  if (isMatch(input, ':disabled')) throw new Refusal('disabled');
  if (input.webkitdirectory) throw new Refusal('takesFolder');
  if (count > 1 && !input.multiple) throw new Refusal('oneChoiceOnly');
  const watched = (upload = { input, sizes: /** @type {number[] | null} */ (null) });
  input.addEventListener('input', () => (watched.sizes = sizesIn(input)), { capture: true, once: true });
}

/**
 * Gives the watched input files made here, for a browser that cannot read our disk.
 * @param {InlineFile[]} files
 */
export function assignFiles(files) {
  if (!upload) return;
  upload.input.files = transferOf(files).files;
  announceChange(upload.input);
}

/** @param {InlineFile[]} files */
function transferOf(files) {
  const transfer = new DataTransfer();
  files.forEach(({ name, type, parts }, file) => transfer.items.add(new File(takeParts(file, parts), name, { type })));
  return transfer;
}

/**
 * Whether the element says that it would take files that are dragged over it.
 * @param {Element} element
 */
export function takesDrops(element) {
  if (isMatch(element, 'button, a, input')) return false;
  const sample = new DataTransfer();
  sample.items.add(new File([], 'file'));
  const [, takes] = ['dragenter', 'dragover', 'dragleave'].map((type) => drag(element, type, sample));
  // An overlay that the drag has raised waits for it to leave.
  const { x, y } = centreOf(boundsOf(element));
  drag(elementAt(x, y) ?? element, 'dragleave', sample);
  return takes;
}

/**
 * @param {Element} element
 * @param {InlineFile[]} files
 */
export async function dropFiles(element, files) {
  const transfer = transferOf(files);
  const [, , isTaken] = ['dragenter', 'dragover', 'drop'].map((type) => drag(element, type, transfer));
  if (!isTaken) throw new Refusal('rejected');
  await nextTask();
}

/**
 * Says whether the event was taken below the body, where pages cancel every drop so as not to be left.
 * @param {Element} element
 * @param {string} type
 * @param {DataTransfer} dataTransfer
 */
function drag(element, type, dataTransfer) {
  const { x: clientX, y: clientY } = centreOf(boundsOf(element));
  const event = new DragEvent(type, {
    dataTransfer,
    clientX,
    clientY,
    bubbles: true,
    cancelable: true,
    composed: true,
  });
  let isTaken = null;
  const note = () => (isTaken = event.defaultPrevented);
  const outermost = nearest(element, (each) => parentOf(each) === native(document).body) ?? element;
  native(outermost).addEventListener(type, note);
  native(element).dispatchEvent(event);
  native(outermost).removeEventListener(type, note);
  return isTaken ?? event.defaultPrevented;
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
