// Whether what lies at a point is still what a person's picture showed there.

import { elementAt, isFrame, nearest } from './dom.js';
import { idOf } from './handles.js';
import { isMatch, native } from './natives.js';
import { watchPickers } from './pickers.js';

/** @typedef {{ document: number, timeMs: number }} Scene */
/** @typedef {{ previousRect: DOMRectReadOnly, currentRect: DOMRectReadOnly }} ShiftSource */

const MOST_SHIFTS = 50;

/** When each node was last added, restyled, or scrolled its content. @type {WeakMap<object, number>} */
const changedAt = new WeakMap();
/** @type {{ timeMs: number, boxes: DOMRectReadOnly[] }[]} */
let shifts = [];
let watchedSince = 0;
/** When the class of the root or the body last changed, as many a page shows its modals. */
let pageRestyledAt = 0;

/** @returns {Scene} */
export function sceneNow() {
  if (!watchedSince) watchScene();
  return { document: performance.timeOrigin, timeMs: Date.now() };
}

function watchScene() {
  watchedSince = Date.now();
  const note = (/** @type {object | null} */ node) => node && changedAt.set(node, Date.now());
  const observer = new MutationObserver((changes) => {
    for (const { addedNodes, attributeName, target } of changes) {
      if (!attributeName) addedNodes.forEach(note);
      else if (attributeName === 'open' || attributeName === 'hidden') note(target);
      else if (target === native(document).body || target === native(document).documentElement) {
        pageRestyledAt = Date.now();
      }
      // What is under the pointer already is restyled for that, and was in the picture.
      else if (target instanceof Element && !isMatch(target, ':hover')) note(target);
    }
  });
  observer.observe(document, { subtree: true, childList: true, attributeFilter: ['open', 'hidden', 'class', 'style'] });
  watchPickers();
  addEventListener('scroll', ({ target }) => note(target), { capture: true, passive: true });
  addEventListener('resize', () => note(document));
  new PerformanceObserver((list) => {
    for (const entry of list.getEntries()) {
      const { sources } = /** @type {PerformanceEntry & { sources: ShiftSource[] }} */ (entry);
      const boxes = sources.flatMap((source) => [source.previousRect, source.currentRect]);
      shifts = [...shifts.slice(-MOST_SHIFTS), { timeMs: Date.now() - (performance.now() - entry.startTime), boxes }];
    }
  }).observe({ type: 'layout-shift' });
}

/**
 * Also gives the frame that lies at the point, which must be asked in turn.
 * @param {{ at: { x: number, y: number }, scene: Scene }} press
 */
export function changeAt({ at: { x, y }, scene }) {
  const isNewer = (/** @type {object} */ node) => (changedAt.get(node) ?? 0) > scene.timeMs;
  const holdsThePoint = (/** @type {DOMRectReadOnly} */ box) =>
    box.left <= x && x < box.right && box.top <= y && y < box.bottom;
  const isFixed = (/** @type {Element} */ element) => getComputedStyle(element).position === 'fixed';
  const hit = elementAt(x, y);
  const isAnotherDocument =
    window === window.top
      ? Math.abs(scene.document - performance.timeOrigin) > 0.01
      : !watchedSince || watchedSince > scene.timeMs;
  const hasChanged =
    isAnotherDocument ||
    isNewer(document) ||
    nearest(hit, isNewer) !== null ||
    (pageRestyledAt > scene.timeMs && nearest(hit, isFixed) !== null) ||
    shifts.some(({ timeMs, boxes }) => timeMs > scene.timeMs && boxes.some(holdsThePoint));
  return { hasChanged, frame: hit && isFrame(hit) ? idOf(hit) : null };
}
