// ARIA roles.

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
/** Roles that a person fills in. */
export const FIELD_ROLES = words('textbox searchbox combobox listbox spinbutton slider checkbox radio switch');
/** Roles that are called by the text inside them. */
export const NAMED_BY_CONTENT = words(`button link checkbox radio switch option menuitem menuitemcheckbox
  menuitemradio tab treeitem heading generic`);

/** How editable text shows that it is code. */
export const CODE_EDITOR = '[contenteditable][aria-multiline=true][spellcheck=false][autocorrect=off]';
/** A part of a drawn date or time field. */
export const SECTION = '[role=spinbutton][contenteditable]';

const OTHER_ROLES = words(`alert alertdialog application article banner blockquote cell columnheader complementary
  contentinfo dialog feed figure form grid gridcell group heading img list listbox listitem log main menu menubar meter
  navigation progressbar radiogroup region row rowheader scrollbar search status table tablist tabpanel timer toolbar tooltip
  tree treegrid`);

/** @param {Record<string, string>} table Roles, each with the names that imply it. */
const invert = (table) =>
  new Map(Object.entries(table).flatMap(([role, names]) => [...words(names)].map((name) => [name, role])));

const ROLE_SYNONYMS = invert({ img: 'image', list: 'directory', none: 'presentation generic' });
const TAG_ROLES = invert({
  article: 'article',
  blockquote: 'blockquote',
  button: 'button summary',
  dialog: 'dialog',
  figure: 'figure',
  form: 'form',
  group: 'fieldset details optgroup address hgroup',
  heading: 'h1 h2 h3 h4 h5 h6',
  img: 'svg',
  list: 'ul ol menu',
  main: 'main',
  meter: 'meter',
  navigation: 'nav',
  option: 'option',
  progressbar: 'progress',
  region: 'section',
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
/** A `header`, `footer` or `aside` in one of these is that part's, and no landmark of the page. */
const SECTIONS = 'article, aside, nav, section, [role=article], [role=complementary], [role=navigation], [role=region]';
const SECTIONS_OR_MAIN = `${SECTIONS}, main, dialog, [role=main]`;
const NAMING_ATTRIBUTE = /^aria-(label|labelledby)$|^title$/;
/** With one of these an element keeps its own role, even if it is declared to have none. */
const KEEPS_ITS_ROLE = /^(tabindex|aria-(label|labelledby|describedby))$/;
const WITHOUT_A_ROLE = ':is([role=none], [role=presentation])';
const GRIDS = ':is([role=grid], [role=treegrid])';

/**
 * The element's role, or '' if it has none worth showing.
 * @param {Element} element
 */
export function roleOf(element, start = startTagOf(element)) {
  const implied = impliedRole(element, start);
  if (!start.attributes.includes('role')) return implied;
  const declared = native(element).getAttribute('role')?.toLowerCase().split(/\s+/) ?? [];
  const applies = (/** @type {string} */ role) =>
    role === 'region' || role === 'form'
      ? hasAName(element, start)
      : CONTROL_ROLES.has(role) || OTHER_ROLES.has(role) || role === 'none';
  const role = declared.map((each) => ROLE_SYNONYMS.get(each) ?? each).find(applies) ?? implied;
  if (role !== 'none') return role;
  return CONTROL_ROLES.has(implied) || start.attributes.some((name) => KEEPS_ITS_ROLE.test(name)) ? implied : '';
}

/**
 * @param {Element} element
 * @param {StartTag} start
 */
function hasAName(element, { attributes }) {
  const root = /** @type {Document | ShadowRoot} */ (native(element).getRootNode());
  const isGiven = (/** @type {string} */ name) => {
    const value = native(element).getAttribute(name)?.trim() ?? '';
    return name === 'aria-labelledby' ? value.split(/\s+/).some((id) => native(root).getElementById?.(id)) : value;
  };
  return attributes.some((name) => NAMING_ATTRIBUTE.test(name) && isGiven(name));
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
    case 'img': {
      const isDecoration = native(element).getAttribute('alt') === '' && !attributes.includes('usemap');
      return isDecoration && !hasAName(element, start) ? '' : 'img';
    }
    case 'tr':
    case 'td':
    case 'th':
      return isEditor(element, start) ? 'textbox' : roleInTable(element, tag);
    case 'li':
      if (isEditor(element, start)) return 'textbox';
      return native(native(element).parentElement)?.matches(WITHOUT_A_ROLE) ? '' : 'listitem';
    case 'aside':
      return liesInA(SECTIONS, element) && !hasAName(element, start) ? '' : 'complementary';
    case 'header':
    case 'footer':
      if (liesInA(SECTIONS_OR_MAIN, element)) return '';
      return tag === 'header' ? 'banner' : 'contentinfo';
    default:
      return isEditor(element, start) ? 'textbox' : (TAG_ROLES.get(tag) ?? '');
  }
}

/**
 * @param {string} selector
 * @param {Element} element
 */
function liesInA(selector, element) {
  return Boolean(native(native(element).parentElement)?.closest(selector));
}

/**
 * @param {Element} part
 * @param {string} tag
 */
function roleInTable(part, tag) {
  const table = closestMatch(part, 'table');
  const declared = table && native(table).hasAttribute('role') ? table : null;
  if (declared && isMatch(declared, WITHOUT_A_ROLE)) return '';
  if (tag === 'tr') return 'row';
  if (tag === 'td') return declared && isMatch(declared, GRIDS) ? 'gridcell' : 'cell';
  const scope = native(part).getAttribute('scope')?.toLowerCase();
  if (scope) return scope.startsWith('row') ? 'rowheader' : 'columnheader';
  // The corner of a table with headings both ways is an empty cell.
  const holdsData = (/** @type {Element} */ cell) =>
    isMatch(cell, 'td') && (native(cell).firstElementChild !== null || /\S/.test(native(cell).textContent));
  const beside = [...(native(native(part).parentElement)?.children ?? [])];
  return !closestMatch(part, 'thead') && beside.some(holdsData) ? 'rowheader' : 'columnheader';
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
