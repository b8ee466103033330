// Who has put a value into a sensitive field. What the caller has not is kept from it, as a filled secret is.

import { focusedElement, isShown } from './dom.js';
import { isSensitiveField, rawValueOf } from './names.js';
import { isMatch, native } from './natives.js';
import { latestSensitiveFields } from './sensitive.js';

/** A shorter value is also a part of ordinary text. */
export const SHORTEST_HIDDEN_EVERYWHERE = 6;
const SHORTEST_SECRET = 3;
const ONLY_A_MASK = /^[*•●\s]+$/;
const SURELY_SECRET = '[type=password], [autocomplete*=password], [autocomplete*=cc-], [autocomplete*=one-time-code]';
const MOST_REPORTED = 20;
export const TEXT_FIELDS = 'input, textarea, [contenteditable], [role=textbox]';

/**
 * @typedef {object} Report
 * @property {string} value
 * @property {'typed' | 'found' | 'entered'} provenance
 * @property {string | null} outdates The start of the value, reported while a person was still typing it.
 */

/** What the caller has put into each field. @type {WeakMap<Element, string>} */
const callersValues = new WeakMap();
/** Those that a person or their browser has changed. @type {WeakSet<Element>} */
const editedByPerson = new WeakSet();
/** @type {Map<Element, Report>} */
const reports = new Map();
/** Whether key events are the caller's just now. */
let callerHasKeys = false;
let runningScripts = 0;
/** The field that the edit under way leaves with nothing but the caller's text. @type {Element | null} */
let fieldOfCallersEdit = null;

addEventListener('beforeinput', beforeEdit, true);
addEventListener('input', afterEdit, true);

/** @param {InputEvent} event */
function beforeEdit({ inputType, isTrusted }) {
  const field = focusedElement();
  const isPlainEdit = /^(insertText|delete)/.test(inputType);
  fieldOfCallersEdit = isTrusted && callerHasKeys && isPlainEdit && field && !isProtected(field) ? field : null;
}

/** @param {Event} event */
function afterEdit(event) {
  const [target] = event.composedPath();
  if (fieldOfCallersEdit) callersValues.set(fieldOfCallersEdit, rawValueOf(fieldOfCallersEdit));
  fieldOfCallersEdit = null;
  if (event.isTrusted && target instanceof Element && isSensitiveField(target)) editedByPerson.add(target);
}

/** @param {boolean} areCallers */
export function expectKeys(areCallers) {
  callerHasKeys = areCallers;
}

export function keysAreCallers() {
  return callerHasKeys;
}

/**
 * Notes the text that the caller is about to give a field, since the page may leave as soon as it has it.
 * @param {Element} field
 * @param {string} text
 */
export function expectCallersText(field, text) {
  callersValues.set(field, text);
  if (text && isSensitiveField(field)) report(field, { value: text, provenance: 'typed', outdates: null });
}

/** Until `claimValues`, a value that no person has entered is the script's. */
export function expectScript() {
  runningScripts++;
}

/** Takes what a script has put into fields as the caller's. No script runs while one holds anything else. */
export function claimValues() {
  runningScripts = Math.max(0, runningScripts - 1);
  for (const field of native(document).querySelectorAll('input')) {
    if (field.value && !isAutofilled(field)) callersValues.set(field, field.value);
  }
}

/** @param {Element} field */
function isAutofilled(field) {
  try {
    return isMatch(field, ':autofill');
  } catch {
    // An engine without autofill lacks the selector.
    return false;
  }
}

/** @param {Element} field */
export function isFromAPerson(field) {
  return editedByPerson.has(field) || isAutofilled(field);
}

/**
 * Whether its value is the markup's. A framework copies each edit to the attribute, so only a copy of the field tells:
 * it follows its attribute until its value has been set.
 * @param {Element} field
 */
function showsItsMarkup(field) {
  if (!(field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement)) return true;
  if (field.value !== field.defaultValue) return false;
  const copy = /** @type {typeof field} */ (field.cloneNode(true));
  copy.defaultValue = '';
  return copy.value === '';
}

/**
 * Whether a value that no person is known to have entered may be a secret. A password manager sets one as a page does.
 * @param {Element} field
 */
function mayBeASecret(field) {
  const value = rawValueOf(field);
  const isTooShort = value.length < SHORTEST_SECRET && native(field).getAttribute('maxlength') !== '1';
  // A decoy that the markup hides could never be emptied.
  return !isTooShort && !ONLY_A_MASK.test(value) && (isShown(field) || !showsItsMarkup(field));
}

/**
 * A page may add spaces or a slash to a value.
 * @param {string} value
 */
export function bare(value) {
  return value.replace(/[^\p{L}\p{N}]/gu, '').toLowerCase();
}

/**
 * Whether it is a sensitive field that holds something which the caller has not put there.
 * @param {Element} field
 */
export function isProtected(field) {
  if (!isMatch(field, TEXT_FIELDS) || isMatch(field, 'input[type=hidden]')) return false;
  const [value, own] = [rawValueOf(field), callersValues.get(field)];
  // A field with a length limit keeps only the start.
  const isCallers = own !== undefined && (own.startsWith(value) || (bare(value) !== '' && bare(own) === bare(value)));
  return value !== '' && !isCallers && isSensitiveField(field) && (isFromAPerson(field) || mayBeASecret(field));
}

/**
 * @param {Element} field
 * @param {Report} news
 */
function report(field, news) {
  reports.delete(field);
  reports.set(field, news);
  for (const oldest of [...reports.keys()].slice(0, -MOST_REPORTED)) reports.delete(oldest);
}

/** @param {HTMLInputElement | HTMLTextAreaElement} field */
function provenanceOf(field) {
  if (!isProtected(field)) return 'typed';
  const { value } = field;
  // A name such as "Password reset sender" is no reason to hide a page's own value from every reply and file.
  const isEntered = isFromAPerson(field) || (isMatch(field, SURELY_SECRET) && !showsItsMarkup(field));
  const isInThePage = () => native(native(document).body)?.innerText.toLowerCase().includes(value.toLowerCase());
  return isEntered && value.length >= SHORTEST_HIDDEN_EVERYWHERE && !isInThePage() ? 'entered' : 'found';
}

/** The latest value of each sensitive field. Every answer repeats them, since one may never be read. */
export function enteredValues() {
  for (const field of latestSensitiveFields()) {
    const [{ value }, earlier] = [field, reports.get(field)];
    if (!value || value === earlier?.value || (runningScripts > 0 && !isFromAPerson(field))) continue;
    const provenance = provenanceOf(field);
    if (provenance === 'typed' && earlier?.provenance === 'typed' && earlier.value.startsWith(value)) continue;
    const goesOn = earlier && value.startsWith(earlier.value) && !callerHasKeys && editedByPerson.has(field);
    report(field, { value, provenance, outdates: goesOn ? earlier.value : null });
  }
  return [...reports.values()];
}
