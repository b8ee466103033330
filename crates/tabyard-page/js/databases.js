// An origin's IndexedDB databases, to be made again in another browser.

import { pack, unpack } from './packing.js';

/** @import { Packed, Room } from './packing.js' */

/** @typedef {{ name: string, keyPath: string | string[], unique: boolean, multiEntry: boolean }} SavedIndex */
/**
 * @typedef {object} SavedStore
 * @property {string} name
 * @property {string | string[] | null} keyPath
 * @property {boolean} autoIncrement
 * @property {SavedIndex[]} indexes
 * @property {[Packed, Packed][]} records
 */
/** @typedef {{ version: number, stores: SavedStore[] }} SavedDatabase */

/** What a record counts for beside its contents, which bounds how many are read. */
const RECORD_BYTES = 256;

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

export async function databaseNames() {
  return (await indexedDB.databases()).map(({ name = '' }) => name);
}

/**
 * @param {string} name
 * @param {Room} room
 * @returns {Promise<SavedDatabase>}
 */
export async function saveDatabase(name, room) {
  const opening = indexedDB.open(name);
  // The page may delete or upgrade a database meanwhile, and must find it as it would without us.
  opening.onupgradeneeded = () => opening.transaction?.abort();
  const database = await resultOf(opening);
  database.onversionchange = () => database.close();
  try {
    const stores = [];
    for (const store of database.objectStoreNames) stores.push(await saveStore(database, store, room));
    return { version: database.version, stores };
  } finally {
    database.close();
  }
}

/**
 * @param {IDBDatabase} database
 * @param {string} name
 * @param {Room} room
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
 * @param {string} name
 * @param {SavedDatabase} saved
 */
export async function restoreDatabase(name, { version, stores }) {
  const opening = indexedDB.open(name, version);
  opening.onupgradeneeded = () => stores.forEach((store) => restoreStore(opening.result, store));
  (await resultOf(opening)).close();
}

/**
 * @param {IDBDatabase} database
 * @param {SavedStore} saved
 */
function restoreStore(database, saved) {
  const store = database.createObjectStore(saved.name, { keyPath: saved.keyPath, autoIncrement: saved.autoIncrement });
  for (const index of saved.indexes) store.createIndex(index.name, index.keyPath, index);
  putRecords(store, saved);
}

/**
 * @param {IDBObjectStore} store
 * @param {SavedStore} saved
 */
function putRecords(store, { keyPath, records }) {
  for (const [key, value] of records)
    store.put(unpack(value), keyPath === null ? /** @type {IDBValidKey} */ (unpack(key)) : undefined);
}

/**
 * Puts a saved database in place of the one of its name. Says whether it could.
 * @param {string} name
 * @param {SavedDatabase} saved
 * @param {boolean} isInUse Whether a page may have it open. Deleting it would then wait, and strike later.
 */
export async function replaceDatabase(name, saved, isInUse) {
  if ((await databaseNames()).includes(name)) {
    if (isInUse) return replaceRecords(name, saved);
    await resultOf(indexedDB.deleteDatabase(name));
  }
  await restoreDatabase(name, saved);
  return true;
}

/**
 * @param {string} name
 * @param {SavedDatabase} saved
 */
async function replaceRecords(name, { version, stores }) {
  const database = await resultOf(indexedDB.open(name));
  try {
    if (database.version !== version) return false;
    if (!stores.length) return true;
    const transaction = database.transaction(
      stores.map((store) => store.name),
      'readwrite',
    );
    try {
      for (const saved of stores) {
        transaction.objectStore(saved.name).clear();
        putRecords(transaction.objectStore(saved.name), saved);
      }
    } catch {
      transaction.abort();
    }
    return await new Promise((resolve) => {
      transaction.oncomplete = () => resolve(true);
      transaction.onabort = () => resolve(false);
    });
  } finally {
    database.close();
  }
}
