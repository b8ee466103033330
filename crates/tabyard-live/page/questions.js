// What the browser would ask in windows of its own: a page's dialogs, lists and pickers.

import { send } from './connection.js';
import { byId, element } from './dom.js';

/**
 * @typedef {{ id: number, kind: string, message: string, defaultText: string }} Dialog
 * @typedef {{ label: string, group: string, isDisabled: boolean }} PickerOption
 * @typedef {{ kind: string, label: string, value: string, limits: string[], options: PickerOption[] }} Picker
 */

/** Letters that come closer together spell one name. */
const TYPE_AHEAD_MS = 1000;

const question = byId('question', HTMLFormElement);
const answer = byId('answer', HTMLInputElement);
const [accept, dismiss] = ['accept', 'dismiss'].map((id) => byId(id, HTMLButtonElement));
const picker = byId('picker', HTMLDialogElement);
const options = byId('options', HTMLElement);
const picked = byId('picked', HTMLInputElement);

let typedAhead = { text: '', time: 0 };

/**
 * @param {Dialog | null} dialog
 * @param {boolean} mayAnswer
 */
export function showDialog(dialog, mayAnswer) {
  const isNew = dialog !== null && question.dataset.id !== String(dialog.id);
  const wantsFocus = dialog !== null && mayAnswer && (isNew || accept.disabled);
  if (isNew) answer.value = dialog.defaultText;
  question.dataset.id = String(dialog?.id);
  question.hidden = !dialog;
  byId('asked', HTMLElement).textContent = dialog?.message || 'The page asks whether to go on.';
  answer.hidden = dialog?.kind !== 'prompt';
  dismiss.hidden = dialog?.kind === 'alert';
  for (const control of [answer, accept, dismiss]) control.disabled = !mayAnswer;
  if (wantsFocus) (answer.hidden ? accept : answer).focus();
  if (wantsFocus) answer.select();
}

question.addEventListener('submit', (event) => {
  event.preventDefault();
  send({ type: 'dialog', accept: true, text: answer.hidden ? null : answer.value });
});
dismiss.onclick = () => send({ type: 'dialog', accept: false, text: null });
question.addEventListener('keydown', ({ key }) => key === 'Escape' && dismiss.click());

/** @param {Picker} news */
export function showPicker({ kind, label, value, limits: [min, max, step], options: choices }) {
  const isAList = kind === 'select';
  byId('picker-title', HTMLElement).textContent = label || 'Choose';
  options.hidden = !isAList;
  picked.hidden = picked.disabled = byId('picker-set', HTMLElement).hidden = isAList;
  options.replaceChildren(
    ...choices.flatMap((choice, at) => entriesOf(choice, at, choices[at - 1], String(at) === value)),
  );
  if (!isAList) Object.assign(picked, { type: kind, min, max, step, value });
  picker.showModal();
  const chosen = options.querySelector('[aria-selected=true]:enabled') ?? options.querySelector(':enabled');
  (chosen instanceof HTMLElement ? chosen : picked).focus();
}

/**
 * @param {PickerOption} choice
 * @param {number} at
 * @param {PickerOption | undefined} before
 * @param {boolean} isSelected
 */
function entriesOf({ label, group, isDisabled }, at, before, isSelected) {
  const properties = {
    role: 'option',
    ariaSelected: String(isSelected),
    disabled: isDisabled,
    tabIndex: isSelected ? 0 : -1,
  };
  const entry = element('button', label, { ...properties, type: 'button', onclick: () => endPicker(String(at)) });
  return group && group !== before?.group ? [element('p', group, { className: 'faint' }), entry] : [entry];
}

/** @param {string | null} value Without one, the picker is cancelled. */
export function endPicker(value) {
  if (!picker.open) return;
  picker.close();
  send({ type: 'pick', value });
}

byId('picker-form', HTMLFormElement).onsubmit = (event) => {
  event.preventDefault();
  endPicker(picked.value);
};
picker.oncancel = byId('picker-cancel', HTMLElement).onclick = () => endPicker(null);
picker.addEventListener('pointerdown', ({ target }) => target === picker && endPicker(null));

options.addEventListener('keydown', (event) => {
  const entries = [...options.querySelectorAll('button')].filter((entry) => !entry.disabled);
  const at = entries.findIndex((entry) => entry === document.activeElement);
  const goesOn = event.timeStamp - typedAhead.time < TYPE_AHEAD_MS;
  let next = { ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: entries.length - 1 }[event.key];
  if (event.key.length === 1 && (event.key !== ' ' || goesOn)) {
    typedAhead = { text: (goesOn ? typedAhead.text : '') + event.key.toLowerCase(), time: event.timeStamp };
    next = entries.findIndex((entry) => entry.textContent.toLowerCase().startsWith(typedAhead.text));
  }
  if (next === undefined) return;
  event.preventDefault();
  entries[next]?.focus();
});
