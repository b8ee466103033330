// Watches where real pointer events land, and keeps from the page a press that goes astray or meets another record.

import { checkedState } from './checked.js';
import { mayPress, mayRelease } from './actions.js';
import { freePoint, reaches } from './aim.js';
import { descend, elementAt, IS_FIREFOX, nearest } from './dom.js';
import { controlOf } from './names.js';
import { isMatch, native } from './natives.js';
import { notePasswordsAround } from './sensitive.js';
import { nextTask } from './timing.js';
import { takeStoppedSubmit, watchValidation } from './validation.js';

/** @import { Point } from './geometry.js' */

const WATCHED = [
  'pointermove',
  'pointerdown',
  'mousedown',
  'pointerup',
  'mouseup',
  'click',
  'auxclick',
  'contextmenu',
  'dragstart',
  'drop',
];
/** A watch that was never ended must not swallow a person's clicks. */
const WATCH_LIFETIME_MS = 10_000;

/**
 * @typedef {object} Gesture
 * @property {Element | null} target `null` in a document that the press should only pass through.
 * @property {'unseen' | 'hovered' | 'pressed' | 'following' | 'released' | 'missed' | 'slipped' | 'unobservable'} stage
 * @property {boolean | null} wasChecked
 * @property {number} expiry
 * @property {Event | null} dragStart
 * @property {boolean} dropped
 */

/** @type {Gesture | null} */
let gesture = null;

/** @param {Element | null} target */
export function watchGesture(target) {
  // Events over an embedded document go to that document, and a player's controls keep theirs.
  const observable = !target || !isMatch(target, 'iframe, frame, object, embed, audio[controls], video[controls]');
  const expiry = performance.now() + WATCH_LIFETIME_MS;
  gesture = {
    target,
    stage: observable ? 'unseen' : 'unobservable',
    wasChecked: checkedAround(target),
    expiry,
    dragStart: null,
    dropped: false,
  };
  for (const type of WATCHED) addEventListener(type, observe, true);
  if (!target) return;
  notePasswordsAround(target);
  watchValidation(target);
}

/** @param {Event} event */
function observe(event) {
  // Firefox cannot finish a drag, so there a script makes the drop.
  const counts = event.isTrusted || (IS_FIREFOX && event.type === 'drop');
  if (!gesture || !counts || !(event instanceof MouseEvent) || performance.now() > gesture.expiry) return;
  const { target, stage } = gesture;
  const lands = () => {
    const [outermost] = event.composedPath();
    const hit = descend(outermost instanceof Element ? outermost : null, (root) =>
      root.elementFromPoint?.(event.clientX, event.clientY),
    );
    return target !== null && reaches(target, hit);
  };
  if (event.type === 'dragstart') gesture.dragStart = event;
  else if (event.type === 'drop') gesture.dropped = true;
  else if (event.type === 'pointermove') gesture.stage = stage === 'unseen' && lands() ? 'hovered' : stage;
  else if (event.type === 'pointerdown' && (stage === 'unseen' || stage === 'hovered'))
    gesture.stage = lands() && mayPress() ? 'pressed' : 'missed';
  else if (event.type === 'pointerup' && stage === 'following')
    gesture.stage = !lands() ? 'slipped' : mayRelease() ? 'released' : 'missed';

  if (event.type !== 'pointermove' && (gesture.stage === 'missed' || gesture.stage === 'slipped')) {
    event.preventDefault();
    event.stopImmediatePropagation();
  }
}

/**
 * Whether the box that the element is, labels or lies in is checked.
 * @param {Element | null} element
 */
export function checkedAround(element) {
  const control = nearest(element, (each) => checkedState(controlOf(each)) !== null);
  const checked = control && native(control).isConnected ? checkedState(controlOf(control)) : null;
  return typeof checked === 'boolean' ? checked : null;
}

export function gestureState() {
  return {
    stage: gesture?.stage ?? 'unseen',
    checked: checkedAround(gesture?.target ?? null),
    wasChecked: gesture?.wasChecked ?? null,
    dragging: gesture?.dragStart?.defaultPrevented === false,
    dropped: gesture?.dropped ?? false,
  };
}

/**
 * How far the element has moved from under a button that is still down. A press often shifts the
 * layout, as when the field that it leaves shows an error, and the release must follow.
 * @param {Point} pressedAt
 * @param {(target: Element) => Point | null} pointOf
 * @returns {Point}
 */
export function followPress(pressedAt, pointOf = freePoint) {
  const target = gesture?.stage === 'pressed' && native(gesture.target)?.isConnected ? gesture.target : null;
  const point = target && (reaches(target, elementAt(pressedAt.x, pressedAt.y)) ? pressedAt : pointOf(target));
  // Without a point, the page has answered the press by removing or covering the element.
  if (!gesture || !point) return { x: 0, y: 0 };
  gesture.stage = 'following';
  return { x: point.x - pressedAt.x, y: point.y - pressedAt.y };
}

export async function endGesture() {
  const ending = gesture;
  if (ending?.target) await nextTask();
  const state = { ...gestureState(), stoppedSubmit: takeStoppedSubmit() };
  if (gesture === ending) gesture = null;
  return state;
}
