// ARIA roles and states.

import { nearest, startTagOf } from './dom.js';
import { closestMatch, isMatch, native } from './natives.js';

/** @import { StartTag } from './dom.js' */

/** @param {string} list */
const words = (list) => new Set(list.trim().split(/\s+/));

/** Roles that a person operates. */
export const CONTROL_ROLES = words(`button link textbox searchbox combobox checkbox radio switch slider spinbutton
  option menuitem menuitemcheckbox menuitemradio tab treeitem`);
/** Roles that hold a value. */
export const VALUE_ROLES = words('textbox searchbox combobox slider spinbutton progressbar meter');
/** Roles that are called by the text inside them. */
export const NAMED_BY_CONTENT = words(`button link checkbox radio switch option menuitem menuitemcheckbox
  menuitemradio tab treeitem heading generic`);

/** How editable text shows that it is code. */
export const CODE_EDITOR = '[contenteditable][aria-multiline=true][spellcheck=false][autocorrect=off]';
/** A part of a drawn date or time field. */
export const SECTION = '[role=spinbutton][contenteditable]';

const OTHER_ROLES = words(`alert alertdialog application article banner blockquote cell columnheader complementary
  contentinfo dialog feed figure form grid gridcell group heading img list listbox listitem log main menu menubar meter
  navigation progressbar radiogroup region row rowheader search status table tablist tabpanel timer toolbar tooltip
  tree treegrid`);

/** @param {Record<string, string>} table Roles, each with the names that imply it. */
const invert = (table) =>
  new Map(Object.entries(table).flatMap(([role, names]) => [...words(names)].map((name) => [name, role])));

const TAG_ROLES = invert({
  article: 'article',
  blockquote: 'blockquote',
  button: 'button summary',
  cell: 'td',
  complementary: 'aside',
  dialog: 'dialog',
  figure: 'figure',
  form: 'form',
  group: 'fieldset details optgroup',
  heading: 'h1 h2 h3 h4 h5 h6',
  img: 'img svg',
  list: 'ul ol menu',
  listitem: 'li',
  main: 'main',
  meter: 'meter',
  navigation: 'nav',
  option: 'option',
  progressbar: 'progress',
  region: 'section',
  row: 'tr',
  search: 'search',
  status: 'output',
  table: 'table',
  textbox: 'textarea',
  canvas: 'canvas',
  video: 'video',
  audio: 'audio',
});
const INPUT_ROLES = invert({
  button: 'button submit reset image file',
  checkbox: 'checkbox',
  radio: 'radio',
  slider: 'range',
  spinbutton: 'number',
  searchbox: 'search',
});
/** A list of choices that is made of links has only a class to say which are chosen. */
const CHECKED_BY_CLASS = ':is([role=listbox], [role=menu]) :is(a, [role=option], [role=menuitem]).checked';
/** Input types whose format the role does not tell. */
const TELLING_TYPES = words('date time datetime-local month week color file');

/**
 * The element's role, or '' if it has none worth showing.
 * @param {Element} element
 */
export function roleOf(element, start = startTagOf(element)) {
  const implied = impliedRole(element, start);
  if (!start.attributes.includes('role')) return implied;
  const declared = native(element).getAttribute('role')?.toLowerCase().split(' ');
  const known = declared?.find((role) => CONTROL_ROLES.has(role) || OTHER_ROLES.has(role));
  if (known) return known;
  const presentational = declared?.includes('none') || declared?.includes('presentation');
  return presentational && !CONTROL_ROLES.has(implied) ? '' : implied;
}

/**
 * @param {Element} element
 * @param {StartTag} start
 */
function impliedRole(element, start) {
  const { tag, attributes } = start;
  switch (tag) {
    case 'a':
    case 'area':
      return attributes.includes('href') ? 'link' : '';
    case 'input':
      return (
        INPUT_ROLES.get(/** @type {HTMLInputElement} */ (element).type) ??
        (native(element).hasAttribute('list') ? 'combobox' : 'textbox')
      );
    case 'select':
      return isDropDown(element) ? 'combobox' : 'listbox';
    case 'th':
      return native(element).getAttribute('scope') === 'row' ? 'rowheader' : 'columnheader';
    case 'header':
    case 'footer':
      if (closestMatch(element, 'article, aside, main, nav, section, dialog')) return '';
      return tag === 'header' ? 'banner' : 'contentinfo';
    default:
      return isEditor(element, start) ? 'textbox' : (TAG_ROLES.get(tag) ?? '');
  }
}

/** @param {Element} element */
function isDropDown(element) {
  return element instanceof HTMLSelectElement && !element.multiple && element.size <= 1;
}

/**
 * Whether the element is the outermost of an editable region.
 * @param {Element} element
 * @returns {boolean}
 */
export function isEditor(element, { tag, attributes } = startTagOf(element)) {
  const isDesigned = tag === 'body' && native(document).designMode === 'on';
  if (!isDesigned && !attributes.includes('contenteditable')) return false;
  return (
    element instanceof HTMLElement &&
    native(element).isContentEditable &&
    (element === native(document).body || !native(native(element).parentElement)?.isContentEditable)
  );
}

/** @param {Element} element */
export function isControl(element) {
  return CONTROL_ROLES.has(roleOf(element));
}

/** @param {Element} element */
export function isDisabled(element) {
  return (
    nearest(
      element,
      (each) =>
        native(each).getAttribute('aria-disabled') === 'true' ||
        (native(each).localName !== 'fieldset' && isMatch(each, ':disabled')),
    ) !== null
  );
}

/**
 * Whether a box is ticked; `null` for what is no box.
 * @param {Element} element
 * @returns {boolean | 'mixed' | null}
 */
export function checkedState(element) {
  if (element instanceof HTMLInputElement && (element.type === 'checkbox' || element.type === 'radio')) {
    return element.indeterminate ? 'mixed' : element.checked;
  }
  const declared = native(element).getAttribute('aria-checked');
  return declared === 'mixed' || declared === null ? declared : declared === 'true';
}

/**
 * What a snapshot puts in brackets after the name.
 * @param {Element} element
 * @param {string} role
 * @param {StartTag} start
 */
export function statesOf(element, role, { tag, attributes }) {
  /** @type {string[]} */
  const states = [];
  if (role === 'heading') {
    states.push(`level=${Number(native(element).getAttribute('aria-level') ?? tag.slice(1)) || 2}`);
  }
  if (!CONTROL_ROLES.has(role) && !attributes.length) return states;
  const valueOf = (/** @type {string} */ name) =>
    attributes.includes(name) ? native(element).getAttribute(name) : null;
  const isSet = (/** @type {string} */ name) => valueOf(name) === 'true';
  /** @type {(state: string, holds: unknown) => unknown} */
  const add = (state, holds) => holds && states.push(state);
  const checked = tag === 'input' || attributes.includes('aria-checked') ? checkedState(element) : null;
  const details = tag === 'summary' ? native(element).parentElement : null;

  if (tag === 'input' && element instanceof HTMLInputElement)
    add(`type=${element.type}`, TELLING_TYPES.has(element.type));
  add(checked === 'mixed' ? 'checked=mixed' : 'checked', checked);
  add('checked', checked === null && attributes.includes('class') && isMatch(element, CHECKED_BY_CLASS));
  add('playing', (tag === 'video' || tag === 'audio') && element instanceof HTMLMediaElement && !element.paused);
  add('busy', isSet('aria-busy'));
  add('pressed', isSet('aria-pressed'));
  add('selected', tag === 'option' && element instanceof HTMLOptionElement ? element.selected : isSet('aria-selected'));
  add('expanded', isSet('aria-expanded') || native(details)?.hasAttribute('open'));
  add('collapsed', valueOf('aria-expanded') === 'false' || native(details)?.hasAttribute('open') === false);
  add('current', (valueOf('aria-current') ?? 'false') !== 'false');
  add('disabled', isSet('aria-disabled') || (tag !== 'a' && isMatch(element, ':disabled')));
  if (role !== 'link' && role !== 'button') {
    add('required', isSet('aria-required') || attributes.includes('required'));
    add('readonly', isSet('aria-readonly') || attributes.includes('readonly'));
    add('invalid', isSet('aria-invalid') || isUserInvalid(element));
  }
  return states;
}

/**
 * Not every engine knows this selector.
 * @param {Element} element
 */
function isUserInvalid(element) {
  try {
    return isMatch(element, ':user-invalid');
  } catch {
    return false;
  }
}
