// How a control of any kind is given a value.

import { checkedState } from './checked.js';
import { labelOfOption } from './choices.js';
import { collapse, nearest } from './dom.js';
import { idOf } from './handles.js';
import { controlOf } from './names.js';
import { closestMatch, isMatch, native } from './natives.js';
import { Refusal } from './refusal.js';

const RADIOS = 'input[type=radio], [role=radio]';
const LISTS = 'select, [role=combobox], [role=listbox], [aria-haspopup=listbox]';
/** Their lists only suggest. */
const TAKES_ANY_TEXT = 'input[list], input[type=search], :is(search, [role=search]) :is(input, textarea), textarea';
const MOST_RADIOS_LISTED = 30;

/**
 * What has to be done for the control to have the value: typing, choosing, a click on a box, or nothing.
 * @param {Element} element
 * @param {string} value
 * @returns {'type' | 'choose' | 'none' | { click: number }}
 */
export function stepToValue(element, value) {
  const control = controlOf(element);
  const wanted = /^(true|yes|on)$/i.test(value.trim()) ? true : /^(false|no|off)$/i.test(value.trim()) ? false : null;
  const isRadio = isMatch(control, RADIOS);
  const group = radiosOf(control);
  const named = group.find((radio) => labelsOfRadio(radio).includes(collapse(value).toLowerCase()));
  if (named && !(isRadio && value === 'true')) return stepToState(named, true);
  if (group.length && !(isRadio && wanted !== null))
    throw new Refusal('noSuchOption', group.slice(0, MOST_RADIOS_LISTED).map(labelOfOption).join('\n'));
  if (stateOfBox(control) === null)
    return isMatch(control, LISTS) && (!isMatch(control, TAKES_ANY_TEXT) || onlyFiltersItsList(control))
      ? 'choose'
      : 'type';
  if (wanted === null) throw new Refusal('wrongFormat', 'true or false');
  if (isRadio && !wanted && stateOfBox(control))
    throw new Refusal('wrongFormat', 'the label of the option to choose instead');
  return stepToState(control, wanted);
}

/**
 * A drawn list may use a search field, which then is no box of its own and sends nothing.
 * @param {Element} control
 */
function onlyFiltersItsList(control) {
  const isAnonymous = isMatch(control, 'input[type=search]:not([name], [placeholder], :is(search, [role=search]) *)');
  return isAnonymous && getComputedStyle(control).borderLeftWidth === '0px';
}

/**
 * @param {Element} box
 * @param {boolean} wanted
 */
function stepToState(box, wanted) {
  return stateOfBox(box) === wanted ? 'none' : { click: idOf(box) };
}

/** @param {Element} control */
function stateOfBox(control) {
  const pressed = native(control).getAttribute('aria-pressed');
  return checkedState(control) ?? (pressed === null ? null : pressed === 'true');
}

/**
 * The radio buttons of the group that the element is, or is one of.
 * @param {Element} element
 */
function radiosOf(element) {
  if (element instanceof HTMLInputElement && element.type === 'radio' && element.name) {
    const root = /** @type {Document | ShadowRoot} */ (element.getRootNode());
    const inputs = [...native(root).querySelectorAll('input')];
    return inputs.filter(({ type, name, form }) => type === 'radio' && name === element.name && form === element.form);
  }
  const group = isMatch(element, RADIOS) ? closestMatch(element, '[role=radiogroup], fieldset') : element;
  return group ? radiosDrawnIn(group) : [element];
}

/**
 * A component's group gets its buttons through a slot.
 * @param {Element} group
 */
function radiosDrawnIn(group) {
  const slotted = [...native(group).querySelectorAll('slot')].flatMap((slot) => slot.assignedElements());
  const within = [group, ...slotted].flatMap((part) => [...native(part).querySelectorAll(RADIOS)]);
  return [...slotted.filter((each) => isMatch(each, RADIOS)), ...within];
}

/** @param {Element} radio */
function labelsOfRadio(radio) {
  return [labelOfOption(radio), native(radio).getAttribute('value')].map((label) => label?.toLowerCase());
}

/**
 * The button that sends the form around a field.
 * @param {Element} field
 */
export function submitterOf(field) {
  const control = controlOf(field);
  const owner = control instanceof HTMLInputElement || control instanceof HTMLSelectElement ? control.form : null;
  const form = owner ?? nearest(field, (each) => each instanceof HTMLFormElement);
  const controls = form instanceof HTMLFormElement ? [...native(form).elements] : [];
  const button = controls.find((each) => isMatch(each, '[type=submit], button:not([type=button], [type=reset])'));
  return button ? idOf(button) : null;
}
