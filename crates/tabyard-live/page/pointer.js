// Turns the person's mouse and fingers into the page's mouse. Without control, fingers only zoom and move the picture.

import { send } from './connection.js';
import { focusKeys, hasControl, modifiersOf } from './keyboard.js';
import { canvas, inPage, moveZoom, stage } from './picture.js';

/** @import { Point } from './picture.js' */

const BUTTONS = ['left', 'middle', 'right'];
/** The same, by their bits in `buttons`. */
const HELD_BUTTONS = new Map([
  [1, 'left'],
  [2, 'right'],
  [4, 'middle'],
]);
/** The pixels to one unit of each `deltaMode`. */
const WHEEL_UNITS = [1, 16, 600];
/** A finger that stays within so many pixels taps. */
const TAP_RADIUS = 8;
/** A finger that rests this long before it moves drags, as a slider needs. */
const HOLD_MS = 450;

let isPressed = false;
/** Where each finger is. @type {Map<number, Point>} */
const fingers = new Map();
/** @type {{ kind: 'tap' | 'swipe' | 'drag' | 'pinch', start: Point, time: number } | null} */
let gesture = null;

/**
 * @param {string} kind
 * @param {Point} point On the screen.
 * @param {object} details
 */
function sendMouse(kind, point, details = {}) {
  if (hasControl())
    send({ type: 'mouse', kind, at: inPage(point), count: 1, modifiers: [], delta: { x: 0, y: 0 }, ...details });
}

/**
 * @param {string} kind
 * @param {MouseEvent} event
 * @param {object} details
 */
function passMouse(kind, event, details) {
  if (hasControl()) event.preventDefault();
  sendMouse(kind, event, { count: Math.min(Math.max(event.detail, 1), 3), modifiers: modifiersOf(event), ...details });
}

export function passMouseAndFingers() {
  canvas.onmousedown = (event) => {
    isPressed = hasControl();
    focusKeys();
    passMouse('down', event, { button: BUTTONS[event.button] });
  };
  // A drag may leave the picture.
  addEventListener('mousemove', (event) => {
    if (isPressed || event.target === canvas) passMouse('move', event, { button: HELD_BUTTONS.get(event.buttons) });
  });
  addEventListener('mouseup', (event) => {
    if (isPressed) passMouse('up', event, { button: BUTTONS[event.button] });
    isPressed &&= event.buttons !== 0;
  });
  canvas.oncontextmenu = () => !hasControl();
  canvas.addEventListener('wheel', onWheel, { passive: false });

  stage.onpointerdown = onFingerDown;
  stage.onpointermove = onFingerMove;
  stage.onpointerup = stage.onpointercancel = onFingerUp;
  // The mouse events that follow a tap would click a second time, and close the phone's keyboard.
  canvas.addEventListener('touchend', (event) => hasControl() && event.cancelable && event.preventDefault());
}

/** @param {WheelEvent} event */
function onWheel(event) {
  const unit = WHEEL_UNITS[event.deltaMode];
  // A pinch on a touchpad comes as the wheel with Control.
  if (!event.ctrlKey) return passMouse('wheel', event, { delta: { x: event.deltaX * unit, y: event.deltaY * unit } });
  event.preventDefault();
  moveZoom(Math.exp((-event.deltaY * unit) / 200), event, event);
}

/** @param {PointerEvent} event */
function onFingerDown({ pointerType, pointerId, target, x, y, timeStamp }) {
  if (pointerType !== 'touch' || (target !== canvas && target !== stage)) return;
  if (gesture?.kind === 'drag') return;
  fingers.set(pointerId, { x, y });
  const kind = fingers.size > 1 ? 'pinch' : target === canvas ? 'tap' : 'swipe';
  gesture = { kind, start: { x, y }, time: timeStamp };
}

/** @param {PointerEvent} event */
function onFingerMove({ pointerId, x, y, timeStamp }) {
  const [from, to] = [fingers.get(pointerId), { x, y }];
  if (!from || !gesture) return;
  if (gesture.kind === 'tap') {
    if (distance(gesture.start, to) < TAP_RADIUS) return;
    gesture.kind = timeStamp - gesture.time > HOLD_MS && hasControl() ? 'drag' : 'swipe';
    if (gesture.kind === 'drag') pressAt(gesture.start);
  }
  fingers.set(pointerId, to);
  const other = [...fingers].find(([id]) => id !== pointerId)?.[1];
  if (other) moveZoom(distance(other, to) / Math.max(distance(other, from), 1), middle(other, from), middle(other, to));
  else if (gesture.kind === 'drag') sendMouse('move', to, { button: 'left' });
  else if (gesture.kind === 'swipe') swipe(gesture.start, from, to);
}

/** @param {PointerEvent} event */
function onFingerUp({ pointerId, type }) {
  const point = fingers.get(pointerId);
  if (!point) return;
  const isATap = gesture?.kind === 'tap' && type === 'pointerup';
  if (isATap) pressAt(point);
  if (isATap || gesture?.kind === 'drag') sendMouse('up', point, { button: 'left' });
  fingers.delete(pointerId);
  if (!fingers.size) gesture = null;
}

/** @param {Point} point */
function pressAt(point) {
  sendMouse('move', point);
  sendMouse('down', point, { button: 'left' });
}

/**
 * Moves a zoomed picture, and scrolls the page by what is left once that is at its edge.
 * @param {Point} start
 * @param {Point} from
 * @param {Point} to
 */
function swipe(start, from, to) {
  const left = moveZoom(1, from, to);
  const [origin, end] = [inPage({ x: 0, y: 0 }), inPage(left)];
  if (left.x || left.y) sendMouse('wheel', start, { delta: { x: origin.x - end.x, y: origin.y - end.y } });
}

/**
 * @param {Point} one
 * @param {Point} other
 */
function distance(one, other) {
  return Math.hypot(one.x - other.x, one.y - other.y);
}

/**
 * @param {Point} one
 * @param {Point} other
 */
function middle(one, other) {
  return { x: (one.x + other.x) / 2, y: (one.y + other.y) / 2 };
}
