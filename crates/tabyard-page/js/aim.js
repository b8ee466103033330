// Finding a point at which the pointer reaches an element.

import { elementAt, encloses, isAShape, isShown, nearest, parentOf, IS_FIREFOX } from './dom.js';
import { boundsOf, boxesInView, bringIntoView, centreOf, frameTransform } from './geometry.js';
import { isBehind, openModal } from './modal.js';
import { controlOf, describe, labelsOf } from './names.js';
import { isMatch, native } from './natives.js';
import { Refusal } from './refusal.js';
import { isControl, isDisabled, roleOf } from './roles.js';
import { nextFrame } from './timing.js';

/** @import { Point } from './geometry.js' */

/** Where in a box to try, best first. */
const SPOTS = [0.5, 0.25, 0.75, 0.08, 0.92];
/** How far from its left edge the browser's audio player has its play button. */
const PLAY_BUTTON_X = 26;
/** A sticky header or footer covers an element at some of these and not at others. */
const ALIGNMENTS = /** @type {const} */ (['center', 'end', 'start']);
/** A page whose inline styles changed this recently may be animating by script. */
const RESTYLE_WINDOW_MS = 50;

let lastRestyle = performance.now();
new MutationObserver(() => (lastRestyle = performance.now())).observe(document, {
  subtree: true,
  attributeFilter: ['style'],
});

/**
 * Scrolls as needed and gives a point of the element that nothing covers. A still page costs no frames.
 * @param {Element} element
 * @param {{ mustBeEnabled: boolean, alignment: number | null }} options An alignment scrolls even if nothing here is in the way.
 */
export async function aim(element, { mustBeEnabled, alignment }) {
  const surface = surfacesOf(element).sort((a, b) => boundsOf(b).width - boundsOf(a).width)[0];
  if (!surface) throw new Refusal('hidden');
  if (alignment !== null) bringIntoView(surface, ALIGNMENTS[alignment % ALIGNMENTS.length]);
  let scrolled = alignment !== null;
  let point = freePoint(element);
  for (const block of ALIGNMENTS) {
    if (point) break;
    bringIntoView(surface, block);
    scrolled = true;
    point = freePoint(element);
  }
  if (point && (scrolled || mayBeMoving(surface))) {
    await requireStill(surface);
    point = freePoint(element);
  }
  if (mustBeEnabled) requireEnabled(element);
  if (!point && isForScreenReaders(surface)) throw new Refusal('forScreenReaders');
  if (!point) throw obstacleAt(boxesInView(surface).map(centreOf)[0], surface);
  return point;
}

/**
 * An application that draws on a canvas makes its controls only once such a button has been activated.
 * @param {Element} element
 */
function isForScreenReaders(element) {
  const { width, height } = boundsOf(element);
  return width <= 1 && height <= 1 && roleOf(element) === 'button' && !isBehind(openModal(), element);
}

/** @param {Element} element */
export function requireEnabled(element) {
  if (isDisabled(controlOf(element))) throw new Refusal('disabled');
}

/**
 * Carries a point of a frame's viewport into this document, unless something here covers it.
 * @param {Element} frame
 * @param {Point} inner
 */
export function aimThrough(frame, inner) {
  const { x, y } = new DOMMatrix(frameTransform(frame)).transformPoint(inner);
  if (elementAt(x, y) !== frame) throw obstacleAt({ x, y }, frame);
  return { x, y };
}

/**
 * Whether an event on `hit` counts as one on the element.
 * @param {Element} element
 * @param {Element | null} hit
 */
export function reaches(element, hit) {
  if (encloses(element, hit) || surfacesOf(element).some((surface) => encloses(surface, hit))) return true;
  // A caption may leave its events to the control around it, or to the field that it labels.
  const around = nearest(element, (each) => isControl(each) || each instanceof HTMLLabelElement);
  return (
    around !== null && hit !== null && (hit === controlOf(around) || (encloses(around, hit) && encloses(hit, element)))
  );
}

/**
 * A point that reaches the element and, if there is one, no other control inside it.
 * @param {Element} element
 * @returns {Point | null}
 */
export function freePoint(element) {
  let onInnerControl = null;
  for (const surface of surfacesOf(element)) {
    for (const box of boxesInView(surface).slice(0, 10)) {
      for (const point of spotsIn(box, surface)) {
        const hit = elementAt(point.x, point.y);
        if (!reaches(element, hit)) continue;
        const control = nearest(hit, (each) => each === surface || isControl(each));
        if (!control || control === controlOf(element) || encloses(control, surface)) return point;
        // Through a label, a link inside it would take the click in place of the field.
        if (surface === element) onInnerControl ??= point;
      }
    }
  }
  return onInnerControl;
}

/**
 * @param {DOMRect} box
 * @param {Element} surface
 * @returns {Point[]}
 */
function spotsIn(box, surface) {
  // Firefox sends an event to a whole pixel, which may be another element's than the point's.
  const place = IS_FIREFOX ? Math.floor : Number;
  const spots = SPOTS.flatMap((y) =>
    SPOTS.map((x) => ({ x: place(box.x + x * box.width), y: place(box.y + y * box.height) })),
  );
  if (isAShape(surface)) return [...spots, ...SPOTS.map((share) => pointAlong(surface, share))];
  // The middle of an audio player is its timeline.
  return surface instanceof HTMLAudioElement ? [{ x: box.x + PLAY_BUTTON_X, y: spots[0].y }, ...spots] : spots;
}

/**
 * A curve may pass through none of the usual spots of its box.
 * @param {SVGGeometryElement} shape
 * @param {number} share
 */
function pointAlong(shape, share) {
  const { x, y } = shape
    .getPointAtLength(share * shape.getTotalLength())
    .matrixTransform(shape.getScreenCTM() ?? undefined);
  return { x, y };
}

/**
 * What a person would point at: the element, or a label drawn in its place.
 * @param {Element} element
 */
export function surfacesOf(element) {
  const labels = isMatch(element, 'input, select, textarea') ? labelsOf(element) : [];
  return [element, ...labels].filter(isShown);
}

/** @param {Element} element */
function mayBeMoving(element) {
  const animated = (/** @type {Element} */ each) =>
    native(each)
      .getAnimations()
      .some((animation) => animation.playState === 'running');
  return performance.now() - lastRestyle < RESTYLE_WINDOW_MS || nearest(element, animated) !== null;
}

/**
 * A button that only pulses or drifts can be hit, so a small fraction of its size is allowed.
 * @param {Element} element
 */
async function requireStill(element) {
  const box = boundsOf(element);
  const start = centreOf(box);
  const slack = Math.min(box.width / 8, box.height / 8, 4);
  for (let frames = 0; frames < 2; frames++) {
    await nextFrame();
    const now = centreOf(boundsOf(element));
    if (Math.hypot(now.x - start.x, now.y - start.y) > slack) throw new Refusal('moving');
  }
}

/**
 * @param {Point | undefined} point
 * @param {Element} target
 */
function obstacleAt(point, target) {
  const hit = point && elementAt(point.x, point.y);
  if (!hit) return new Refusal('outOfView');
  const modal = native(document).querySelector('dialog:modal');
  if (modal && !encloses(modal, target)) return new Refusal('covered', describe(modal));
  if (encloses(hit, target)) return new Refusal('unreachable');
  // The whole banner says more than the one word of it that lies on top.
  const cover = nearest(
    hit,
    (each) => encloses(parentOf(each) ?? each, target) || getComputedStyle(each).position === 'fixed',
  );
  return new Refusal('covered', describe(cover ?? hit));
}
