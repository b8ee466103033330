// What has been typed and chosen in a document, to be entered again once it has been loaded anew.

import { collapse, focusedElement, isFrame, nearest, treeRoots } from './dom.js';
import { isCodeEditor } from './editors.js';
import { announceChange, setValue } from './fields.js';
import { idOf } from './handles.js';
import { givenName, isSensitiveField } from './names.js';
import { isMatch, native } from './natives.js';
import { changedMsAgo, hasSentARequest } from './requests.js';
import { readScope, scopesOf } from './scopes.js';

const CONTROLS = 'input, textarea, select, [contenteditable]:not([contenteditable=false])';
const WITHOUT_A_DRAFT = 'input:is([type=hidden], [type=submit], [type=button], [type=reset], [type=image])';
const HEADINGS_AND_CONTROLS = `h1, h2, h3, ${CONTROLS}`;
const MOST_DRAFTS = 2000;
const LONGEST_DRAFT = 2_000_000;
const LONGEST_COMPARED_TEXT = 50_000;

/**
 * @typedef {object} Draft
 * @property {string} place What tells its control from the others.
 * @property {string} original The control's state before it was first changed.
 * @property {string} state
 * @property {string} html An editor's markup.
 * @property {boolean} isText Whether it is a text rather than a box or a list.
 * @property {number | null} changedMsAgo
 * @property {boolean} hasSent Whether the page answered its `change` event with a request, which may have been a POST.
 * @property {boolean} wouldBeResent Whether entering it would make the page repeat a request.
 */

/** @type {WeakMap<Element, string>} */
const originals = new WeakMap();

// A framework copies each edit to the attribute that would otherwise tell the original.
for (const type of ['focusin', 'beforeinput'])
  addEventListener(type, (event) => noteOriginal(event.composedPath()[0]), true);

/** @param {EventTarget} target */
function noteOriginal(target) {
  const control = target instanceof Element && nearest(target, (each) => isMatch(each, CONTROLS));
  if (control && !originals.has(control) && !isToggle(control)) originals.set(control, stateOf(control));
}

/**
 * @param {Element} control
 * @returns {control is HTMLInputElement & { type: 'checkbox' | 'radio' }}
 */
function isToggle(control) {
  return isMatch(control, 'input[type=checkbox], input[type=radio]');
}

/** @param {Element} control */
function stateOf(control) {
  if (isToggle(control)) return String(control.checked);
  if (control instanceof HTMLSelectElement)
    return JSON.stringify([...control.selectedOptions].map(({ value }) => value));
  if (control instanceof HTMLInputElement || control instanceof HTMLTextAreaElement) return control.value;
  return control instanceof HTMLElement ? native(control).innerText.trim() : '';
}

/** @param {Element} control */
function originalOf(control) {
  const noted = originals.get(control);
  if (noted !== undefined || !isMatch(control, 'input, textarea, select')) return noted ?? stateOf(control);
  // A copy in a form of its own shows what a reset would leave.
  const form = native(document).createElement('form');
  const copy = native(form).appendChild(/** @type {Element} */ (native(control).cloneNode(true)));
  native(form).reset();
  return stateOf(copy);
}

/**
 * What the row of a control says of its record. Ids are left out, since a framework makes new ones for each load.
 * @param {Element} control
 */
function recordOf(control) {
  const row = scopesOf(control).find(({ namesRecord }) => namesRecord);
  return (row ? readScope(row) : []).flatMap(({ kind, value, holder, inButton }) => {
    if (kind === 'field') return isMatch(holder, 'input[type=hidden]') ? [] : [originalOf(holder)];
    return inButton || (kind === 'key' && !(holder instanceof HTMLAnchorElement)) ? [] : [value];
  });
}

/**
 * Each control with its place: its own names, the heading before it and its row's record. Controls that agree in all
 * these are told apart by their order, for as long as there are as many.
 */
function controlsByPlace(roots = treeRoots()) {
  /** @type {Map<string, Element[]>} */
  const alike = new Map();
  for (const root of roots) {
    let heading = '';
    for (const element of native(root).querySelectorAll(HEADINGS_AND_CONTROLS)) {
      if (isMatch(element, WITHOUT_A_DRAFT)) continue;
      if (!isMatch(element, CONTROLS)) {
        if (!nearest(element, (each) => isMatch(each, CONTROLS))) heading = collapse(native(element).textContent);
        continue;
      }
      const names = ['type', 'name', isToggle(element) ? 'value' : 'placeholder'];
      const own = [native(element).localName, ...names.map((name) => native(element).getAttribute(name))];
      const key = JSON.stringify([own, collapse(givenName(element)), heading, recordOf(element)]);
      if (!alike.get(key)?.push(element)) alike.set(key, [element]);
    }
  }
  const placed = [...alike].flatMap(([key, controls]) =>
    controls.map((control, at) => /** @type {[string, Element]} */ ([`${key}${at}/${controls.length}`, control])),
  );
  return new Map(placed);
}

/** @param {(Document | ShadowRoot)[]} roots */
function framesIn(roots) {
  return roots
    .flatMap((root) => [...native(root).querySelectorAll('iframe, frame')])
    .filter(isFrame)
    .map(idOf);
}

/**
 * A text can be entered without a `change` event, but a box or a list cannot.
 * @param {Element} control
 */
function requestsOf(control) {
  const [isText, hasSent] = [!isToggle(control) && !(control instanceof HTMLSelectElement), hasSentARequest(control)];
  return { isText, hasSent, changedMsAgo: changedMsAgo(control), wouldBeResent: hasSent && !isText };
}

export function saveDrafts() {
  const roots = treeRoots();
  /** @type {Draft[]} */
  const drafts = [];
  let [leftOut, focus] = [0, ''];
  const focused = focusedElement();
  for (const [place, control] of controlsByPlace(roots)) {
    if (control === focused) focus = place;
    const [original, state] = [originalOf(control), stateOf(control)];
    const isCode = originals.has(control) && isCodeEditor(control);
    if (original === state && !isCode) continue;
    const html = isMatch(control, 'input, textarea, select') ? '' : native(control).innerHTML;
    const canBeKept = !isCode && !isMatch(control, 'input[type=file]') && !isSensitiveField(control);
    const fits = drafts.length < MOST_DRAFTS && state.length + html.length <= LONGEST_DRAFT;
    if (canBeKept && fits) drafts.push({ place, original, state, html, ...requestsOf(control) });
    else leftOut++;
  }
  const scroll = { x: scrollX, y: scrollY };
  return { address: location.href, words: wordsOfPage(), drafts, leftOut, focus, scroll, frames: framesIn(roots) };
}

/** What the page says apart from what can be entered in it. */
function wordsOfPage() {
  const editors = [...native(document).querySelectorAll('[contenteditable]:not([contenteditable=false])')];
  const all = collapse(native(native(document).body)?.innerText);
  const withoutEdits = editors.reduce((words, editor) => words.replace(collapse(stateOf(editor)), ''), all);
  return withoutEdits.replaceAll(' ', '').slice(0, LONGEST_COMPARED_TEXT);
}

/**
 * A page may put a time or a token into its query. A query that has lost or changed something may also name another
 * record, so then the page must say the same as before.
 * @param {string} address
 * @param {string} words
 */
function isSamePage(address, words) {
  const [before, now] = [new URL(address), new URL(location.href)];
  const keepsQuery = [...before.searchParams].every(([name, value]) => now.searchParams.getAll(name).includes(value));
  before.search = now.search;
  return before.href === now.href && (keepsQuery || wordsOfPage() === words);
}

/**
 * Gives the drafts that have found no control yet. One that shows something other than it did, as it would for
 * another record, is not theirs.
 * @param {{ address: string, words: string, drafts: Draft[], focus: string, scroll: { x: number, y: number } }} saved
 */
export function restoreDrafts({ address, words, drafts, focus, scroll }) {
  const roots = treeRoots();
  if (!isSamePage(address, words)) return { drafts, frames: [] };
  const controls = controlsByPlace(roots);
  const isLeft = (/** @type {Draft} */ draft) => {
    const control = controls.get(draft.place);
    if (!control) return true;
    if (stateOf(control) === draft.original && !isSensitiveField(control)) enterDraft(control, draft);
    return stateOf(control) !== draft.state;
  };
  const left = drafts.filter(isLeft);
  const focused = controls.get(focus);
  if (focused instanceof HTMLElement) native(focused).focus({ preventScroll: true });
  scrollTo({ left: scroll.x, top: scroll.y, behavior: 'instant' });
  return { drafts: left, frames: framesIn(roots) };
}

/**
 * @param {Element} control
 * @param {Draft} draft
 */
function enterDraft(control, { original, state, html, hasSent, wouldBeResent }) {
  if (wouldBeResent || isMatch(control, ':disabled, [readonly]')) return;
  if (isToggle(control)) return control.click();
  originals.set(control, original);
  if (control instanceof HTMLSelectElement) {
    const chosen = JSON.parse(state);
    const values = [...control.options].map(({ value }) => value);
    if (!chosen.every((/** @type {string} */ value) => values.includes(value))) return;
    for (const option of control.options) option.selected = chosen.includes(option.value);
  } else if (control instanceof HTMLInputElement || control instanceof HTMLTextAreaElement) {
    setValue(control, state);
  } else if (control instanceof HTMLElement) {
    native(control).focus();
    getSelection()?.selectAllChildren(control);
    return void native(document).execCommand('insertHTML', false, html);
  }
  if (hasSent) native(control).dispatchEvent(new Event('input', { bubbles: true, composed: true }));
  else announceChange(control);
}
