// Readying a field for text, and checking what it holds afterwards.

import { commitText } from './commit.js';
import { collapse, encloses, focusedElement, isFrame, nearest, shadowOf, shorten, IS_FIREFOX } from './dom.js';
import { isCodeEditor, isHiddenInput, offerClipboard } from './editors.js';
import { bare, expectCallersText, expectKeys, isProtected, keysAreCallers, TEXT_FIELDS } from './entered.js';
import { controlOf, describe, isSensitiveField, rawValueOf, shownValueOf } from './names.js';
import { isMatch, native } from './natives.js';
import { Refusal } from './refusal.js';
import { isDisabled, isEditor } from './roles.js';
import { planSections } from './sections.js';
import { notePasswordsAround, remember } from './sensitive.js';
import { planSteps } from './steps.js';
import { nextTask, painted } from './timing.js';
import { watchValidation } from './validation.js';

const MAY_BE_FIELD = TEXT_FIELDS;
const TYPED_INPUTS = /^(text|search|email|password|tel|url|number)$/;
/** Inputs made of segments or a thumb take no keystrokes as text, so their value is assigned. */
const ASSIGNED_FORMATS = new Map([
  ['date', 'a date such as 2027-03-14'],
  ['time', 'a time such as 14:30'],
  ['datetime-local', 'a date and time such as 2027-03-14T14:30'],
  ['month', 'a month such as 2027-03'],
  ['week', 'a week such as 2027-W11'],
  ['color', 'a colour such as #336699'],
  ['range', 'a number'],
]);

/**
 * @typedef {object} Typing
 * @property {HTMLElement} field
 * @property {string} before
 * @property {string} wanted
 * @property {KeyboardEvent | null} lastKey
 * @property {Element[] | null} receivers The fields that have had the keys of a fill. `null` if the caller sends keys.
 * @property {string} received What the field held at its last `input` event, before the page's handler ran.
 */

/** @type {Typing | null} */
let typing = null;

/** @param {Element} element */
export function focus(element) {
  const target = nearest(
    [...native(element).children].find(isHiddenInput) ?? controlOf(element),
    (each) =>
      canHaveFocus(each) && (native(each).tabIndex >= 0 || native(each).hasAttribute('tabindex') || isEditor(each)),
  );
  if (!native(element).checkVisibility({ visibilityProperty: true })) throw new Refusal('hidden');
  if (isDisabled(controlOf(element))) throw new Refusal('disabled');
  if (!canHaveFocus(target)) {
    // Keys for the page itself go to its body.
    if (element === native(document).body) return native(/** @type {HTMLElement | null} */ (focusedElement()))?.blur();
    throw new Refusal('takesNoKeys', describe(element));
  }
  notePasswordsAround(target);
  watchValidation(target);
  native(target).focus();
  if (!encloses(target, focusedElement())) throw new Refusal('unfocused');
}

/**
 * @param {Element | null} element
 * @returns {element is HTMLElement | SVGElement}
 */
function canHaveFocus(element) {
  return element instanceof HTMLElement || element instanceof SVGElement;
}

/**
 * Focuses the field and selects what the text is to replace. Says how the text must be sent.
 * @param {Element} element
 * @param {{ text: string, clear: boolean, isFill: boolean }} options
 * @returns {'input' | 'editor' | 'code' | 'assigned' | 'steps' | { sections: number }}
 */
export function beginTyping(element, { text, clear, isFill }) {
  forgetTyping();
  expectKeys(true);
  const sections = planSections(element, text);
  if (sections) return { sections };
  if (planSteps(element, text)) return 'steps';
  const field = fieldFor(element);
  const assigned = field instanceof HTMLInputElement && ASSIGNED_FORMATS.has(field.type);
  const before = rawValueOf(field);
  let wanted = clear || assigned ? text : before + text;
  if (field instanceof HTMLInputElement && (assigned || field.type === 'number')) wanted = parseFor(field, wanted);
  focus(field);
  // Checked after focus, since some fields stay read-only until then to keep autofill out.
  if (native(field).hasAttribute('readonly') || native(field).getAttribute('aria-readonly') === 'true')
    throw new Refusal('readOnly');
  typing = { field, before, wanted, received: before, lastKey: null, receivers: isFill ? [field] : null };
  if (clear || !isProtected(field)) expectCallersText(field, wanted);
  if (isCodeEditor(field)) return 'code';
  native(field).addEventListener('input', noteInput, true);
  if (assigned) return 'assigned';

  const isInput = field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement;
  if (!clear) getSelection()?.modify('move', 'forward', 'documentboundary');
  else if (isInput) field.select();
  else getSelection()?.selectAllChildren(field);
  // In Firefox, the document's selection does not reach into a field.
  if (!clear && IS_FIREFOX) putCaretLast();
  return isInput ? 'input' : 'editor';
}

/**
 * Refuses a sensitive field, and a frame, which may hold one. Says whether it is a field at all.
 * @param {Element} focused
 */
export function spareSecret(focused) {
  const hidesFields = isFrame(focused) || native(focused).localName === 'embed';
  if (hidesFields || (isField(focused) && isSensitiveField(focused))) throw new Refusal('sensitive');
  return isField(focused);
}

/** Without layout no selection moves into a field, but a new value leaves the caret behind it. */
export function putCaretLast() {
  if (!(typing?.field instanceof HTMLInputElement || typing?.field instanceof HTMLTextAreaElement)) return;
  setValue(typing.field, '');
  setValue(typing.field, typing.before);
}

addEventListener('keydown', watchKey, true);

/**
 * Keeps the keys of a fill from a field that the page has moved the focus to, unless that is the next box of a number.
 * @param {KeyboardEvent} event
 */
function watchKey(event) {
  if (!typing) return;
  const [{ field, receivers }, focused] = [typing, focusedElement()];
  typing.lastKey = event;
  if (!receivers || !keysAreCallers() || !focused || receivers.includes(focused) || !native(field).isConnected) return;
  const last = receivers.at(-1);
  const isFull = last instanceof HTMLInputElement && (last.value.length === last.maxLength || last.value.length === 1);
  if (isFull && focused instanceof HTMLInputElement && !focused.value) {
    receivers.push(focused);
    if (isSensitiveField(field)) remember(focused);
  } else if ([...event.key].length === 1) {
    event.preventDefault();
    event.stopImmediatePropagation();
  }
}

/**
 * How many characters are to be taken back before the text is typed again. A mask that keeps the keys for itself may
 * have added them to its old text, selected as that was.
 */
export function countLeftOver() {
  if (!typing?.lastKey?.defaultPrevented || !bare(typing.before)) return 0;
  const [held, before, wanted] = [rawValueOf(typing.field), typing.before, typing.wanted].map(bare);
  return held !== wanted && held.startsWith(before) ? rawValueOf(typing.field).length : 0;
}

export function forgetTyping() {
  typing = null;
}

function noteInput() {
  if (typing) typing.received = rawValueOf(typing.field);
}

/**
 * Uses the browser's own setter, so that a framework that wraps the field's still sees a change.
 * @param {HTMLInputElement | HTMLTextAreaElement} field
 * @param {string} value
 */
export function setValue(field, value) {
  Reflect.set(Object.getPrototypeOf(field), 'value', value, field);
}

export function assignValue() {
  if (!(typing?.field instanceof HTMLInputElement)) return;
  setValue(typing.field, typing.wanted);
  announceChange(typing.field);
}

/** @param {Element} field */
export function announceChange(field) {
  native(field).dispatchEvent(new Event('input', { bubbles: true, composed: true }));
  native(field).dispatchEvent(new Event('change', { bubbles: true }));
}

/**
 * What the field holds if that is not what was typed, else `null`.
 * @param {boolean} isComplete Whether the page is to hear that the text has changed.
 */
export async function endTyping(isComplete) {
  if (!typing) return null;
  const { field, before, wanted, received } = typing;
  typing = null;
  native(field).removeEventListener('input', noteInput, true);
  // A page may draw a new field in place of the one that it was typed into.
  const current = () => (native(field).isConnected ? field : nearest(focusedElement(), isField));
  const normal = native(field).isContentEditable
    ? (/** @type {string} */ text) => text.replace(/[\s\u200b\ufeff]/g, '')
    : (/** @type {string} */ text) => text.replace(/\r\n?/g, '\n');
  const holds = (/** @type {string} */ text) => {
    const now = current();
    const values = now ? [rawValueOf(now)] : [received, rawValueOf(field)];
    return values.some((value) => normal(value) === normal(text));
  };
  await nextTask();
  if (!holds(wanted)) await painted();
  const shown = () => shorten(shownValueOf(current() ?? field), 500);
  // A field that formats its text and then leaves has had all of it, if it holds as much.
  if (!holds(wanted) && !current() && (holds(before) || received.length < wanted.length)) throw new Refusal('vanished');
  // A mask may make the same of the text as it held before.
  const isKept = holds(wanted) || (bare(wanted) !== '' && bare(wanted) === bare(before));
  if (!isKept && holds(before)) throw new Refusal('rejected', shown());
  const complete = isComplete && current();
  if (complete instanceof HTMLElement) {
    commitText(complete);
    // A framework may write the field back in a microtask.
    await Promise.resolve();
  }
  return holds(wanted) ? null : shown();
}

/** The selected text of the code editor that is ready for typing, or `null` if it does not tell. */
export async function copyCode() {
  await nextTask();
  if (!typing) return null;
  const { field } = typing;
  const selected = field instanceof HTMLTextAreaElement && field.value.slice(field.selectionStart, field.selectionEnd);
  const text =
    offerClipboard(field, 'copy') ?? (native(field).isContentEditable ? rawValueOf(field) : selected || null);
  // With nothing to select, an editor copies its one empty line.
  return text === null ? null : text.replace(/\r\n?/g, '\n').replace(/^\n$/, '');
}

/**
 * Says whether that editor took the text.
 * @param {string} text
 */
export function pasteCode(text) {
  return typing !== null && offerClipboard(typing.field, 'paste', text) !== null;
}

/** @param {Element} element */
function isField(element) {
  if (element instanceof HTMLInputElement) return TYPED_INPUTS.test(element.type) || ASSIGNED_FORMATS.has(element.type);
  return element instanceof HTMLTextAreaElement || isEditor(element) || isHiddenInput(element);
}

/**
 * The field that an element is, labels, lies in, or wraps.
 * @param {Element} element
 */
function fieldFor(element) {
  const labelled = controlOf(
    nearest(element, (each) => each instanceof HTMLLabelElement || isMatch(each, 'input, select, button')) ?? element,
  );
  const isBody = element === native(document).body;
  const inside = isBody ? [] : [...native(shadowOf(element) ?? element).querySelectorAll(MAY_BE_FIELD)];
  const wrapped = inside.filter((each) => isField(each) && native(each).checkVisibility());
  const field = nearest(labelled, isField) ?? (wrapped.length === 1 ? wrapped[0] : wrapped.find(isHiddenInput));
  if (!(field instanceof HTMLElement)) throw new Refusal('notEditable', isBody ? '' : describe(element));
  return field;
}

/**
 * The value that the input would make of the text, tried on a copy so that a wrong one costs nothing.
 * @param {HTMLInputElement} input
 * @param {string} text
 */
function parseFor(input, text) {
  const value = collapse(text);
  const copy = native(document).createElement('input');
  copy.type = input.type === 'range' ? 'number' : input.type;
  copy.value = value;
  const valid =
    input.type === 'color'
      ? copy.value === value.toLowerCase()
      : copy.value !== '' || (value === '' && input.type !== 'range');
  if (!valid) throw new Refusal('wrongFormat', ASSIGNED_FORMATS.get(input.type) ?? 'a number');
  return copy.value;
}
