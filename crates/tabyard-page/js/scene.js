// Whether what lies at a point is still what a person's picture showed there.

import { elementAt, nearest } from './dom.js';

/** @typedef {{ document: number, timeMs: number }} Scene */
/** @typedef {{ previousRect: DOMRectReadOnly, currentRect: DOMRectReadOnly }} ShiftSource */

const MOST_SHIFTS = 50;

/** When each node was last added, or scrolled its content. @type {WeakMap<object, number>} */
const changedAt = new WeakMap();
/** @type {{ timeMs: number, boxes: DOMRectReadOnly[] }[]} */
let shifts = [];
let isWatchingScene = false;

/** @returns {Scene} */
export function sceneNow() {
  if (!isWatchingScene) watchScene();
  return { document: performance.timeOrigin, timeMs: Date.now() };
}

function watchScene() {
  isWatchingScene = true;
  const note = (/** @type {object | null} */ node) => node && changedAt.set(node, Date.now());
  const observer = new MutationObserver((changes) => {
    for (const { addedNodes, attributeName, target } of changes) (attributeName ? [target] : addedNodes).forEach(note);
  });
  observer.observe(document, { subtree: true, childList: true, attributeFilter: ['open', 'hidden'] });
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

/** @param {{ at: { x: number, y: number }, scene: Scene }} press */
export function hasChangedAt({ at: { x, y }, scene }) {
  const isNewer = (/** @type {object} */ node) => (changedAt.get(node) ?? 0) > scene.timeMs;
  const holdsThePoint = (/** @type {DOMRectReadOnly} */ box) =>
    box.left <= x && x < box.right && box.top <= y && y < box.bottom;
  return (
    Math.abs(scene.document - performance.timeOrigin) > 0.01 ||
    isNewer(document) ||
    nearest(elementAt(x, y), isNewer) !== null ||
    shifts.some(({ timeMs, boxes }) => timeMs > scene.timeMs && boxes.some(holdsThePoint))
  );
}
