// What a site has stored in the browser, as JSON text that another browser can be given.

import { databaseNames, replaceDatabase, restoreDatabase, saveDatabase } from './databases.js';
import { pack, unpack } from './packing.js';

/** @import { Packed, Room } from './packing.js' */

/**
 * @typedef {object} Store
 * @property {() => Promise<string[]>} names
 * @property {(name: string, room: Room) => Promise<unknown>} save Throws if it does not fit, or cannot be read.
 * @property {(name: string, saved: any) => Promise<void>} restore
 */
/** A file's bytes, or a folder's entries by name. @typedef {{ file: Packed } | { entries: [string, SavedEntry][] }} SavedEntry */
/** @typedef {{ url: string, asked: [string, string][], response: ResponseInit, body: Packed }} CachedResponse */

/** Those that come first get their room first. @type {Record<string, Store>} */
const STORES = {
  database: { names: databaseNames, save: saveDatabase, restore: restoreDatabase },
  file: {
    names: async () => [...(await entriesIn(await navigator.storage.getDirectory())).keys()],
    save: async (name, room) => saveEntry((await entriesIn(await navigator.storage.getDirectory())).get(name), room),
    restore: async (name, saved) => restoreEntry(await navigator.storage.getDirectory(), name, saved),
  },
  cache: { names: () => caches.keys(), save: saveCache, restore: restoreCache },
};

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
 * Each database, cache and entry of the private file system is kept whole or not at all.
 * @param {{ mostBytes: number, withCaches: boolean }} options
 */
export async function saveStorage({ mostBytes, withCaches }) {
  const local = saveArea('localStorage');
  const parts = [];
  let left = mostBytes;
  for (const [kind, { names, save }] of Object.entries(STORES)) {
    if (kind === 'cache' && !withCaches) continue;
    // A page that is not served securely has only databases.
    for (const name of await Promise.resolve()
      .then(names)
      .catch(() => [])) {
      const room = { left };
      const saved = await save(name, room).then(JSON.stringify, () => null);
      if (saved) left = room.left;
      parts.push({ kind, name, saved });
    }
  }
  return { origin: self.origin ?? location.origin, local, parts };
}

/** @param {{ kind: string, name: string, saved: string }} part */
export async function restorePart({ kind, name, saved }) {
  const { names, restore } = STORES[kind];
  if (!(await names()).includes(name)) await restore(name, JSON.parse(saved));
}

/**
 * Puts these in place of any keys and databases of the same names. Gives how many of the databases it could not.
 * @param {{ local: string | null, databases: [string, string][], isInUse: boolean }} site
 */
export async function replaceStorage({ local, databases, isInUse }) {
  for (const [key, value] of JSON.parse(local ?? '[]')) localStorage.setItem(key, value);
  let failures = 0;
  for (const [name, saved] of databases) {
    if (!(await replaceDatabase(name, JSON.parse(saved), isInUse).catch(() => false))) failures++;
  }
  return failures;
}

/** @param {FileSystemDirectoryHandle} folder */
async function entriesIn(folder) {
  /** @type {Map<string, FileSystemHandle>} */
  const entries = new Map();
  for await (const [name, entry] of /** @type {any} */ (folder)) entries.set(name, entry);
  return entries;
}

/**
 * @param {FileSystemHandle | undefined} entry
 * @param {Room} room
 * @returns {Promise<SavedEntry>}
 */
async function saveEntry(entry, room) {
  if (entry instanceof FileSystemFileHandle) return { file: await pack(await entry.getFile(), room) };
  /** @type {[string, SavedEntry][]} */
  const entries = [];
  for (const [name, inner] of await entriesIn(/** @type {FileSystemDirectoryHandle} */ (entry)))
    entries.push([name, await saveEntry(inner, room)]);
  return { entries };
}

/**
 * @param {FileSystemDirectoryHandle} folder
 * @param {string} name
 * @param {SavedEntry} saved
 */
async function restoreEntry(folder, name, saved) {
  if ('file' in saved) {
    const writer = await (await folder.getFileHandle(name, { create: true })).createWritable();
    await writer.write(/** @type {File} */ (unpack(saved.file)));
    return writer.close();
  }
  const made = await folder.getDirectoryHandle(name, { create: true });
  for (const [inner, entry] of saved.entries) await restoreEntry(made, inner, entry);
}

/**
 * @param {string} name
 * @param {Room} room
 */
async function saveCache(name, room) {
  const cache = await caches.open(name);
  /** @type {CachedResponse[]} */
  const saved = [];
  for (const request of await cache.keys()) {
    const answer = await cache.match(request);
    // Another site's response cannot be read.
    if (!answer?.status) throw new TypeError('opaque');
    const response = { status: answer.status, statusText: answer.statusText, headers: [...answer.headers] };
    saved.push({
      url: request.url,
      asked: [...request.headers],
      response,
      body: await pack(await answer.blob(), room),
    });
  }
  return saved;
}

/**
 * @param {string} name
 * @param {CachedResponse[]} saved
 */
async function restoreCache(name, saved) {
  const cache = await caches.open(name);
  for (const { url, asked, response, body } of saved) {
    const blob = /** @type {Blob} */ (unpack(body));
    await cache.put(new Request(url, { headers: asked }), new Response(blob.size ? blob : null, response));
  }
}
