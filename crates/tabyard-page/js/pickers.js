// The browser's own lists and pickers, which a person at another screen answers there instead.

import { treeRoots } from './dom.js';
import { announceChange, setValue } from './fields.js';
import { givenName } from './names.js';
import { native } from './natives.js';
import { Refusal } from './refusal.js';
import { nextTask } from './timing.js';

const OPEN_PICKER = `select:open,
  input:open:is([type=date], [type=time], [type=datetime-local], [type=month], [type=week], [type=color])`;
const OPENING_EVENTS = ['mousedown', 'click', 'keydown', 'keypress', 'keyup'];
const OPENING_KEYS = new Set([' ', 'Enter', 'ArrowDown', 'ArrowUp', 'F4']);
/** A picker that nobody has asked about in this time was opened by other input than a person's. */
const LONGEST_UNTAKEN_MS = 5000;
const CLOSING_KEY_MS = 1000;
const MOST_PICKER_OPTIONS = 10_000;

/** @type {{ control: HTMLSelectElement | HTMLInputElement, options: HTMLOptionElement[] } | null} */
let offered = null;

/** The control whose picker the latest input has opened, even if that has closed again. @type {Element | undefined} */
let justOpened;
let latestInputAt = 0;

/** In a tab behind another, the browser closes a picker before any call could see it open. */
export function watchPickers() {
  for (const type of OPENING_EVENTS) addEventListener(type, noteOpening, true);
}

/** @param {Event} event */
async function noteOpening(event) {
  const [target] = event.composedPath();
  if (event.type.endsWith('down')) justOpened = undefined;
  if (event instanceof KeyboardEvent && !OPENING_KEYS.has(event.key)) return;
  latestInputAt = performance.now();
  await nextTask();
  const asksForFile = event.type === 'click' && target instanceof HTMLInputElement && target.type === 'file';
  justOpened ??= asksForFile && !event.defaultPrevented ? target : controlWithOpenPicker();
}

/**
 * The picker that is open now. After input, also one that it has opened for a moment.
 * @param {boolean} isAfterInput
 */
export async function takePicker(isAfterInput) {
  watchPickers();
  if (isAfterInput) await nextTask();
  const open = controlWithOpenPicker();
  const isRecent = isAfterInput && performance.now() - latestInputAt < LONGEST_UNTAKEN_MS;
  const control = open ?? (isRecent ? justOpened : undefined);
  justOpened = undefined;
  if (open) concealClosingKey();
  return control && { picker: offerPicker(control), isOpen: open !== undefined };
}

/** The Escape that is sent to close a picker comes to the page if that has closed by itself meanwhile. */
function concealClosingKey() {
  const conceal = (/** @type {KeyboardEvent} */ event) => event.key === 'Escape' && event.stopImmediatePropagation();
  addEventListener('keydown', conceal, { capture: true, once: true, signal: AbortSignal.timeout(CLOSING_KEY_MS) });
}

export function controlWithOpenPicker() {
  if (!CSS.supports('selector(:open)')) return undefined;
  const open = treeRoots().flatMap((root) => [...native(root).querySelectorAll(OPEN_PICKER)]);
  // A page may draw a select's list itself.
  return open.find((each) => getComputedStyle(each).appearance !== 'base-select');
}

/** @param {Element} control */
function offerPicker(control) {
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
