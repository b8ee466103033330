// What elements are called, and what they hold.

import { wordsBeside } from './beside.js';
import { childrenOf, collapse, shorten, startTagOf, UNRENDERED } from './dom.js';
import { generatedTextOf, hasStyleSheets } from './generated.js';
import { isMatch, native } from './natives.js';
import { notate, notationOf } from './notation.js';
import { CODE_EDITOR, roleOf } from './roles.js';
import { HIDDEN_VALUE, isSensitive } from './sensitive.js';

export const LONGEST_NAME = 300;
const DEEPEST_NAME = 50;
/** Its value has a line of its own, and may be a secret. */
const HOLDS_A_VALUE = `input:not([type=button], [type=submit], [type=reset], [type=image]), select, textarea,
  [contenteditable]:not([contenteditable=false]), [role=textbox], [role=searchbox], [role=combobox], [role=listbox], [role=slider], [role=spinbutton]`;
const NAMING_CHILD = new Map([
  ['fieldset', 'legend'],
  ['table', 'caption'],
  ['figure', 'figcaption'],
  ['svg', 'title'],
]);
const LABELABLE = /-|^(button|input|meter|output|progress|select|textarea)$/;
const NAMED_NATIVELY = new Set(['input', 'img', 'area', 'option', 'optgroup', ...NAMING_CHILD.keys()]);

/**
 * Each tree's labels by control. An element's own `labels` searches the whole tree every time.
 * @type {Map<Node, Map<Element, HTMLLabelElement[]>>}
 */
const labelIndex = new Map();

/** The page may have changed since the last call. */
export function forgetLabels() {
  labelIndex.clear();
}

/** @param {Element} element */
export function labelsOf(element) {
  const root = /** @type {Document | ShadowRoot} */ (native(element).getRootNode());
  let index = labelIndex.get(root);
  if (!index) {
    labelIndex.set(root, (index = new Map()));
    for (const label of native(root).querySelectorAll('label')) {
      if (label.control) index.set(label.control, [...(index.get(label.control) ?? []), label]);
    }
  }
  return index.get(element) ?? [];
}

/**
 * The control that the element labels, or else the element.
 * @param {Element} element
 */
export function controlOf(element) {
  return element instanceof HTMLLabelElement ? (element.control ?? element) : element;
}

/**
 * The elements that an attribute such as `aria-controls` lists by id.
 * @param {Element} element
 * @param {string} attribute
 */
export function referencedBy(element, attribute) {
  const ids = native(element).getAttribute(attribute)?.split(/\s+/);
  const root = /** @type {Document | ShadowRoot} */ (native(element).getRootNode());
  return ids?.flatMap((id) => native(root).getElementById(id) ?? []) ?? [];
}

/**
 * The name that the page gives an element, apart from the text inside it.
 * @param {Element} element
 */
export function givenName(element, { tag, attributes } = startTagOf(element)) {
  const name =
    (attributes.includes('aria-labelledby') && spokenTextOfAll(referencedBy(element, 'aria-labelledby'), element)) ||
    (attributes.includes('aria-label') && collapse(native(element).getAttribute('aria-label'))) ||
    (LABELABLE.test(tag) && 'labels' in native(element) && spokenTextOfAll(labelsOf(element), element)) ||
    (NAMED_NATIVELY.has(tag) ? collapse(nativeName(element)) : '');
  return shorten(name, LONGEST_NAME);
}

/**
 * What the elements that name or describe another say.
 * @param {Element[]} sources
 * @param {Element} subject
 */
export function spokenTextOfAll(sources, subject) {
  const textOf = (/** @type {Element} */ source) => {
    // A field that is referred to has a value, and no text.
    if (source !== subject && isMatch(source, HOLDS_A_VALUE)) return '';
    const isDrawn =
      native(source).checkVisibility({ visibilityProperty: true }) || getComputedStyle(source).display === 'contents';
    const readsHidden = !isDrawn || native(source).getAttribute('aria-hidden') === 'true';
    const labels = source === subject && isMatch(source, 'input, select, textarea') && !isMatch(source, '[aria-label]');
    const naming = { subject, isReferenced: true, readsHidden };
    return (labels ? labelsOf(source) : [source]).map((each) => spokenText(each, naming)).join(' ');
  };
  return collapse(sources.map(textOf).join(' '));
}

/** @param {Element} element */
function nativeName(element) {
  if (element instanceof HTMLInputElement && /^(submit|reset|button|image)$/.test(element.type)) {
    const isPicture = element.type === 'image';
    const usual = element.type === 'button' ? '' : element.type === 'reset' ? 'Reset' : 'Submit';
    return (isPicture && element.alt) || element.value || (isPicture && element.title) || usual;
  }
  if (element instanceof HTMLImageElement || element instanceof HTMLAreaElement) return element.alt;
  if (element instanceof HTMLOptionElement || element instanceof HTMLOptGroupElement) return element.label;
  const tag = NAMING_CHILD.get(native(element).localName);
  const child = tag && native(element).querySelector(`:scope > ${tag}`);
  if (!child) return '';
  return tag === 'title' ? native(child).textContent : wordsInside(child);
}

/**
 * The name of an element that has no given name and no text.
 * @param {Element} element
 */
export function hintedName(element) {
  const hints = ['title', 'placeholder', 'aria-placeholder'].map((name) =>
    collapse(native(element).getAttribute(name)),
  );
  return shorten(hints.find(Boolean) ?? '', LONGEST_NAME);
}

/**
 * How far the computing of a name has come.
 * @typedef {object} Naming
 * @property {Element} subject What is being named.
 * @property {boolean} isReferenced Whether it has followed a reference, after which it follows no other.
 * @property {boolean} readsHidden Whether the element referred to is hidden, so that all in it counts.
 */

/**
 * The text that a screen reader would say for an element, without any field's value.
 * @param {Element} element
 * @param {Naming} naming
 * @returns {string}
 */
function spokenText(element, naming, depth = 0) {
  const tag = native(element).localName;
  const references = naming.isReferenced ? [] : referencedBy(element, 'aria-labelledby');
  const label =
    (depth > 0 && spokenTextOfAll(references, naming.subject)) ||
    (tag !== 'slot' && collapse(native(element).getAttribute('aria-label'))) ||
    (NAMED_NATIVELY.has(tag) && collapse(nativeName(element)));
  if (label) return ` ${label} `;
  if (depth > DEEPEST_NAME) return '';
  const isVisible = naming.readsHidden || getComputedStyle(element).visibility === 'visible';
  const parts = childrenOf(element).map((child) => {
    if (child instanceof Text) return isVisible ? child.data : '';
    return child instanceof Element ? spokenPart(child, naming, depth + 1) : '';
  });
  const [before, after] = hasStyleSheets(native(element).getRootNode()) ? generatedTextOf(element, tag) : ['', ''];
  const text = before + parts.join('') + after;
  return /\S/.test(text) ? text : (native(element).getAttribute('title') ?? text);
}

/**
 * @param {Element} part
 * @param {Naming} naming
 * @param {number} depth
 */
function spokenPart(part, naming, depth) {
  if (UNRENDERED.has(native(part).localName) || part === naming.subject || isMatch(part, HOLDS_A_VALUE)) return ' ';
  const style = getComputedStyle(part);
  if (!naming.readsHidden && (style.display === 'none' || isMatch(part, '[aria-hidden=true]'))) return '';
  if (!naming.readsHidden && style.visibility !== 'visible' && !native(part).firstElementChild) return '';
  const text = notate(spokenText(part, naming, depth).replace(/\s+/g, ' '), notationOf(part, style));
  const isInline = style.display === 'inline' || style.display === 'contents';
  return isInline && native(part).localName !== 'br' ? text : ` ${text} `;
}

/** @param {Element} element */
export function wordsInside(element) {
  return collapse(spokenText(element, { subject: element, isReferenced: false, readsHidden: false }));
}

/**
 * What a person would call a field.
 * @param {Element} field
 */
export function nameOfField(field) {
  return givenName(field) || hintedName(field) || (wordsBeside(field)[0] ?? '');
}

/**
 * What a field holds, unmasked.
 * @param {Element} field
 */
export function rawValueOf(field) {
  if (field instanceof HTMLInputElement && field.type === 'file')
    return [...(field.files ?? [])].map((file) => file.name).join(', ');
  if (field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement) return field.value;
  if (field instanceof HTMLSelectElement) return [...field.selectedOptions].map((option) => option.label).join(', ');
  if (field instanceof HTMLProgressElement || field instanceof HTMLMeterElement)
    return `${field.value} of ${field.max}`;
  const declared = native(field).getAttribute('aria-valuetext') ?? native(field).getAttribute('aria-valuenow');
  // `innerText` gives an empty line twice.
  const lines = isMatch(field, CODE_EDITOR) ? [...native(field).childNodes] : [];
  const isLine = (/** @type {Node} */ node) =>
    node instanceof HTMLDivElement && !(node.textContent && node.querySelector('br'));
  if (lines.length && lines.every(isLine)) return lines.map((line) => native(line).textContent).join('\n');
  return declared ?? (field instanceof HTMLElement ? native(field).innerText : '');
}

/**
 * What a field holds, as it may be shown.
 * @param {Element} field
 */
export function shownValueOf(field) {
  const sensitive = !(field instanceof HTMLSelectElement) && isSensitiveField(field);
  const value = rawValueOf(field);
  return sensitive && value ? HIDDEN_VALUE : value;
}

/** @param {Element} field */
export function isSensitiveField(field) {
  // A placeholder often shows only the format, and leaves the name to the words beside the field.
  const given = givenName(field);
  return (given ? [given] : [hintedName(field), ...wordsBeside(field)]).some((name) => isSensitive(field, name));
}

/**
 * A few words on an element, for an error.
 * @param {Element} element
 */
export function describe(element) {
  const id = native(element).getAttribute('id');
  const kind = roleOf(element) || native(element).localName + (id ? `#${shorten(id, 40)}` : '');
  const text = isMatch(element, 'textarea, select, html, body') ? '' : wordsInside(element);
  const name = shorten(givenName(element) || text || nameOfField(element), 80);
  return name ? `${kind} ${JSON.stringify(name)}` : kind;
}
