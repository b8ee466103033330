// What an open modal keeps out of reach.

import { childrenOf, collapse, elementAt, encloses, isShown, isWholePage, parentOf } from './dom.js';
import { isMatch, native } from './natives.js';

const GRID = [0.02, 0.25, 0.5, 0.75, 0.98];

/**
 * The parts of the page under the topmost of these dialogs, if that is modal.
 * @param {Element[]} dialogs
 * @returns {{ covered: Set<Node>, modal: Element | null }}
 */
export function coveredBy(dialogs) {
  const hits = GRID.flatMap((x) => GRID.map((y) => elementAt(x * innerWidth, y * innerHeight)));
  const onTop = (/** @type {Element} */ element) => {
    const box = native(element).getBoundingClientRect();
    return [elementAt(box.x + box.width / 2, box.y + box.height / 2), ...hits].some((hit) => encloses(element, hit));
  };
  const modal = dialogs.findLast(
    (dialog) => isShown(dialog) && onTop(dialog) && (isMatch(dialog, ':modal') || hasBackdrop(dialog, hits)),
  );

  /** @type {Set<Node>} */
  const covered = new Set();
  for (let inner = modal ?? null, outer; inner && (outer = parentOf(inner)); inner = outer) {
    for (const sibling of childrenOf(outer)) {
      // A menu or toast that the dialog opened lies beside it in the tree and above it on the screen.
      const reachable = sibling instanceof Element && [sibling, ...firstDescendants(sibling)].some(onTop);
      if (sibling !== inner && !reachable) covered.add(sibling);
    }
  }
  return { covered, modal: modal ?? null };
}

/**
 * Whether one layer, the dialog's own or an empty one, takes the clicks all around it. Pages also
 * call banners that block nothing modal, so `aria-modal` alone proves nothing.
 * @param {Element} dialog
 * @param {(Element | null)[]} hits
 */
function hasBackdrop(dialog, hits) {
  const isLayer = (/** @type {Element} */ hit) =>
    native(hit).clientWidth >= 0.9 * innerWidth &&
    native(hit).clientHeight >= 0.9 * innerHeight &&
    !isWholePage(hit) &&
    collapse(native(hit).textContent).length <=
      (encloses(hit, dialog) ? collapse(native(dialog).textContent).length : 0);
  // A list that fills the window is the page itself.
  if (isMatch(dialog, '[role=listbox], [role=menu]'))
    return hits.filter((hit) => hit && !encloses(dialog, hit) && isLayer(hit)).length >= 0.5 * hits.length;
  return hits.filter((hit) => hit && (encloses(dialog, hit) || isLayer(hit))).length >= 0.8 * hits.length;
}

/**
 * A portal's wrapper often has no box, so its first few descendants speak for it.
 * @param {Element} element
 */
function firstDescendants(element) {
  const walker = native(document).createTreeWalker(element, NodeFilter.SHOW_ELEMENT);
  const found = [];
  while (found.length < 4 && walker.nextNode()) found.push(/** @type {Element} */ (walker.currentNode));
  return found;
}
