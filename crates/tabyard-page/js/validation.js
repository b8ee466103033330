// Submits that the browser's validation stops. It shows a bubble for them, which is no part of the page.

import { focusedElement, shorten } from './dom.js';
import { describe, givenName } from './names.js';
import { native } from './natives.js';
import { isSensitive } from './sensitive.js';

/** @type {Set<EventTarget | null>} */
const refused = new Set();
/** Whether the latest input could submit a form. Pages also check fields as they are typed into. */
let maySubmit = false;

/** @param {Event} event */
function followValidation(event) {
  if (event.type !== 'invalid') maySubmit = event.type === 'click' || Reflect.get(event, 'key') === 'Enter';
  else if (maySubmit) refused.add(event.target);
}

/**
 * Starts afresh, before an action on this element.
 * @param {Element} element
 */
export function watchValidation(element) {
  refused.clear();
  for (const type of ['invalid', 'click', 'keydown', 'input'])
    native(native(element).getRootNode()).addEventListener(type, followValidation, true);
}

/** The field that stopped a submit, and why. One that a script has merely checked does not get the focus. */
export function takeStoppedSubmit() {
  const field = /** @type {HTMLInputElement | null} */ (focusedElement());
  const isStopped = refused.has(field);
  refused.clear();
  if (!field || !isStopped) return null;
  // The message may quote the value.
  const isTold = !field.value || !isSensitive(field, givenName(field));
  return describe(field) + (isTold ? `: ${shorten(field.validationMessage, 200)}` : '');
}
