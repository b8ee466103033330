// Lets a page hear that a field's text is complete, as it does when a person moves on.

import { focusedElement } from './dom.js';
import { closestMatch, isMatch, native } from './natives.js';

const FOCUS_EVENTS = ['blur', 'focusout', 'focus', 'focusin'];
/** The text of such a field is complete only when a suggestion has been taken. */
const SUGGESTS = '[role=combobox], [aria-autocomplete=list], [aria-autocomplete=both], [aria-expanded=true]';
const POPUPS = '[role=listbox], [role=option], [role=menu]';

/** @type {WeakRef<HTMLElement> | null} */
let lastTypedInto = null;

/**
 * Has the browser fire its own `change` event, which it does as a field loses the focus. That loss is kept from the page's
 * elements, which may close their suggestions or their editor at it.
 * @param {HTMLElement} field
 */
export function commitText(field) {
  lastTypedInto = new WeakRef(field);
  if (!isMatch(field, 'input, textarea') || closestMatch(field, SUGGESTS) || focusedElement() !== field) return;
  const hasStayed = () => [field, native(document).body].some((each) => each === focusedElement());
  const conceal = (/** @type {Event} */ event) => hasStayed() && event.stopImmediatePropagation();
  for (const type of FOCUS_EVENTS) addEventListener(type, conceal, true);
  native(field).blur();
  if (hasStayed()) native(field).focus({ preventScroll: true });
  for (const type of FOCUS_EVENTS) removeEventListener(type, conceal, true);
}

/**
 * Takes the focus from the field that was typed into last, as a person's press on the element would.
 * @param {Element | null} pressed `null` for a press outside the page.
 */
export function leaveTypedField(pressed) {
  const field = lastTypedInto?.deref();
  if (field && field === focusedElement() && field !== pressed && !(pressed && closestMatch(pressed, POPUPS)))
    native(field).blur();
}
