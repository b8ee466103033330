// What happens in the page between two readings: which elements change, and which messages come up.

import { collapse, isShown, shorten } from './dom.js';
import { noteRewrites } from './clocks.js';
import { closestMatch, native } from './natives.js';

const MESSAGES = `[role=alert], [role=status], [aria-live=polite], [aria-live=assertive], output,
  [class*=toast i], [class*=snack i], [class*=notif i], [class*=flash i]`;
/** What only says that the page is at work. */
const PROGRESS = /^\p{L}+ing\b.{0,40}(…|\.\.\.)$|^(loading|please wait)\b.{0,40}$/iu;
const TROUBLE = /\b(fail|error|wrong|warning|missing|not|no\b|some|unable)/i;
const LONGEST_MESSAGE = 300;
const MOST_MESSAGES = 5;
const MOST_TOUCHED = 200;
/** Of a larger batch of changes only the last are searched for messages. */
const MOST_SEARCHED = 20;

/**
 * @typedef {object} Mutations
 * @property {number} batches
 * @property {boolean} hasNewElements
 * @property {Set<Element>} touched Those that are new, or whose text or state has changed.
 * @property {Map<string, HTMLElement>} messages Each with the element that has shown it.
 */

let mutations = noMutations();
/** @type {WeakSet<Node>} */
const observedRoots = new WeakSet();
const mutationWatch = new MutationObserver(noteMutations);

/** @returns {Mutations} */
function noMutations() {
  return { batches: 0, hasNewElements: false, touched: new Set(), messages: new Map() };
}

/** @param {Node} root */
export function watchMutationsIn(root) {
  if (observedRoots.has(root)) return;
  observedRoots.add(root);
  mutationWatch.observe(root, { subtree: true, childList: true, characterData: true, attributes: true });
}

export function mutationsSoFar() {
  return mutations;
}

export function takeMutations() {
  const taken = mutations;
  mutations = noMutations();
  return taken;
}

/** @param {MutationRecord[]} changes */
function noteMutations(changes) {
  mutations.batches++;
  /** @type {Map<Element, boolean>} */
  const searched = new Map();
  /** @type {Set<Element>} */
  const rewritten = new Set();
  for (const { target, addedNodes, attributeName } of changes) {
    const added = [...addedNodes].filter((node) => node instanceof Element);
    const changed = target instanceof Element ? target : native(target).parentElement;
    mutations.hasNewElements ||= added.length > 0;
    if (changed && attributeName === null) rewritten.add(changed);
    for (const element of added.length ? added : changed ? [changed] : []) {
      const isRestyled = attributeName === 'class' || attributeName === 'style';
      if (!isRestyled && mutations.touched.size < MOST_TOUCHED) mutations.touched.add(element);
      searched.set(element, added.length > 0 || searched.get(element) === true);
    }
  }
  noteRewrites(rewritten);
  for (const [element, isNew] of [...searched].slice(-MOST_SEARCHED)) noteMessageAt(element, isNew);
}

/**
 * @param {Element} element
 * @param {boolean} isNew
 */
function noteMessageAt(element, isNew) {
  if (!native(element).isConnected) return;
  const marked = closestMatch(element, MESSAGES) ?? (isNew ? native(element).querySelector(MESSAGES) : null);
  const box = marked ?? (isNew && isFloatingNote(element) ? element : null);
  if (!(box instanceof HTMLElement) || native(box).textContent.length > 4 * LONGEST_MESSAGE) return;
  // What is for screen readers alone has a box of one pixel.
  if (!isShown(box) || native(box).offsetHeight <= 1) return;
  const text = shorten(collapse(native(box).innerText), LONGEST_MESSAGE);
  if (!text || (PROGRESS.test(text) && !TROUBLE.test(text))) return;
  mutations.messages.set(text, box);
  if (mutations.messages.size > MOST_MESSAGES) mutations.messages.delete([...mutations.messages.keys()][0]);
}

/** @param {Element} element */
function isFloatingNote(element) {
  const parent = native(element).parentElement;
  if (!parent || native(element).querySelector('input, select, textarea, [role=option], [role=menuitem]')) return false;
  const isFixed = (/** @type {Element} */ each) => getComputedStyle(each).position === 'fixed';
  return [element, parent].some((each) => isFixed(each) && native(each).clientHeight < innerHeight / 3);
}
