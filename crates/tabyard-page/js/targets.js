// Which elements without a control's role are targets in their own right.

import { namesACommand } from './delegation.js';
import { parentOf } from './dom.js';
import { guessedName } from './guesses.js';
import { givenName } from './names.js';
import { attributeNamesOf, isMatch, native } from './natives.js';
import { hasDropListener, hasPointerListener } from './unseen.js';

/** @import { Item } from './outline.js' */

/** A listener on one of these serves what is inside it. */
const CONTAINERS = new Set(
  `application banner complementary contentinfo dialog feed form grid group list main menubar navigation radiogroup
  region search table tablist tabpanel toolbar tree treegrid`.split(/\s+/),
);
/** A box so many times the size of the control in it is a target of its own, such as a picture with a button. */
const MOST_PADDING = 8;
const LABELLED_FIELD = ':is([role=combobox], [role=textbox], [role=group])[aria-labelledby]';
/** Smaller than this, a box is a spacer or a focus trap. */
const LEAST_SIDE = 2;

/** The ids of the elements that name a drawn field. */
export function fieldLabelIds() {
  return new Set(
    [...native(document).querySelectorAll(LABELLED_FIELD)].flatMap(
      (field) => native(field).getAttribute('aria-labelledby')?.split(' ') ?? [],
    ),
  );
}

/**
 * Whether an item that has no control's role should go without a ref: it is for the controls inside it, it
 * labels one, or there is nothing to click.
 * @param {Item} item With its name, and its finished children.
 * @param {boolean} hasHand Whether its cursor marks it as a target.
 * @param {Set<string>} labelIds
 */
export function isNoTarget({ role, name, element, children }, hasHand, labelIds) {
  if (hasDropListener(element)) return false;
  const inner = children.flatMap(outermostTargets);
  if (!inner.length) {
    const isEmpty = !children.length && (role === 'toolbar' || (!name && isFiller(element)));
    return !hasHand && (isEmpty || labelIds.has(native(element).getAttribute('id') ?? ''));
  }
  const [first] = inner;
  const isWrapper = role === 'generic' || (role.endsWith('cell') && children.length === 1);
  // A drop-down draws its placeholder or its choice beside its input.
  const isDropDown = inner.length === 1 && first.role === 'combobox' && native(first.element).parentElement === element;
  if (isWrapper && isDropDown && !(first.element instanceof HTMLSelectElement)) return true;
  const saysNoMore = !children.some(hasOwnWords) && (!name || (inner.length === 1 && first.name === name));
  if (hasHand)
    return isWrapper && saysNoMore && inner.length === 1 && areaOf(element) < MOST_PADDING * areaOf(first.element);
  return CONTAINERS.has(role) || (isWrapper && saysNoMore);
}

/** @param {Element} element */
function areaOf(element) {
  const { width, height } = native(element).getBoundingClientRect();
  return width * height;
}

/**
 * @param {Item | string} child
 * @returns {Item[]}
 */
function outermostTargets(child) {
  return typeof child === 'string' ? [] : child.actionable ? [child] : child.children.flatMap(outermostTargets);
}

/**
 * @param {Item | string} child
 * @returns {boolean}
 */
function hasOwnWords(child) {
  if (typeof child === 'string') return true;
  const isCaptioned = child.role === 'img' || child.role === 'heading';
  return !child.actionable && (isCaptioned || child.value !== '' || child.children.some(hasOwnWords));
}

/** @param {Element} element */
function isFiller(element) {
  const { width, height } = native(element).getBoundingClientRect();
  // An inline icon may have no box but what its pseudo-element draws.
  const isSliver = Math.min(width, height) < LEAST_SIDE && !isMatch(element, 'i, span, a');
  const isMeant =
    hasPointerListener(element) || native(element).hasAttribute('tabindex') || namesACommand(attributeNamesOf(element));
  return isSliver || !(isMeant || guessedName(element));
}

/**
 * Whether it is the input that a drawn control keeps for its form, out of everyone's reach.
 * @param {Element} element
 */
export function isUnderstudy(element) {
  const isField =
    isMatch(element, 'textarea, select') || (element instanceof HTMLInputElement && element.type === 'text');
  if (!isField || Number(native(element).getAttribute('tabindex')) >= 0) return false;
  // One with a label may be all that names the drawn control.
  if (element instanceof HTMLSelectElement) return isSpeck(element) && !givenName(element);
  const wrapper = parentOf(element);
  const boxes = [element, wrapper, wrapper && parentOf(wrapper)];
  return native(element).getAttribute('aria-hidden') === 'true' || boxes.some((box) => box && isSpeck(box));
}

/**
 * Whether it is shrunk to a dot and cut off there, as what is only for screen readers is.
 * @param {Element} element
 */
function isSpeck(element) {
  const { width, height } = native(element).getBoundingClientRect();
  const { clip, clipPath } = getComputedStyle(element);
  return Math.min(width, height) <= LEAST_SIDE && (clip !== 'auto' || clipPath !== 'none');
}
