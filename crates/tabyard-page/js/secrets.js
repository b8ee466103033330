// Describing a document's fields, and giving them values that must not come back.

import { boxesOf, childrenOf, collapse, focusedElement, isFrame, isShown, nearest, shorten, treeRoots } from './dom.js';
import { bare, isFromAPerson, isProtected, TEXT_FIELDS } from './entered.js';
import { announceChange, setValue } from './fields.js';
import { idOf, refIdOf } from './handles.js';
import { controlOf, describe, givenName, isSensitiveField } from './names.js';
import { native } from './natives.js';
import { Refusal } from './refusal.js';
import { isDisabled } from './roles.js';
import { isSensitive, latestSensitiveFields, remember } from './sensitive.js';

const FILLED_INPUTS = /^(text|email|password|tel|url|number|month|search)$/;
const MOST_FIELDS = 500;
const LEAST_SEEN_SIDE = 3;
const LEAST_SEEN_OPACITY = 0.2;

/** @typedef {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} Fillable */

/** @type {Set<string>} */
const filledSecrets = new Set();

export function ownOrigin() {
  return self.origin ?? location.origin;
}

function everyElement() {
  /** @type {Element[]} */
  const all = [];
  /** @type {Node[]} */
  const unvisited = [native(document).documentElement];
  for (let node; (node = unvisited.pop());) {
    if (!(node instanceof Element)) continue;
    all.push(node);
    for (const child of childrenOf(node).reverse()) unvisited.push(child);
  }
  return all;
}

/**
 * @param {Element} element
 * @returns {element is Fillable}
 */
function isFillable(element) {
  if (element instanceof HTMLInputElement) return FILLED_INPUTS.test(element.type);
  return element instanceof HTMLTextAreaElement || element instanceof HTMLSelectElement;
}

/**
 * Stricter than `isShown`: a page that fishes for values keeps its fields drawn, but faint, tiny or off the page.
 * @param {Element} element
 */
export function isSeen(element) {
  const [box] = isShown(element) ? boxesOf(element) : [];
  if (!box || Math.min(box.width, box.height) < LEAST_SEEN_SIDE) return false;
  if (box.right + scrollX <= 0 && getComputedStyle(native(document).documentElement).direction !== 'rtl') return false;
  if (box.bottom + scrollY <= 0 && !nearest(element, (each) => native(each).scrollTop > 0)) return false;
  let opacity = 1;
  const hides = (/** @type {Element} */ each) => {
    const { clip, clipPath, filter, opacity: own } = getComputedStyle(each);
    opacity *= Number(own || 1) * Number(/opacity\((.*?)\)/.exec(filter)?.[1] ?? 1);
    return (
      opacity < LEAST_SEEN_OPACITY ||
      /^(rect\(([01]px,? ?){4}|inset\((50|100)%|circle\(0)/.test(`${clip}${clipPath}`.replace(/^auto/, ''))
    );
  };
  return !nearest(element, hides);
}

/** Whether any field holds a filled secret, or a sensitive one holds what the caller has not put there. */
export function holdsSecret(roots = treeRoots()) {
  const holdsOne = (/** @type {Element} */ field) =>
    (field instanceof HTMLInputElement && filledSecrets.has(field.value)) || isProtected(field);
  return roots.some((root) => [...native(root).querySelectorAll(TEXT_FIELDS)].some(holdsOne));
}

/** A page that signs in without leaving hides its form or takes it out, and may still be able to read it. */
export function emptyFinishedFields() {
  for (const field of latestSensitiveFields()) {
    if (isProtected(field) && (!field.isConnected || isOfAFinishedForm(field))) setValue(field, '');
  }
}

/**
 * A form in steps hides one secret while it asks for the next.
 * @param {HTMLInputElement | HTMLTextAreaElement} field
 */
function isOfAFinishedForm(field) {
  if (isShown(field) || !(filledSecrets.has(field.value) || isFromAPerson(field))) return false;
  const asksForMore = (/** @type {Element} */ other) =>
    isFillable(other) && isShown(other) && ((field.form && other.form === field.form) || isSensitiveField(other));
  return !treeRoots().some((root) => [...native(root).querySelectorAll(TEXT_FIELDS)].some(asksForMore));
}

/** The back/forward cache would keep a filled secret for as long as it keeps the page. */
function emptyFilledFields() {
  for (const field of latestSensitiveFields()) if (filledSecrets.has(field.value)) setValue(field, '');
}

/** @param {Element | null} only */
export function listFields(only) {
  emptyFinishedFields();
  const elements = only ? [] : everyElement();
  const isOpen = (/** @type {Fillable} */ field) =>
    !isDisabled(field) && !(field.hasAttribute('readonly') && field.value);
  const fields = only
    ? [fillable(only)]
    : elements.filter(isFillable).filter((field) => isOpen(field) && isSeen(field));
  const forms = fields
    .slice(0, MOST_FIELDS)
    .map((field) => field.form ?? nearest(field, (each) => native(each).localName === 'form'));
  const words = (/** @type {Element} */ field, /** @type {string[]} */ ...names) =>
    shorten(collapse(names.map((name) => native(field).getAttribute(name) ?? '').join(' ')), 200);
  return {
    origin: ownOrigin(),
    holdsSecret: !only && holdsSecret(),
    frames: elements.filter(isFrame).map((frame) => [idOf(frame), isSeen(frame)]),
    fields: fields.slice(0, MOST_FIELDS).map((field, at) => ({
      id: refIdOf(field),
      form: forms.indexOf(forms[at]),
      kind: field instanceof HTMLInputElement ? field.type : field.localName,
      autocomplete: words(field, 'autocomplete'),
      name: words(field, 'name', 'id'),
      label: givenName(field),
      placeholder: words(field, 'placeholder'),
      maxLength: Number(/^\d{1,6}$/.exec(words(field, 'maxlength'))?.[0]) || null,
    })),
  };
}

/** @param {Element} element */
function fillable(element) {
  const field = controlOf(element);
  if (!isFillable(field)) throw new Refusal('notEditable', describe(element));
  if (field.ownerDocument !== document || !isSeen(field)) throw new Refusal('hidden');
  if (isDisabled(field)) throw new Refusal('disabled');
  return field;
}

/**
 * Checks and writes in one task, so that no navigation comes between.
 * @param {Element} element
 * @param {{ origins: string[], text: string, aliases: string[], secrecy: 'plain' | 'hidden' | 'password' }} fill
 */
export function fillSecret(element, { origins, text, aliases, secrecy }) {
  if (!origins.includes(ownOrigin())) throw new Refusal('foreignOrigin', ownOrigin());
  fillable(element).focus();
  // The page's handlers have just run.
  const field = fillable(element);
  if (field.hasAttribute('readonly')) throw new Refusal('readOnly');
  if (secrecy !== 'plain') {
    const fits = field instanceof HTMLInputElement && (secrecy === 'hidden' || isSensitive(field, givenName(field)));
    if (!fits || field.type === 'search') throw new Refusal('notForSecrets', describe(field));
    remember(field);
    filledSecrets.add(text);
    for (const type of ['copy', 'cut', 'dragstart']) addEventListener(type, keepFromLeaving, true);
    addEventListener('pagehide', emptyFilledFields);
  }
  if (field instanceof HTMLSelectElement) field.selectedIndex = optionFor(field, [text, ...aliases]);
  else setValue(field, text);
  const written = field.value;
  if (secrecy !== 'plain' && field instanceof HTMLInputElement) keepWhole(field);
  field.dispatchEvent(new InputEvent('input', { bubbles: true, composed: true, inputType: 'insertText', data: text }));
  field.dispatchEvent(new Event('change', { bubbles: true }));
  // A page may add spaces or a slash, or take a code and move on at once.
  const isKept = field.type === 'password' ? field.value === text : bare(field.value) === bare(written);
  return field instanceof HTMLSelectElement ? isKept : !field.isConnected || (isKept && written !== '');
}

/**
 * Empties the field before any edit, since a secret with one character changed is no longer recognized.
 * @param {HTMLInputElement} field
 */
function keepWhole(field) {
  const secret = bare(field.value);
  field.addEventListener('beforeinput', ({ inputType }) => {
    if (inputType === 'insertLineBreak' || bare(field.value) !== secret) return;
    setValue(field, '');
    announceChange(field);
  });
}

/** @param {Event} event */
function keepFromLeaving(event) {
  const field = focusedElement();
  if (field instanceof HTMLInputElement && isSensitive(field, '')) event.preventDefault();
}

/**
 * @param {HTMLSelectElement} select
 * @param {string[]} names
 */
function optionFor(select, names) {
  const options = [...select.options];
  const is = (/** @type {string} */ text) => names.some((name) => collapse(text).toLowerCase() === name.toLowerCase());
  // Labels come first, since values may count months from 0.
  const found =
    options.find((option) => is(option.label)) ??
    options.find((option) => option.label.split(/ ?[-–(] ?/).some(is)) ??
    options.find((option) => is(option.value));
  if (!found || found.disabled) throw new Refusal('noSuchOption');
  return options.indexOf(found);
}
