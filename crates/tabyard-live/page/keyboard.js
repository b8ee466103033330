// Turns the person's keys, input method and clipboard into messages, while they have control.

import { send } from './connection.js';
import { byId } from './dom.js';

/** These come with another key, or end up as text in the field that takes the keys. */
const NO_KEYS = /^(Alt|AltGraph|CapsLock|Control|Dead|Meta|Process|Shift|Unidentified)$/;

/** Is enabled exactly while the person's input goes to the page. */
const keys = byId('keys', HTMLInputElement);

export function hasControl() {
  return !keys.disabled;
}

export function focusKeys() {
  keys.focus({ preventScroll: true });
}

/** @param {boolean} isOn */
export function enableKeys(isOn) {
  const isNew = isOn && keys.disabled;
  keys.disabled = !isOn;
  // On a phone, the focus would bring up a keyboard that hides the page.
  if (isNew && !matchMedia('(pointer: coarse)').matches) focusKeys();
}

/**
 * A phone's keyboard then neither shows nor learns what is typed.
 * @param {boolean} isSecret
 */
export function hideKeys(isSecret) {
  const type = isSecret && matchMedia('(pointer: coarse)').matches ? 'password' : 'text';
  if (keys.type !== type) keys.type = type;
}

/** @param {MouseEvent | KeyboardEvent} event */
export function modifiersOf({ altKey, ctrlKey, metaKey, shiftKey }) {
  return [altKey && 'Alt', (ctrlKey || metaKey) && 'ControlOrMeta', shiftKey && 'Shift'].filter(Boolean);
}

/** @param {() => void} leave Takes the focus out of the page. */
export function passKeys(leave) {
  keys.onkeydown = (event) => {
    const isShortcut = (event.ctrlKey || event.metaKey) && !event.getModifierState('AltGraph');
    const isAPaste = isShortcut
      ? event.key.toLowerCase() === 'v' || event.code === 'KeyV'
      : event.shiftKey && event.key === 'Insert';
    if (event.isComposing || NO_KEYS.test(event.key) || isAPaste) return;
    event.preventDefault();
    if (event.key === 'Escape' && event.shiftKey) return leave();
    if (event.key === 'F5' || (isShortcut && event.key === 'r')) return send({ type: 'reload' });
    const isCharacter = [...event.key].length === 1 && !isShortcut;
    send({ type: 'key', key: event.key, modifiers: isCharacter ? [] : modifiersOf(event) });
  };
  keys.onpaste = (event) => {
    event.preventDefault();
    const text = event.clipboardData?.getData('text/plain');
    if (text) send({ type: 'paste', text });
  };
  // A phone's keyboard names no key.
  keys.onbeforeinput = ({ inputType }) => {
    if (inputType === 'deleteContentBackward' && !keys.value) send({ type: 'key', key: 'Backspace', modifiers: [] });
  };
  keys.addEventListener('input', (event) => (event instanceof InputEvent && event.isComposing) || passText());
  keys.addEventListener('compositionend', passText);
}

function passText() {
  const text = keys.value;
  keys.value = '';
  if (text) send(/^[ -~]$/.test(text) ? { type: 'key', key: text, modifiers: [] } : { type: 'text', text });
}
