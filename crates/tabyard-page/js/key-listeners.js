// Whether a page would miss the keys if text came to its focused field in one edit. It runs in the page's own world, with
// the console's `getEventListeners` or a function like it.

import { native } from './natives.js';

/** @param {(target: EventTarget) => Record<string, { listener: Function }[] | undefined>} listenersOf */
export function hearsKeys(listenersOf) {
  const field = native(document).activeElement;
  // It may be the host of a shadow root.
  if (!field || !native(field).matches('input, textarea, :read-write')) return true;
  /** @type {EventTarget[]} */
  const targets = [window];
  for (let /** @type {Node | null} */ node = field; node; node = native(node).parentNode) targets.push(node);
  return targets.some((target) => {
    const { keydown = [], keypress = [], keyup = [] } = listenersOf(target);
    // That one is the watch's.
    return [...keydown, ...keypress, ...keyup].some(({ listener }) => listener.name !== 'noteInputOfAction');
  });
}
