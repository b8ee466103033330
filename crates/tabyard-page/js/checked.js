// Whether checkboxes, radio buttons and switches are on.

import { native } from './natives.js';

/**
 * Whether a box is ticked; `null` for what is no box.
 * @param {Element} element
 * @returns {boolean | 'mixed' | null}
 */
export function checkedState(element) {
  const declared = native(element).getAttribute('aria-checked');
  const told = declared === 'mixed' || declared === null ? declared : declared === 'true';
  if (!(element instanceof HTMLInputElement && (element.type === 'checkbox' || element.type === 'radio'))) return told;
  const own = element.indeterminate ? 'mixed' : element.checked;
  return told !== null && told !== own && followsItsAttribute(element) ? told : own;
}

/** What `aria-checked` said when each box was last toggled. @type {WeakMap<EventTarget, string | null>} */
const declaredAtToggle = new WeakMap();

addEventListener(
  'input',
  (event) => {
    const [box] = event.composedPath();
    if (box instanceof HTMLInputElement) declaredAtToggle.set(box, box.getAttribute('aria-checked'));
  },
  true,
);

/**
 * A drawn switch may keep its state in `aria-checked` alone. That is not so of an input which a person sees, nor of one
 * whose attribute has stayed as it was when the input was toggled.
 * @param {HTMLInputElement} box
 */
function followsItsAttribute(box) {
  const isSeen = box.offsetWidth > 1 && box.checkVisibility({ opacityProperty: true, visibilityProperty: true });
  const mayBeDrawn = box.getAttribute('role') === 'switch' || declaredAtToggle.has(box);
  return !isSeen && mayBeDrawn && declaredAtToggle.get(box) !== box.getAttribute('aria-checked');
}
