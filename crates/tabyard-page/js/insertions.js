// When elements have come into the page.

import { nearest } from './dom.js';
import { native } from './natives.js';

/** @type {WeakMap<Node, number>} */
const insertedAt = new WeakMap();
/** Putting one of these in again only moves it. @type {WeakSet<Node>} */
const onceRemoved = new WeakSet();
/** @type {WeakSet<Node>} */
const watchedRoots = new WeakSet();
let elementMoves = 0;

const insertionWatch = new MutationObserver((changes) => {
  const now = performance.now();
  for (const { addedNodes, removedNodes } of changes) {
    for (const node of removedNodes) if (node instanceof Element && ++elementMoves) onceRemoved.add(node);
    for (const node of addedNodes)
      if (node instanceof Element && ++elementMoves && !onceRemoved.has(node)) insertedAt.set(node, now);
  }
});

/** @param {Element} element */
export function watchInsertionsAround(element) {
  for (let root = native(element).getRootNode(); !watchedRoots.has(root); root = native(root.host).getRootNode()) {
    watchedRoots.add(root);
    insertionWatch.observe(root, { subtree: true, childList: true });
    if (!(root instanceof ShadowRoot)) return;
  }
}

/** How many elements have come or gone so far. */
export function countOfMoves() {
  return elementMoves;
}

/**
 * @param {Element} element
 * @param {number} time
 */
export function wasInsertedSince(element, time) {
  return nearest(element, (each) => (insertedAt.get(each) ?? -1) >= time) !== null;
}
