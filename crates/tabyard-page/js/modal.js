// What lies over the page, and what that keeps out of reach.

import { childrenOf, elementAt, encloses, isWholePage, nearest, parentOf, shadowOf, UNRENDERED } from './dom.js';
import { isMatch, native } from './natives.js';

const CORNERS = [0.02, 0.98];
const GRID = [0.02, 0.25, 0.5, 0.75, 0.98];
const DIALOGS = 'dialog, [role=dialog], [role=alertdialog], [aria-modal]';
const CONTROLS_OR_FRAMES = 'a[href], button, input, select, textarea, iframe, [role=button]';
const SPEAKING_DESCENDANTS = 8;
const MOST_PROBED = 30;

/** @typedef {{ layer: Element, covered: Set<Node> }} Modal */

/**
 * The topmost layer that takes the clicks all over the window and has something to show, with the parts of the page
 * under it. A role proves nothing, since pages also call banners modal that block nothing.
 * @returns {Modal | null}
 */
export function openModal() {
  const hitsOn = (/** @type {number[]} */ steps) =>
    steps.flatMap((x) => steps.map((y) => elementAt(x * innerWidth, y * innerHeight)));
  const layer = hitsOn(CORNERS)
    .map((hit) => nearest(hit, fillsTheWindow))
    .find(Boolean);
  if (!layer) return null;

  const hits = hitsOn(GRID);
  const isOnTop = (/** @type {Element} */ part) =>
    hits.some((hit) => encloses(part, hit)) || pointsOf(part).some(({ x, y }) => encloses(part, elementAt(x, y)));
  const [above, covered] = [[layer], /** @type {Set<Node>} */ (new Set())];
  for (let inner = layer, outer; (outer = parentOf(inner)); inner = outer) {
    for (const sibling of childrenOf(outer)) {
      // A menu or toast that the dialog opened lies beside it in the tree and above it on the screen.
      if (sibling instanceof Element && sibling !== inner && isOnTop(sibling)) above.push(sibling);
      else if (sibling !== inner) covered.add(sibling);
    }
  }
  const beneath = [...covered].filter((node) => node instanceof Element && hasContent(node)).slice(0, MOST_PROBED);
  const isDeclared = above.some((part) => isMatch(part, DIALOGS) || native(part).querySelector(DIALOGS));
  const hidesSomething = beneath.some((part) => isBeneath(/** @type {Element} */ (part), isDeclared));
  return (hidesSomething || isNativeModal(layer)) && above.some(hasContent) ? { layer, covered } : null;
}

/**
 * @param {Modal | null} modal
 * @param {Element} element
 */
export function isBehind(modal, element) {
  return modal !== null && nearest(element, (each) => modal.covered.has(each)) !== null;
}

/** @param {Element} element */
function isNativeModal(element) {
  return element instanceof HTMLDialogElement && isMatch(element, ':modal');
}

/** @param {Element} element */
export function fillsTheWindow(element) {
  if (isNativeModal(element)) return true;
  const { position } = getComputedStyle(element);
  if (isWholePage(element) || (position !== 'fixed' && position !== 'absolute')) return false;
  const { width, height } = native(element).getBoundingClientRect();
  // One that scrolls away with the page must be as long as that.
  const needed = position === 'fixed' ? innerHeight : native(native(document).documentElement).scrollHeight;
  return width >= 0.9 * innerWidth && height >= 0.9 * needed;
}

/** @param {Element} part */
function hasContent(part) {
  if (UNRENDERED.has(native(part).localName)) return false;
  const holdsControl = isMatch(part, CONTROLS_OR_FRAMES) || native(part).querySelector(CONTROLS_OR_FRAMES) !== null;
  return holdsControl || shadowOf(part) !== null || /\S/.test(native(part).textContent);
}

/**
 * Whether the part is drawn under the layer. A page may also switch off what its dialog covers, which no point then hits.
 * @param {Element} part
 * @param {boolean} isDeclared
 */
function isBeneath(part, isDeclared) {
  const root = /** @type {Document | ShadowRoot} */ (native(part).getRootNode());
  const isHit = (/** @type {{ x: number, y: number }} */ { x, y }) =>
    native(root)
      .elementsFromPoint(x, y)
      .some((hit) => encloses(part, hit));
  return pointsOf(part).some((point) => isDeclared || isMatch(part, '[inert]') || isHit(point));
}

/**
 * The middles of what shows of a part. A portal's wrapper often has no box, so its first descendants speak for it.
 * @param {Element} part
 */
function pointsOf(part) {
  const walker = native(document).createTreeWalker(shadowOf(part) ?? part, NodeFilter.SHOW_ELEMENT);
  const elements = [part];
  while (elements.length <= SPEAKING_DESCENDANTS && walker.nextNode())
    elements.push(/** @type {Element} */ (walker.currentNode));
  return elements.flatMap((element) => {
    const box = native(element).getBoundingClientRect();
    const [left, top] = [Math.max(box.left, 0), Math.max(box.top, 0)];
    const [right, bottom] = [Math.min(box.right, innerWidth), Math.min(box.bottom, innerHeight)];
    return right - left > 1 && bottom - top > 1 ? [{ x: (left + right) / 2, y: (top + bottom) / 2 }] : [];
  });
}
