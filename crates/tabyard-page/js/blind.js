// Pointing in an engine without layout, whose boxes are made up.

import { requireEnabled, surfacesOf } from './aim.js';
import { boxesOf, nearest } from './dom.js';
import { checkedAround } from './gesture.js';
import { native } from './natives.js';
import { Refusal } from './refusal.js';
import { nextTask } from './timing.js';

const BUTTONS = { left: [0, 1], middle: [1, 4], right: [2, 2] };

/**
 * @param {Element} element
 * @param {boolean} mustBeEnabled
 */
export function aimBlind(element, mustBeEnabled) {
  if (!surfacesOf(element).length) throw new Refusal('hidden');
  if (mustBeEnabled) requireEnabled(element);
  const point = cornerOf(element);
  if (!point) throw new Refusal('unreachable');
  return point;
}

/**
 * Made-up boxes overlap everywhere but where each begins. The pointer finds them below the viewport too.
 * @param {Element} element
 */
export function cornerOf(element) {
  const surface = surfacesOf(element).find((each) => getComputedStyle(each).pointerEvents !== 'none');
  if (!surface) return null;
  if (boxesOf(surface)[0].y < 0) native(surface).scrollIntoView();
  const [{ x, y, width, height }] = boxesOf(surface);
  return { x: x + Math.min(width / 2, 2), y: y + Math.min(height / 2, 2) };
}

/** @param {Element} element */
export async function imitateHover(element) {
  for (const type of ['over', 'enter', 'move']) fireBoth(element, type, { bubbles: type !== 'enter' });
  await nextTask();
}

/**
 * @param {Element} element
 * @param {{ button: keyof typeof BUTTONS, count: number, modifiers: string[] }} click
 */
export async function imitateClick(element, { button, count, modifiers }) {
  const [altKey, ctrlKey, metaKey, shiftKey] = ['Alt', 'Control', 'Meta', 'Shift'].map((key) =>
    modifiers.includes(key),
  );
  const [number, held] = BUTTONS[button];
  const focusable = nearest(element, (each) => each instanceof HTMLElement && native(each).tabIndex >= 0);
  const wasChecked = checkedAround(element);
  await imitateHover(element);
  for (let detail = 1; detail <= count; detail++) {
    const init = { altKey, ctrlKey, metaKey, shiftKey, button: number, detail };
    if (fireBoth(element, 'down', { ...init, buttons: held }) && focusable instanceof HTMLElement)
      native(focusable).focus();
    if (button === 'right') fire(element, PointerEvent, 'contextmenu', init);
    fireBoth(element, 'up', init);
    fire(element, PointerEvent, button === 'left' ? 'click' : 'auxclick', init);
    if (button === 'left' && detail === 2) fire(element, MouseEvent, 'dblclick', init);
  }
  await nextTask();
  return { wasChecked, checked: checkedAround(element) };
}

/**
 * A pointer event and then its mouse event. Says whether the page let that take its course.
 * @param {Element} element
 * @param {string} type
 * @param {PointerEventInit} init
 */
function fireBoth(element, type, init) {
  fire(element, PointerEvent, `pointer${type}`, init);
  return fire(element, MouseEvent, `mouse${type}`, init);
}

/**
 * @param {Element} element
 * @param {typeof MouseEvent} Kind
 * @param {string} type
 * @param {PointerEventInit} init
 */
function fire(element, Kind, type, init) {
  const usual = { bubbles: true, cancelable: true, composed: true, pointerType: 'mouse', isPrimary: true };
  return native(element).dispatchEvent(new Kind(type, { ...usual, ...init }));
}
