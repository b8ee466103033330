// The browser's own lists and pickers, which a person at another screen answers there instead.

import { treeRoots } from './dom.js';
import { announceChange, setValue } from './fields.js';
import { givenName } from './names.js';
import { native } from './natives.js';
import { Refusal } from './refusal.js';
import { wasPressPrevented } from './scene.js';

const OPEN_PICKER = `select:open,
  input:open:is([type=date], [type=time], [type=datetime-local], [type=month], [type=week], [type=color])`;
const CLICKED_PICKER = `:is(select:not([multiple], [size]:not([size="0"], [size="1"])), input[type=color]):hover:focus`;
const MOST_PICKER_OPTIONS = 10_000;

/** @type {{ control: HTMLSelectElement | HTMLInputElement, options: HTMLOptionElement[] } | null} */
let offered = null;

export const openPicker = () => (CSS.supports('selector(:open)') ? offerPicker(OPEN_PICKER) : null);

/** The list that a click has just asked for. A tab behind another one opens none. */
export const clickedPicker = () => (wasPressPrevented() ? null : offerPicker(CLICKED_PICKER));

/** @param {string} selector */
function offerPicker(selector) {
  const open = treeRoots().flatMap((root) => [...native(root).querySelectorAll(selector)]);
  // A page may draw a select's list itself.
  const control = open.find((each) => getComputedStyle(each).appearance !== 'base-select');
  if (control instanceof HTMLInputElement) {
    offered = { control, options: [] };
    const { type, value, min, max, step } = control;
    return { kind: type, label: givenName(control), value, limits: [min, max, step], options: [] };
  }
  if (!(control instanceof HTMLSelectElement)) return null;
  const isListed = (/** @type {HTMLOptionElement} */ option) => getComputedStyle(option).display !== 'none';
  const options = [...control.options].filter(isListed).slice(0, MOST_PICKER_OPTIONS);
  offered = { control, options };
  return {
    kind: 'select',
    label: givenName(control),
    value: String(options.findIndex((option) => option.selected)),
    limits: ['', '', ''],
    options: options.map((option) => ({
      label: option.label,
      group: option.closest('optgroup')?.label ?? '',
      isDisabled: option.matches(':disabled'),
    })),
  };
}

/** @param {string} value An input's value, or the index of an option among those that were offered. */
export function answerPicker(value) {
  const [control, option] = [offered?.control, offered?.options[Number(value)]];
  offered = null;
  if (!control?.isConnected || control.matches(':disabled')) throw new Refusal('replaced');
  if (control instanceof HTMLInputElement) {
    if (control.value === value) return;
    setValue(control, value);
  } else {
    if (!option || !control.contains(option) || option.matches(':disabled')) throw new Refusal('replaced');
    if (option.selected) return;
    option.selected = true;
  }
  announceChange(control);
}
