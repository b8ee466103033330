// Keeps what a part of the page says for as long as nothing in it changes, since one action asks for that many times.

import { Reading } from './facts.js';
import { native } from './natives.js';

/** After a larger batch of changes all is read anew, which then costs less than finding out what they have touched. */
const MOST_TRACED_CHANGES = 200;

/** @type {WeakMap<Node, Reading>} */
let readings = new WeakMap();
let isWatchingParts = false;
const partWatch = new MutationObserver(dropChangedReadings);

/**
 * The same list each time, until the part changes.
 * @param {Element} part
 */
export function factsOf(part) {
  dropChangedReadings(partWatch.takeRecords());
  const kept = readings.get(part);
  if (kept?.stillHolds()) return kept.facts;
  const reading = new Reading(part);
  // The observer does not see into shadow roots, nor into what has left the page.
  if (native(part).getRootNode() === document) {
    if (!isWatchingParts)
      partWatch.observe(document, { subtree: true, childList: true, characterData: true, attributes: true });
    isWatchingParts = true;
    readings.set(part, reading);
  }
  return reading.facts;
}

/** @param {MutationRecord[]} changes */
function dropChangedReadings(changes) {
  // What is taken out of the page can be changed unseen, and then be put back.
  const removesElement = (/** @type {MutationRecord} */ { removedNodes }) =>
    [...removedNodes].some((node) => node instanceof Element);
  if (changes.length > MOST_TRACED_CHANGES || changes.some(removesElement)) {
    partWatch.disconnect();
    [readings, isWatchingParts] = [new WeakMap(), false];
    return;
  }
  for (const { target } of changes)
    for (let /** @type {Node | null} */ node = target; node; node = native(node).parentNode) readings.delete(node);
}
