// Stands in for the system's file pickers, which no protocol can answer. Opening goes through a file input, and what a
// page saves becomes a download. It runs in the page's own world.

import { native } from './natives.js';

/** A download has read its blob by then. */
const BLOB_LIFETIME_MS = 60_000;

/** What a page uses of a `FileSystemFileHandle`. */
class PickedFile {
  kind = 'file';
  #file;

  /** @param {File} file */
  constructor(file) {
    this.name = file.name;
    this.#file = file;
  }

  async getFile() {
    return this.#file;
  }

  async queryPermission() {
    return 'granted';
  }

  async requestPermission() {
    return 'granted';
  }

  /** @param {unknown} other */
  async isSameEntry(other) {
    return other === this;
  }

  async createWritable({ keepExistingData = false } = {}) {
    return writableFor(keepExistingData ? this.#file : new Blob(), (contents) => {
      this.#file = new File([contents], this.name, { type: this.#file.type });
      const href = URL.createObjectURL(this.#file);
      Object.assign(native(document).createElement('a'), { href, download: this.name }).click();
      setTimeout(() => URL.revokeObjectURL(href), BLOB_LIFETIME_MS);
    });
  }
}

/**
 * A `FileSystemWritableFileStream` over a blob.
 * @param {Blob} contents
 * @param {(contents: Blob) => void} onClose
 */
function writableFor(contents, onClose) {
  let cursor = 0;
  const upTo = (/** @type {number} */ end) => [
    contents.slice(0, end),
    new Uint8Array(Math.max(0, end - contents.size)),
  ];
  const apply = (/** @type {any} */ chunk) => {
    const isCommand = !(chunk instanceof Blob) && typeof chunk?.type === 'string';
    const { type, data, position, size } = isCommand ? chunk : { type: 'write', data: chunk, position: null, size: 0 };
    cursor = type === 'truncate' ? Math.min(cursor, size) : (position ?? cursor);
    if (type === 'truncate') contents = new Blob(upTo(size));
    if (type !== 'write') return;
    const added = new Blob([data]);
    contents = new Blob([...upTo(cursor), added, contents.slice(cursor + added.size)]);
    cursor += added.size;
  };
  const stream = new WritableStream({ write: apply, close: () => onClose(contents) });
  const write = (/** @type {unknown} */ chunk) => {
    const writer = stream.getWriter();
    const written = writer.write(chunk);
    writer.releaseLock();
    return written;
  };
  return Object.assign(stream, {
    write,
    seek: (/** @type {number} */ position) => write({ type: 'seek', position }),
    truncate: (/** @type {number} */ size) => write({ type: 'truncate', size }),
  });
}

/** @param {{ multiple?: boolean }} [options] */
export function pickToOpen(options) {
  const input = Object.assign(native(document).createElement('input'), { type: 'file', multiple: !!options?.multiple });
  return new Promise((resolve, reject) => {
    input.onchange = () => resolve([...(input.files ?? [])].map((file) => new PickedFile(file)));
    input.oncancel = () => reject(new DOMException('The user aborted a request.', 'AbortError'));
    input.click();
  });
}

/** @param {{ suggestedName?: string, types?: { accept?: Record<string, string | string[]> }[] }} [options] */
export async function pickToSave(options) {
  const [type = '', endings = []] = Object.entries(options?.types?.[0]?.accept ?? {})[0] ?? [];
  return new PickedFile(new File([], options?.suggestedName || `download${[endings].flat()[0] ?? ''}`, { type }));
}
