// One walk over the drawn tree that finds what a snapshot shows.

import { isDelegatedRow, namesACommand, reachOf } from './delegation.js';
import { documentNote, isDrawing } from './document-kind.js';
import { collapse, drawnContentOf, isFolded, isFrame, isWholePage, MAX_DEPTH, mayClip } from './dom.js';
import { shorten, startTagOf, UNRENDERED } from './dom.js';
import { codeEditors, drawnCode } from './editors.js';
import { areasOf } from './image-map.js';
import { openModal } from './modal.js';
import { codeName, givenName, guessedName, hintedName, labelsOf, shownValueOf } from './names.js';
import { closestMatch, isMatch, native } from './natives.js';
import { notationOf } from './notation.js';
import { canBeActedOn, flatten, joinParts, notateParts, simplify, wordsOf } from './outline.js';
import { CONTROL_ROLES, isEditor, NAMED_BY_CONTENT, roleOf, SECTION, statesOf, VALUE_ROLES } from './roles.js';
import { canScroll } from './scroll.js';
import { HIDDEN_VALUE } from './sensitive.js';
import { fieldLabelIds, isNoTarget, isUnderstudy } from './targets.js';
import { markCovered } from './unreachable.js';
import { hasPointerListener } from './unseen.js';

/** @import { StartTag } from './dom.js' */
/** @import { Child, Item, Options, Part } from './outline.js' */

/** Longer text stays a tree rather than becoming a name. */
const LONGEST_CAPTION = 200;
const LONGEST_VALUE = 5000;
const FRAME_TAGS = new Set(['iframe', 'frame', 'object']);
const FLOATING = new Set(['absolute', 'fixed', 'sticky']);
/** Most of a large page is these. Without attributes they are in its flow. */
const PLAIN_PARTS = new Set(['td', 'tr', 'li', 'span', 'p']);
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
  reach: 0,
  folded: '',
  preformatted: false,
};

/**
 * @param {Element | null} scope
 * @param {Options} options
 */
export function snapshot(scope, options) {
  const modal = scope ? null : openModal();
  const walk = new Walk(scope, options, modal?.covered);
  markCovered(walk.roots, scope ? null : walk.floating);
  const note = documentNote();
  const rows = flatten(walk.roots, options);
  if (note) rows.unshift([0, 'note', '', note, [], 0, null]);
  return {
    title: shorten(collapse(native(document).title), 300),
    url: location.href,
    viewportHeight: innerHeight,
    rows,
    isDrawing: !scope && isDrawing(walk.roots),
    omissions: { modal: modal !== null, tooDeep: walk.tooDeep, tooMany: walk.budget < 0 },
  };
}

export class Walk {
  tooDeep = false;
  /** The elements that are out of the page's flow, and so may cover others. @type {Element[]} */
  floating = [];
  editors = codeEditors();
  labelIds = fieldLabelIds();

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
    if (root) this.visit(root, AT_THE_TOP, parts);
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
    if ((tag === 'input' || tag === 'textarea') && isUnderstudy(element)) return;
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
    const isRow = mayBeClicked && above.reach > 0 && isDelegatedRow(element, display);
    const listens = mayBeClicked && hasPointerListener(element, attributes);
    const isPlainTarget = isControl || abilities.length > 0 || (mayBeClicked && looksClickable(element, above, here));
    const actionable = isPlainTarget || isRow || (mayBeClicked && mayBeTarget(element, start, listens));
    if (isRow) here.reach = 0;
    else if (listens) here.reach = reachOf(element, here.pointer);
    if (actionable) role ||= 'generic';
    if (here.muted && !actionable && role !== 'iframe') role = '';

    if (!role) {
      const gap =
        tag === 'br'
          ? null
          : display === 'inline' || display === 'contents'
            ? ''
            : display.startsWith('inline')
              ? ' '
              : null;
      parts.push(gap);
      this.visitChildren(element, style, here, parts);
      return void parts.push(gap);
    }
    /** @type {Item} */
    const item = {
      role,
      name: givenName(subject, subjectStart),
      value: '',
      states: statesOf(subject, role, subjectStart),
      element: subject,
      actionable,
      namedByContent: false,
      children: [],
    };
    item.states.push(...abilities);
    here.inControl ||= CONTROL_ROLES.has(role);
    here.muted &&= !actionable;
    if (holdsValue(subject, role, subjectStart)) {
      item.name ||= hintedName(subject);
      if (!isChoiceOrButton(subject)) item.value = shorten(shownValueOf(subject, item.name).trim(), LONGEST_VALUE);
      if (item.value !== HIDDEN_VALUE) item.children = this.controlsWithin(element, style, here);
    } else if (tag === 'img' && element instanceof HTMLImageElement) {
      item.children = areasOf(element).map(linkOfArea);
    } else if (role !== 'iframe' && tag !== 'option' && tag !== 'canvas') {
      /** @type {Part[]} */
      const inner = [];
      this.visitChildren(element, style, here, inner);
      item.children = joinParts(inner);
    }
    if (actionable && !isControl && !abilities.length)
      item.actionable = !isNoTarget(item, isPlainTarget, this.labelIds);
    finishName(item);
    for (const part of simplify(item)) {
      if (part === item && (item.actionable || !this.interactiveOnly)) this.budget--;
      parts.push(part);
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
    let drawsText;
    for (const child of drawnContentOf(element, style, this.leftOut, here.start.tag, here.display)) {
      if (this.budget < 0) return;
      if (typeof child !== 'string') {
        this.visit(child, here, parts);
      } else if (child && (drawsText ??= here.visible && !here.muted && isDrawnText(element, style))) {
        if (here.preformatted)
          child.split('\n').forEach((line, at) => (at ? parts.push(null, line) : parts.push(line)));
        else parts.push(child);
      }
    }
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
    return {
      role: 'textbox',
      name: givenName(input),
      value: shorten(drawnCode(element), LONGEST_VALUE),
      states: [],
      element,
      actionable: true,
      namedByContent: false,
      children: this.controlsWithin(element, style, here).flatMap(controls),
    };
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
 * @param {HTMLAreaElement} area
 * @returns {Item}
 */
function linkOfArea(area) {
  const name = givenName(area) || hintedName(area);
  return {
    role: 'link',
    name,
    value: '',
    states: [],
    element: area,
    actionable: true,
    namedByContent: false,
    children: [],
  };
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
  const control = tag === 'label' && element instanceof HTMLLabelElement ? element.control : null;
  return {
    depth: above.depth + 1,
    start,
    display,
    visible: !folded && style.visibility === 'visible',
    pointer: style.cursor === 'pointer',
    muted: above.muted || isAriaHidden || (control !== null && isNamedByLabels(control)),
    inControl: above.inControl || control !== null,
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
  if (!control || native(control).checkVisibility({ visibilityProperty: true })) return null;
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

/**
 * Turns the text inside a control into its name, and finds one for what still has none.
 * @param {Item} item
 */
function finishName(item) {
  if (item.role === 'generic' && !item.actionable) return;
  if (NAMED_BY_CONTENT.has(item.role) && item.children.length && !item.children.some(canBeActedOn)) {
    const words = wordsOf(item.children);
    if (words.length <= LONGEST_CAPTION && !item.states.includes('scrollable')) {
      item.children = !item.name || item.name.includes(words) ? [] : [words];
      item.namedByContent = !item.name;
      item.name ||= words;
    }
  }
  if (item.name || item.children.length) return;
  item.name = hintedName(item.element);
  if (item.actionable && !VALUE_ROLES.has(item.role)) item.name ||= guessedName(item.element) || codeName(item.element);
}
