// What the adapter needs in each document's own world, put there before the page's first script. Each step has a
// typed counterpart in `src/scripts.rs`.

import { hearsKeys } from '../../tabyard-page/js/key-listeners.js';
import { announceIntents } from './announcements.js';
import { recordClosedRoots, takeClosedRoots, takePossibleHosts } from './closed-roots.js';
import { dragAt, endDrag, followDrags, interceptDrags } from './drags.js';
import { keyListenersOf, recordListeners, takeListening } from './listeners.js';
import { hideWindowFocus } from './window-focus.js';

/** @type {Record<string, (...args: any[]) => unknown>} */
const STEPS = {
  takeUnseen: (...found) => [...takeListening(), takeClosedRoots(), takePossibleHosts(found)],
  hearsKeys: () => hearsKeys(keyListenersOf),
  interceptDrags,
  dragAt,
  endDrag,
};

/**
 * @param {(message: string) => void} channel
 * @param {string} key Keeps a script of the page's from taking what the adapter has yet to hear.
 */
export function installHooks(channel, key) {
  // A popup's first page takes over the window of its empty document.
  if (Object.hasOwn(window, '__tabyard')) return;
  const tell = (/** @type {string} */ kind, detail = '') => channel(`${kind} ${detail}`);
  hideWindowFocus();
  followDrags(tell);
  announceIntents(tell);
  recordClosedRoots();
  recordListeners();
  /** @type {(given: unknown, step: string, args: unknown[]) => unknown} */
  const value = (given, step, args) => (given === key ? STEPS[step](...args) : undefined);
  Object.defineProperty(window, '__tabyard', { value });
}
