// What a site has stored in the browser, as JSON text that another browser can be given.

/** @typedef {{ name: string, keyPath: string | string[], unique: boolean, multiEntry: boolean }} SavedIndex */
/**
 * @typedef {object} SavedStore
 * @property {string} name
 * @property {string | string[] | null} keyPath
 * @property {boolean} autoIncrement
 * @property {SavedIndex[]} indexes
 * @property {[Packed, Packed][]} records
 */
/** @typedef {{ name: string, version: number, stores: SavedStore[] }} SavedDatabase */
/** A kind and what makes a value of it. @typedef {[string, any]} Packed */

/** What a record counts for beside its contents, which bounds how many are read. */
const RECORD_BYTES = 256;

/** @param {'localStorage' | 'sessionStorage'} area */
export function saveArea(area) {
  try {
    const storage = window[area];
    const keys = Array.from({ length: storage.length }, (_, at) => storage.key(at) ?? '');
    return keys.length ? JSON.stringify(keys.map((key) => [key, storage.getItem(key)])) : null;
  } catch {
    // An error page or a sandboxed one has no storage.
    return null;
  }
}

/**
 * What a profile has kept by itself is at least as new, so it stays.
 * @param {{ area: 'localStorage' | 'sessionStorage', saved: string }} options
 */
export function restoreArea({ area, saved }) {
  for (const [key, value] of JSON.parse(saved))
    if (window[area].getItem(key) === null) window[area].setItem(key, value);
}

/**
 * @template T
 * @param {IDBRequest<T>} request
 * @returns {Promise<T>}
 */
function resultOf(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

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
 * @param {{ left: number }} room
 * @returns {Promise<Packed>}
 */
async function pack(value, room) {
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
function unpack([kind, value]) {
  return Object.hasOwn(UNPACKERS, kind) ? UNPACKERS[kind](value) : value;
}

/**
 * @param {IDBDatabase} database
 * @param {string} name
 * @param {{ left: number }} room
 * @returns {Promise<SavedStore>}
 */
async function saveStore(database, name, room) {
  const store = database.transaction(name).objectStore(name);
  const indexes = [...store.indexNames].map((index) => {
    const { keyPath, unique, multiEntry } = store.index(index);
    return { name: index, keyPath, unique, multiEntry };
  });
  // A store with more records would not fit.
  const most = Math.max(1, Math.ceil(room.left / RECORD_BYTES));
  const [keys, values] = await Promise.all([
    resultOf(store.getAllKeys(null, most)),
    resultOf(store.getAll(null, most)),
  ]);
  /** @type {SavedStore['records']} */
  const records = [];
  for (const [at, key] of keys.entries()) {
    room.left -= RECORD_BYTES;
    records.push([await pack(key, room), await pack(values[at], room)]);
  }
  return { name, keyPath: store.keyPath, autoIncrement: store.autoIncrement, indexes, records };
}

/**
 * A database is kept whole or not at all.
 * @param {number} mostBytes
 */
export async function saveStorage(mostBytes) {
  /** @type {SavedDatabase[]} */
  const saved = [];
  const local = saveArea('localStorage');
  const listed = await (globalThis.indexedDB?.databases?.().catch(() => []) ?? []);
  let left = mostBytes;
  for (const { name = '' } of listed) {
    const room = { left };
    /** @type {IDBDatabase | undefined} */
    let database;
    try {
      const opening = indexedDB.open(name);
      // The page may delete or upgrade a database meanwhile, and must find it as it would without us.
      opening.onupgradeneeded = () => opening.transaction?.abort();
      database = await resultOf(opening);
      database.onversionchange = () => database?.close();
      const stores = [];
      for (const store of database.objectStoreNames) stores.push(await saveStore(database, store, room));
      saved.push({ name, version: database.version, stores });
      left = room.left;
    } catch {
      // The count below tells of it.
    } finally {
      database?.close();
    }
  }
  const databases = saved.length ? JSON.stringify(saved) : null;
  const isWhole = saved.length === listed.length && !(await hasFiles());
  return { origin: self.origin ?? location.origin, local, databases, isWhole };
}

/** Whether the origin's private file system holds anything. That is not kept. */
async function hasFiles() {
  const folder = /** @type {any} */ (await navigator.storage?.getDirectory?.().catch(() => null));
  return folder ? !(await folder.keys().next()).done : false;
}

/** @param {string} saved */
export async function restoreDatabases(saved) {
  const present = (await indexedDB.databases()).map(({ name }) => name);
  for (const { name, version, stores } of /** @type {SavedDatabase[]} */ (JSON.parse(saved))) {
    if (present.includes(name)) continue;
    const opening = indexedDB.open(name, version);
    opening.onupgradeneeded = () => stores.forEach((store) => restoreStore(opening.result, store));
    (await resultOf(opening)).close();
  }
}

/**
 * @param {IDBDatabase} database
 * @param {SavedStore} saved
 */
function restoreStore(database, { name, keyPath, autoIncrement, indexes, records }) {
  const store = database.createObjectStore(name, { keyPath, autoIncrement });
  for (const index of indexes) store.createIndex(index.name, index.keyPath, index);
  for (const [key, value] of records)
    store.put(unpack(value), keyPath === null ? /** @type {IDBValidKey} */ (unpack(key)) : undefined);
}
