// Values that a browser can store, as JSON.

/** A kind and what makes a value of it. @typedef {[string, any]} Packed */
/** How many more bytes may be packed. @typedef {{ left: number }} Room */

/** @param {ArrayBuffer} buffer */
function packBytes(buffer) {
  return btoa(Array.from(new Uint8Array(buffer), (byte) => String.fromCharCode(byte)).join(''));
}

/** @param {string} text */
function unpackBytes(text) {
  return Uint8Array.from(atob(text), (character) => character.charCodeAt(0)).buffer;
}

/**
 * Throws for a value that cannot leave the browser, such as a key that is not extractable.
 * @param {any} value
 * @param {Room} room
 * @returns {Promise<Packed>}
 */
export async function pack(value, room) {
  room.left -=
    16 +
    (typeof value === 'string' ? value.length : Number(value?.byteLength ?? (value instanceof Blob && value.size)));
  if (room.left < 0) throw new RangeError('too large');
  const packAll = async (/** @type {Iterable<unknown>} */ items) => {
    const packed = [];
    for (const item of items) packed.push(await pack(item, room));
    return packed;
  };
  const kind =
    value === null
      ? 'null'
      : typeof value === 'object'
        ? Object.prototype.toString.call(value).slice(8, -1)
        : typeof value;
  if (['null', 'undefined', 'string', 'boolean'].includes(kind)) return [kind, value];
  if (kind === 'number' || kind === 'bigint') return [kind, String(value)];
  if (kind === 'Date') return [kind, value.getTime()];
  if (kind === 'Array' || kind === 'Set' || kind === 'Map') return [kind, await packAll(value)];
  if (kind === 'Object') return [kind, await packAll(Object.entries(value))];
  if (kind === 'ArrayBuffer') return [kind, packBytes(value)];
  if (kind === 'Blob' || kind === 'File') return [kind, [packBytes(await value.arrayBuffer()), value.type, value.name]];
  if (!ArrayBuffer.isView(value)) throw new TypeError(kind);
  const bytes = new Uint8Array(value.buffer, value.byteOffset, value.byteLength).slice().buffer;
  return ['view', [kind, packBytes(bytes)]];
}

/** @type {Record<string, (packed: any) => unknown>} */
const UNPACKERS = {
  undefined: () => undefined,
  number: Number,
  bigint: BigInt,
  Date: (time) => new Date(time),
  Array: (items) => items.map(unpack),
  Set: (items) => new Set(items.map(unpack)),
  Map: (entries) => new Map(entries.map(unpack)),
  Object: (entries) => Object.fromEntries(entries.map(unpack)),
  ArrayBuffer: unpackBytes,
  Blob: ([bytes, type]) => new Blob([unpackBytes(bytes)], { type }),
  File: ([bytes, type, name]) => new File([unpackBytes(bytes)], name, { type }),
  view: ([kind, bytes]) => new (Reflect.get(globalThis, kind))(unpackBytes(bytes)),
};

/** @param {Packed} packed */
export function unpack([kind, value]) {
  return Object.hasOwn(UNPACKERS, kind) ? UNPACKERS[kind](value) : value;
}
