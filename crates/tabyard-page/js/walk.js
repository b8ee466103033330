// One walk over the drawn tree that finds what a snapshot shows.

import { isDelegatedRow, namesACommand, reachOf } from './delegation.js';
import { drawnContentOf, isFolded, isFrame, isWholePage, MAX_DEPTH, mayClip } from './dom.js';
import { shorten, startTagOf, UNRENDERED } from './dom.js';
import { codeEditors, drawnCode } from './editors.js';
import { generatedTextOf, hasStyleSheets } from './generated.js';
import { cellsFromAbove } from './grid.js';
import { areasOf } from './image-map.js';
import { plainTextOf } from './markdown.js';
import { finishName } from './item-names.js';
import { givenName, hintedName, labelsOf, nameOfField, shownValueOf, wordsInside } from './names.js';
import { closestMatch, isMatch, native } from './natives.js';
import { notationOf } from './notation.js';
import {
  canBeActedOn,
  joinParts,
  joinShortTexts,
  KEPT_BLANK,
  newItem,
  notateParts,
  simplify,
  wordsOf,
} from './outline.js';
import { CONTROL_ROLES, FIELD_ROLES, isEditor, NAMED_BY_CONTENT, roleOf, SECTION, VALUE_ROLES } from './roles.js';
import { isRow } from './rows.js';
import { canScroll } from './scroll.js';
import { HIDDEN_VALUE } from './sensitive.js';
import { activeDescendant, statesOf } from './states.js';
import { fieldLabelIds, isNoTarget, isUnderstudy } from './targets.js';
import { hasPointerListener } from './unseen.js';
import { isDecoration } from './unspoken.js';

/** @import { StartTag } from './dom.js' */
/** @import { Child, Item, Options, Part } from './outline.js' */

const LONGEST_VALUE = 5000;
const LONGEST_REPEATED_CELL = 60;
/** A block of more parts than this is no card. */
const LARGEST_CARD = 80;
const TABLE_ROLES = new Set(['table', 'grid', 'treegrid']);
const FRAME_TAGS = new Set(['iframe', 'frame', 'object']);
const FLOATING = new Set(['absolute', 'fixed', 'sticky']);
/** Most of a large page is these. Without attributes they are in its flow. */
const PLAIN_PARTS = new Set(['td', 'tr', 'li', 'span', 'p']);
/** Its list only holds the value of a drawn control, which shows the options when it opens. */
const UNCHOSEN_AND_UNSEEN = 'select[tabindex="-1"]:is([hidden], [aria-hidden=true]) :not(:checked)';
const MAY_BE_CONTROL = 'a[href], button, input, select, textarea, summary, [controls], [role]';

/**
 * What an element hands down to its children.
 * @typedef {object} Inherited
 * @property {number} depth
 * @property {StartTag} start Its own.
 * @property {string} display Its own.
 * @property {boolean} visible
 * @property {boolean} pointer Its cursor is a hand, so that a child's says nothing new.
 * @property {boolean} muted Its text is already some control's name, or is decoration.
 * @property {boolean} inControl
 * @property {string[] | null} unspoken Gathers the words that are drawn in an item, and are no part of its name.
 * @property {boolean} hasStyleSheets
 * @property {number} reach How many levels further down a listener may stand for rows.
 * @property {'' | 'flow' | 'all'} folded What an ancestor cuts off: absolute boxes escape `flow`.
 * @property {boolean} preformatted
 */

/** @type {Inherited} */
const AT_THE_TOP = {
  depth: 0,
  start: { tag: '', attributes: [] },
  display: '',
  visible: true,
  pointer: false,
  muted: false,
  inControl: false,
  unspoken: null,
  hasStyleSheets: false,
  reach: 0,
  folded: '',
  preformatted: false,
};

export class Walk {
  tooDeep = false;
  /** The elements that are out of the page's flow, and so may cover others. @type {Element[]} */
  floating = [];
  editors = codeEditors();
  /** Found on first use, since that searches the whole page. @type {Set<string> | undefined} */
  labelIds;
  active = activeDescendant();
  /** Every item, also those that get no line. @type {Item[]} */
  items = [];
  /** The cells to repeat before a cell, or at the end of a row. @type {Map<Element, Element[]>} */
  carried = new Map();

  /**
   * @param {Element | null} scope
   * @param {Pick<Options, 'maxNodes' | 'interactiveOnly'>} options
   * @param {Set<Node>} [leftOut]
   */
  constructor(scope, options, leftOut) {
    this.budget = options.maxNodes;
    this.interactiveOnly = options.interactiveOnly;
    this.leftOut = leftOut;
    /** @type {Part[]} */
    const parts = [];
    const root = scope ?? native(document).documentElement;
    if (root) this.visit(root, { ...AT_THE_TOP, hasStyleSheets: hasStyleSheets(native(root).getRootNode()) }, parts);
    this.roots = joinParts(parts);
  }

  /**
   * @param {Element} element
   * @param {Inherited} above
   * @param {Part[]} parts
   */
  visit(element, above, parts) {
    const start = startTagOf(element);
    const { tag, attributes } = start;
    if (UNRENDERED.has(tag) || tag === 'area' || attributes.includes('inert')) return;
    if (attributes.includes('tabindex') && isUnderstudy(element)) return;
    if (tag === 'option' && isMatch(element, UNCHOSEN_AND_UNSEEN)) return;
    const style = getComputedStyle(element);
    const display = style.display;
    if (display === 'none') return;
    if (above.depth > MAX_DEPTH) return void (this.tooDeep = true);

    const isStyled = attributes.length > 0 || !PLAIN_PARTS.has(tag);
    if (isStyled && FLOATING.has(style.position)) this.floating.push(element);
    const clips = mayClip(tag, display) && style.overflow !== 'visible';
    const here = inherit(element, start, style, display, above, clips);
    const input = here.visible && this.editors.get(element);
    if (input) return void parts.push(this.codeEditor(element, input, style, here));
    const standsFor =
      here.visible && tag === 'label' && element instanceof HTMLLabelElement ? undrawnControlOf(element) : null;
    const subject = standsFor ?? element;
    const subjectStart = standsFor ? startTagOf(standsFor) : start;
    let role = !here.visible ? '' : FRAME_TAGS.has(tag) && isFrame(element) ? 'iframe' : roleOf(subject, subjectStart);
    const isControl = CONTROL_ROLES.has(role) || role === 'listbox' || (role === 'group' && hasSections(element));
    const abilities = here.visible && role !== 'iframe' ? abilitiesOf(element, start, style, clips) : [];
    const mayBeClicked = here.visible && role !== 'iframe' && !here.inControl;
    const isHeardRow = mayBeClicked && above.reach > 0 && isDelegatedRow(element, display);
    const listens = mayBeClicked && hasPointerListener(element, attributes);
    const isPlainTarget = isControl || abilities.length > 0 || (mayBeClicked && looksClickable(element, above, here));
    const actionable = isPlainTarget || isHeardRow || (mayBeClicked && mayBeTarget(element, start, listens));
    if (isHeardRow) here.reach = 0;
    else if (listens) here.reach = reachOf(element, here.pointer);
    if (actionable) role ||= 'generic';
    if (tag === 'pre' && here.visible && native(document).contentType === 'text/html') role ||= 'code';
    if (here.muted && !actionable && role !== 'iframe') role = '';
    if (role !== 'row') this.repeatCells(element, parts);
    // A cell that is not visible still takes its place.
    if (!here.visible && above.visible && tag === 'td') role = 'cell';
    if (!role) return this.visitWrapper(element, style, here, parts);

    const item = newItem(role, subject, givenName(subject, subjectStart), actionable);
    item.states = [...statesOf(subject, role, subjectStart), ...abilities];
    if (subject === this.active) item.states.push('active');
    here.inControl ||= CONTROL_ROLES.has(role);
    here.muted &&= !actionable;
    const isInAName = here.unspoken !== null;
    /** @type {string[]} */
    const unspoken = NAMED_BY_CONTENT.has(role) && role !== 'generic' ? (here.unspoken = []) : [];
    this.readInto(item, subjectStart, element, style, here);
    if (actionable && !isControl && !abilities.length)
      item.actionable = !isNoTarget(item, isPlainTarget, (this.labelIds ??= fieldLabelIds()));
    finishName(item, unspoken, isInAName);
    if (item.name && !item.actionable && !item.namedByContent) above.unspoken?.push(wordsOf(item.children));
    this.items.push(item);
    for (const part of simplify(item)) {
      if (part === item && (item.actionable || !this.interactiveOnly)) this.budget--;
      parts.push(part);
    }
  }

  /**
   * Gives an item its value and its children.
   * @param {Item} item
   * @param {StartTag} start Of the item's element.
   * @param {Element} element What is drawn for it.
   * @param {CSSStyleDeclaration} style
   * @param {Inherited} here
   */
  readInto(item, start, element, style, here) {
    const [{ role, element: subject }, { tag }] = [item, here.start];
    if (holdsValue(subject, role, start)) {
      item.name ||= FIELD_ROLES.has(role) ? nameOfField(subject) : hintedName(subject);
      if (!isChoiceOrButton(subject))
        item.value = shorten(
          shownValueOf(subject)
            .trim()
            .replace(/^\u200b$/, ''),
          LONGEST_VALUE,
        );
      if (item.value !== HIDDEN_VALUE) item.children = this.controlsWithin(element, style, here);
    } else if (tag === 'img' && element instanceof HTMLImageElement) {
      item.children = areasOf(element).map((area) => newItem('link', area, givenName(area) || hintedName(area), true));
    } else if (role !== 'iframe' && tag !== 'option' && tag !== 'canvas') {
      if (TABLE_ROLES.has(role)) for (const [before, cells] of cellsFromAbove(element)) this.carried.set(before, cells);
      /** @type {Part[]} */
      const inner = [];
      this.visitChildren(element, style, here, inner);
      if (role === 'row') this.repeatCells(element, inner);
      item.children = joinParts(inner, here.preformatted);
    }
  }

  /**
   * An element that gets no line still ends one, unless it is inline.
   * @param {Element} element
   * @param {CSSStyleDeclaration} style
   * @param {Inherited} here
   * @param {Part[]} parts
   */
  visitWrapper(element, style, here, parts) {
    const { display, start } = here;
    const isInline = start.tag !== 'br' && (display.startsWith('inline') || display === 'contents');
    const gap = !isInline ? null : display === 'inline' || display === 'contents' ? '' : ' ';
    const first = parts.push(gap);
    const label = here.unspoken && here.visible && !here.muted ? labelOfWrapper(element, start) : '';
    this.visitChildren(element, style, here, parts);
    const labelled = label ? joinParts(parts.slice(first)) : [];
    if (label && !labelled.some(canBeActedOn)) {
      here.unspoken?.push(wordsOf(labelled));
      parts.splice(first, Infinity, ` ${label} `);
    }
    const mayBeCard = !isInline && !here.preformatted && parts.length - first <= LARGEST_CARD;
    if (mayBeCard && parts.includes(null, first) && !here.unspoken && isRow(element, start.tag)) {
      const children = joinShortTexts(joinParts(parts.splice(first)));
      for (const child of children) parts.push(child, null);
    }
    parts.push(gap);
  }

  /**
   * Keeps the cells of a row under their headings, beside one that reaches down from above.
   * @param {Element} element
   * @param {Part[]} parts
   */
  repeatCells(element, parts) {
    if (!this.carried.size) return;
    for (const cell of this.carried.get(element) ?? []) {
      const item = newItem(roleOf(cell) || 'cell', cell, '', false);
      item.states = statesOf(cell, item.role, startTagOf(cell)).filter((state) => state.startsWith('colspan'));
      item.value = shorten(plainTextOf(cell), LONGEST_REPEATED_CELL);
      parts.push(item);
    }
  }

  /**
   * @param {Element} element
   * @param {CSSStyleDeclaration} style
   * @param {Inherited} here
   * @param {Part[]} parts
   */
  visitChildren(element, style, here, parts) {
    const start = parts.length;
    const isRead = here.visible && !here.muted;
    const generated = isRead && here.hasStyleSheets ? generatedTextOf(element, here.start.tag) : null;
    if (generated?.[0]) parts.push(generated[0]);
    let drawsText;
    for (const child of drawnContentOf(element, style, this.leftOut, here.start.tag, here.display)) {
      if (this.budget < 0) return;
      if (typeof child !== 'string') {
        this.visit(child, here, parts);
      } else if (child && (drawsText ??= isRead && isDrawnText(element, style))) {
        if (here.preformatted) addLines(child, parts);
        else parts.push(child);
      }
    }
    if (generated?.[1]) parts.push(generated[1]);
    const notation = notationOf(element, style, here.start);
    if (notation) for (const part of notateParts(parts.splice(start), notation)) parts.push(part);
  }

  /**
   * One item for all that a code editor is made of.
   * @param {Element} element
   * @param {Element} input What takes its keys.
   * @param {CSSStyleDeclaration} style
   * @param {Inherited} here
   * @returns {Item}
   */
  codeEditor(element, input, style, here) {
    /** @type {(child: Child) => Child[]} */
    const controls = (child) => {
      if (typeof child === 'string' || child.element === input) return [];
      return CONTROL_ROLES.has(child.role) ? [child] : child.children.flatMap(controls);
    };
    this.budget--;
    const item = newItem('textbox', element, givenName(input), true);
    item.value = shorten(drawnCode(element), LONGEST_VALUE);
    item.children = this.controlsWithin(element, style, here).flatMap(controls);
    this.items.push(item);
    return item;
  }

  /**
   * The controls inside an element whose text is already shown as its value.
   * @param {Element} element
   * @param {CSSStyleDeclaration} style
   * @param {Inherited} here
   */
  controlsWithin(element, style, here) {
    if (element instanceof HTMLSelectElement || !native(element).querySelector(MAY_BE_CONTROL)) return [];
    /** @type {Part[]} */
    const parts = [];
    this.visitChildren(element, style, { ...here, muted: true }, parts);
    return joinParts(parts);
  }
}

/**
 * @param {string} text Preformatted.
 * @param {Part[]} parts
 */
function addLines(text, parts) {
  const lines = text.replaceAll('\t', '    ').replaceAll(' ', KEPT_BLANK).split('\n');
  lines.forEach((line, at) => (at ? parts.push(null, line) : parts.push(line)));
}

/**
 * What an element without a role stands for in the name of the item around it, if that is not its text.
 * @param {Element} element
 * @param {StartTag} start
 */
function labelOfWrapper(element, start) {
  return start.tag !== 'slot' && start.attributes.some((name) => name.startsWith('aria-label'))
    ? givenName(element, start)
    : '';
}

/**
 * @param {Element} element
 * @param {StartTag} start
 * @param {CSSStyleDeclaration} style
 * @param {string} display
 * @param {Inherited} above
 * @param {boolean} clips
 * @returns {Inherited}
 */
function inherit(element, start, style, display, above, clips) {
  const { tag, attributes } = start;
  let folded = above.folded;
  if (folded && (style.position === 'fixed' || (folded === 'flow' && style.position === 'absolute'))) folded = '';
  // A field stays, since pages shrink real ones to nothing and draw their own.
  if (!folded && clips && tag !== 'input' && isFolded(element, style)) folded = 'flow';
  if (folded && style.position !== 'static') folded = 'all';
  const isAriaHidden = attributes.includes('aria-hidden') && native(element).getAttribute('aria-hidden') === 'true';
  const visible = !folded && style.visibility === 'visible';
  const hasUnspokenWords = isAriaHidden && !above.muted && visible && !isDecoration(element, style);
  if (hasUnspokenWords) above.unspoken?.push(wordsInside(element));
  const isSilenced = isAriaHidden && !(hasUnspokenWords && !above.unspoken);
  const control = tag === 'label' && element instanceof HTMLLabelElement ? element.control : null;
  return {
    depth: above.depth + 1,
    start,
    display,
    visible,
    pointer: style.cursor === 'pointer',
    muted: above.muted || isSilenced || (control !== null && isNamedByLabels(control)),
    inControl: above.inControl || control !== null,
    unspoken: above.unspoken,
    hasStyleSheets: above.hasStyleSheets || tag.includes('-'),
    reach: above.reach && above.reach - 1,
    folded,
    preformatted: above.preformatted || tag === 'pre',
  };
}

/**
 * @param {Element} parent
 * @param {CSSStyleDeclaration} style
 */
function isDrawnText(parent, style) {
  if (
    parent instanceof SVGElement &&
    !(parent instanceof SVGTextContentElement || parent instanceof SVGForeignObjectElement)
  )
    return false;
  return style.fontSize !== '0px';
}

/** @param {Element} control */
function isNamedByLabels(control) {
  return !native(control).hasAttribute('aria-label') && !native(control).hasAttribute('aria-labelledby');
}

/**
 * The control that this label stands in for, because only the label is drawn.
 * @param {HTMLLabelElement} label
 */
function undrawnControlOf(label) {
  const control = label.control;
  if (!control || native(control).checkVisibility({ visibilityProperty: true }) || isUnderstudy(control)) return null;
  return labelsOf(control).find((each) => each.checkVisibility()) === label ? control : null;
}

/**
 * What can be done to an element that its role does not say.
 * @param {Element} element
 * @param {StartTag} start
 * @param {CSSStyleDeclaration} style
 * @param {boolean} clips
 */
function abilitiesOf(element, { attributes }, style, clips) {
  const abilities = [];
  if (attributes.includes('draggable') && native(element).getAttribute('draggable') === 'true')
    abilities.push('draggable');
  if (clips && !isMatch(element, 'textarea, select') && canScroll(element, style)) abilities.push('scrollable');
  return abilities;
}

/**
 * @param {Element} element
 * @param {Inherited} above
 * @param {Inherited} here
 */
function looksClickable(element, above, here) {
  const { tag } = here.start;
  const drawsControls =
    tag === 'canvas' || ((tag === 'video' || tag === 'audio') && native(element).hasAttribute('controls'));
  return drawsControls || (here.pointer && !above.pointer && !isWholePage(element));
}

/**
 * @param {Element} element
 * @param {StartTag} start
 * @param {boolean} listens
 */
function mayBeTarget(element, { attributes }, listens) {
  const reachable = attributes.includes('tabindex') && Number(native(element).getAttribute('tabindex')) >= 0;
  return (listens || reachable || namesACommand(attributes)) && !isWholePage(element);
}

/** @param {Element} group */
function hasSections(group) {
  const section = native(group).querySelector(SECTION);
  return section !== null && closestMatch(section, '[role=group]') === group;
}

/**
 * Whether the element is shown by its value, rather than by the text inside it.
 * @param {Element} element
 * @param {string} role
 * @param {StartTag} start
 */
function holdsValue(element, role, start) {
  if ((start.tag === 'input' && element instanceof HTMLInputElement) || isEditor(element, start)) return true;
  return (
    VALUE_ROLES.has(role) &&
    (element instanceof HTMLSelectElement ||
      !native(element).querySelector('input, textarea, [role=option], [contenteditable]'))
  );
}

/** @param {Element} element */
function isChoiceOrButton(element) {
  return element instanceof HTMLInputElement && /^(checkbox|radio|button|submit|reset|image)$/.test(element.type);
}
