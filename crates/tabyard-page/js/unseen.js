// What no script can find by itself, and a browser's protocol can point out: listeners and closed shadow roots.

import { rememberClosedRoot, shadowOf, treeRoots } from './dom.js';
import { attributeNamesOf, native } from './natives.js';

const MAY_HOST = /-|^(article|aside|blockquote|body|div|footer|h[1-6]|header|main|nav|p|section|span)$/;

/** @type {WeakSet<Node>} */
const listening = new WeakSet();
/** @type {WeakSet<Node>} */
const awaitingDrops = new WeakSet();

/** @param {Element} element */
export function hasPointerListener(element, attributes = attributeNamesOf(element)) {
  return listening.has(element) || attributes.includes('onclick');
}

/** @param {Element} element */
export function hasDropListener(element) {
  return awaitingDrops.has(element) || native(element).hasAttribute('ondrop');
}

/**
 * @param {Node[]} nodes
 * @param {boolean} forDrops
 */
export function noteListeners(nodes, forDrops) {
  for (const node of nodes) {
    listening.add(node);
    if (forDrops) awaitingDrops.add(node);
  }
}

/** @param {Node[]} nodes */
export function noteClosedRoots(nodes) {
  for (const node of nodes) if (node instanceof ShadowRoot) rememberClosedRoot(node);
}

export function countClosedRoots() {
  return treeRoots().filter((root) => root instanceof ShadowRoot && root.mode === 'closed').length;
}

/** The elements that could have a shadow root that is not known yet. */
export function possibleHosts() {
  const elements = treeRoots().flatMap((root) => [...native(root).querySelectorAll('*')]);
  return elements.filter((element) => MAY_HOST.test(native(element).localName) && !shadowOf(element));
}
