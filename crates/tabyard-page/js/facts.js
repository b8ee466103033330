// What a part of the page says, as a list of facts that can be compared with a later reading.

import { checkedState } from './checked.js';
import { contentOf, MAX_DEPTH, shadowOf, startTagOf, UNRENDERED } from './dom.js';
import { generatedTextOf, hasStyleSheets } from './generated.js';
import { rawValueOf } from './names.js';
import { native } from './natives.js';
import { ROW_TYPES } from './rows.js';

/** @import { StartTag } from './dom.js' */

/**
 * @typedef {object} Fact
 * @property {'text' | 'heading' | 'label' | 'hint' | 'field' | 'image' | 'key'} kind A hint is an attribute's words,
 *   and a key is an address or a name in the markup.
 * @property {string} value Unmasked, so it never leaves the page.
 * @property {Element} holder The element that says it, or the button around that.
 * @property {boolean} inButton
 * @property {boolean} inList Whether it lies in a row within the part that was read.
 * @property {boolean} isHidden
 */
/** @typedef {Pick<Fact, 'kind' | 'inList' | 'isHidden'> & { button: Element | null }} Surroundings */

/** The tags and roles of what a page shows for the moment, whatever its record. */
const TRANSIENT = new Set(
  'alert status timer log marquee progress progressbar tooltip menu listbox datalist dialog alertdialog'.split(' '),
);
/** The classes and ids that pages give to what they say about a field. */
const MESSAGE = /error|invalid|validat|feedback|helper|help-|hint/i;
const FIELD_TYPES = new Set('input select textarea textbox searchbox spinbutton slider'.split(' '));
const BOX_TYPES = new Set('checkbox radio switch'.split(' '));
const BUTTON_TYPES = new Set('button summary tab'.split(' '));
const HEADING_TYPES = new Set('h1 h2 h3 h4 h5 h6 heading'.split(' '));
/** Tags that mean nothing without attributes. Most elements are such, and are read at little cost. */
const PLAIN_TAGS = new Set('div span p td b i em strong small'.split(' '));
const LEADS_NOWHERE = /^(#!?$|javascript:|$)/;
/** What a disabled button says until it is ready. */
const BUSY = /…|\.\.\.|ing\b|wait/i;

/** @type {Map<string, Fact['kind']>} */
const ATTRIBUTE_KINDS = new Map([
  ...kinds('hint', 'title aria-label data-original-title data-bs-original-title'),
  ...kinds('hint', 'data-tooltip data-tooltip-content data-tippy-content'),
  ...kinds('image', 'alt src data-src srcset poster xlink:href d points fill'),
  ...kinds('key', 'id name href action formaction onclick datetime value'),
]);
/** Data attributes that follow the pointer, the focus, validation or an editor's language. */
const STATE_ATTRIBUTE =
  /^data-(.*-)?(state|hover(ed)?|focus(ed)?|focus-\w+|active|pressed|highlighted|dirty|touched|(in)?valid|disabled|loading|shrink|placement|mode-id)$/;

/** Beyond so many elements only their text is read. */
const MOST_ELEMENTS = 2000;
/** A list with more rows than this describes no one record. */
const LONGEST_LIST = 50;

/**
 * @param {Fact['kind']} kind
 * @param {string} names
 */
function kinds(kind, names) {
  return names.split(' ').map((name) => /** @type {const} */ ([name, kind]));
}

/**
 * Whether the element is a popup or a message, which is no part of the record around it.
 * @param {Element} element
 * @param {string} type Its role or tag.
 */
export function isTransient(element, type) {
  // The tag `menu` is a plain list.
  return TRANSIENT.has(type) && (type !== 'menu' || native(element).hasAttribute('role'));
}

export class Reading {
  /** @type {Fact[]} */
  facts = [];
  budget = MOST_ELEMENTS;
  /** Those that have been read. @type {Element[]} */
  elements = [];
  /** Each tells whether something is as it was read that can change without the markup. @type {(() => boolean)[]} */
  checks = [];

  /** @param {Element} part */
  constructor(part) {
    this.expectsMessages = native(part).localName === 'form';
    this.visit(part, { kind: 'text', button: null, inList: false, isHidden: false }, 0);
  }

  /** Whether it would read the same again, provided that the part's markup has not changed. */
  stillHolds() {
    return !this.elements.some(shadowOf) && this.checks.every((check) => check());
  }

  /**
   * @template T
   * @param {() => T} read
   */
  checked(read) {
    const value = read();
    this.checks.push(() => read() === value);
    return value;
  }

  /**
   * @param {Fact['kind']} kind
   * @param {string | null} value
   * @param {Element} element
   * @param {Surroundings} around
   */
  add(kind, value, element, { button, inList, isHidden }) {
    if (value === null || (value === '' && kind !== 'field')) return;
    this.facts.push({ kind, value, holder: button ?? element, inButton: button !== null, inList, isHidden });
  }

  /**
   * @param {Element} element
   * @param {Surroundings} above
   * @param {number} depth
   * @returns {'inLongList' | void}
   */
  visit(element, above, depth) {
    const start = startTagOf(element);
    const { tag, attributes } = start;
    const isBeyondReach = this.budget-- <= 0 || depth > MAX_DEPTH;
    if (!attributes.length && PLAIN_TAGS.has(tag) && !isBeyondReach)
      return this.readContent(element, tag, above, depth);
    if (UNRENDERED.has(tag)) return;
    const type = (attributes.includes('role') && native(element).getAttribute('role')) || tag;
    if (depth > 0 && (isTransient(element, type) || (this.expectsMessages && isMessage(element, attributes)))) return;
    const isListed = depth > 0 && ROW_TYPES.has(type);
    if (isListed && isInLongList(element)) return 'inLongList';
    if (isBeyondReach) return this.add('key', native(element).textContent, element, above);

    const isStyled = attributes.includes('class') || attributes.includes('style');
    const style = isStyled ? getComputedStyle(element) : null;
    const isButton = !above.button && actsAsButton(element, type, attributes);
    /** @type {Surroundings} */
    const here = {
      kind: HEADING_TYPES.has(type) ? 'heading' : tag === 'label' || tag === 'legend' ? 'label' : above.kind,
      button: isButton ? element : above.button,
      inList: above.inList || isListed,
      isHidden:
        above.isHidden ||
        (depth > 0 &&
          (attributes.includes('hidden') || (style !== null && this.checked(() => style.display) === 'none'))),
    };
    const isField =
      !isButton && (FIELD_TYPES.has(tag) || FIELD_TYPES.has(type) || isDrawnField(element, type, attributes));
    if (attributes.length) this.readAttributes(element, start, isField, here);
    if (isField || BOX_TYPES.has(type))
      this.add(
        'field',
        this.checked(() => valueOfField(element)),
        element,
        here,
      );
    if (isField) return void (this.expectsMessages ||= !isBoxOrHidden(element));
    if (!native(element).hasChildNodes() && hasStyleSheets(native(element).getRootNode()))
      this.add(
        here.kind,
        this.checked(() => generatedTextOf(element, tag).join('').trim()),
        element,
        here,
      );
    if (style) this.readLooks(element, start, style, here);
    const mayBeBusy = isButton && (attributes.includes('disabled') || attributes.includes('aria-disabled'));
    if (!(mayBeBusy && isBusy(element))) this.readContent(element, tag, here, depth);
  }

  /**
   * @param {Element} element
   * @param {string} tag
   * @param {Surroundings} here
   * @param {number} depth
   */
  readContent(element, tag, here, depth) {
    // Frameworks write one phrase as several text nodes.
    let [run, skippedTag] = ['', ''];
    this.elements.push(element);
    for (const child of contentOf(element, undefined, tag)) {
      if (typeof child === 'string') {
        run += child;
        continue;
      }
      if (run) this.add(here.kind, run.trim(), element, here);
      run = '';
      if (skippedTag && native(child).localName === skippedTag) continue;
      const isLeftOut = this.visit(child, here, depth + 1) === 'inLongList';
      if (isLeftOut && ROW_TYPES.has(native(child).localName)) skippedTag = native(child).localName;
    }
    this.add(here.kind, run.trim(), element, here);
  }

  /**
   * @param {Element} element
   * @param {StartTag} start
   * @param {boolean} isField
   * @param {Surroundings} here
   */
  readAttributes(element, { tag, attributes }, isField, here) {
    // A picture that loads late is known by the address that it is going to have.
    const isLazy = attributes.includes('data-src');
    for (const name of attributes) {
      const kind = ATTRIBUTE_KINDS.get(name) ?? (name.startsWith('data-') && !STATE_ATTRIBUTE.test(name) && 'key');
      if (!kind || (isLazy && (name === 'src' || name === 'srcset'))) continue;
      // Frameworks copy a field's text to this attribute.
      if (name === 'value' && isField && !isBox(element)) continue;
      const isPicture = name === 'href' && (tag === 'use' || tag === 'image');
      const isCaption = name === 'value' && tag === 'input' && !isField;
      const own = isPicture ? 'image' : isCaption ? 'text' : kind === 'hint' && isField ? 'label' : kind;
      this.add(own, native(element).getAttribute(name), element, here);
    }
  }

  /**
   * Pictures that are drawn by styles: a background, an icon font's glyph or a patch of colour.
   * @param {Element} element
   * @param {StartTag} start
   * @param {CSSStyleDeclaration} style
   * @param {Surroundings} here
   */
  readLooks(element, { tag, attributes }, style, here) {
    const backgroundImage = this.checked(() => style.backgroundImage);
    const inline = (attributes.includes('style') && native(element).getAttribute('style')) || '';
    // An engine without layout computes no backgrounds.
    const source = backgroundImage?.includes('url(') ? backgroundImage : inline;
    if (source) this.add('image', /url\(["']?(.*?)["']?\)/.exec(source)?.[1] ?? null, element, here);
    if (!(inline || tag === 'i') || native(element).hasChildNodes()) return;
    if (tag === 'i') this.add('image', native(element).getAttribute('class'), element, here);
    this.add('image', /background(-color)?:[^;(]*(\(.*?\))?/.exec(inline)?.[0] ?? null, element, here);
  }
}

/** @param {Element} row */
function isInLongList(row) {
  const list = native(row).parentElement;
  return Boolean(native(list)?.children[LONGEST_LIST]);
}

/**
 * Whether an element is marked as a message, and is no wrapper around another field.
 * @param {Element} element
 * @param {string[]} attributes
 */
function isMessage(element, attributes) {
  const isMarked = (/** @type {string} */ name) =>
    name === 'aria-live' ||
    ((name === 'class' || name === 'id') && MESSAGE.test(native(element).getAttribute(name) ?? ''));
  return (
    attributes.some(isMarked) &&
    !/^(input|select|textarea|label|button)$/.test(native(element).localName) &&
    !native(element).querySelector('input, select, textarea, button, h1, h2, h3, h4')
  );
}

/**
 * @param {Element} element
 * @param {string} type Its role or tag.
 * @param {string[]} attributes
 */
function actsAsButton(element, type, attributes) {
  if (type === 'input') return /^(submit|reset|button|image)$/.test(/** @type {HTMLInputElement} */ (element).type);
  if (type !== 'a') return BUTTON_TYPES.has(type);
  return attributes.includes('href') && LEADS_NOWHERE.test(native(element).getAttribute('href') ?? '');
}

/**
 * @param {Element} element
 * @param {string} type Its role or tag.
 * @param {string[]} attributes
 */
function isDrawnField(element, type, attributes) {
  if (type === 'combobox') return !native(element).querySelector('input');
  return attributes.includes('contenteditable') || (type === 'code' && attributes.includes('role'));
}

/** @param {Element} button */
function isBusy(button) {
  const isOff = native(button).hasAttribute('disabled') || native(button).getAttribute('aria-disabled') === 'true';
  return isOff && BUSY.test(native(button).textContent);
}

/** @param {Element} field */
function isBox(field) {
  return checkedState(field) !== null;
}

/**
 * Whether a field is one that takes no text, and so draws no messages about its text.
 * @param {Element} field
 */
export function isBoxOrHidden(field) {
  return isBox(field) || (field instanceof HTMLInputElement && field.type === 'hidden');
}

/** @param {Element} field */
function valueOfField(field) {
  const checked = checkedState(field);
  if (checked !== null) return checked ? 'checked' : 'unchecked';
  if (field instanceof HTMLSelectElement) return `${rawValueOf(field)} ${field.value}`.trim();
  const isNative = field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement;
  // Unlike the drawn text, this needs no layout and does not depend on it.
  return isNative ? rawValueOf(field) : (native(field).getAttribute('aria-valuenow') ?? native(field).textContent);
}
