// Lists of look-alike items, and the fields of each item.

import { childrenOf, collapse, isShown, MAX_DEPTH, UNRENDERED, withoutLogin } from './dom.js';
import { plainTextOf } from './markdown.js';
import { isMatch, native } from './natives.js';

const SURROUNDINGS = 'nav, header, footer, aside, select, [role=navigation], [role=menu], [role=tablist]';
const HEADING_TAG = /^h[1-6]$/;
const MOST_FIELDS_OF_A_CARD = 100;
/** A class that says how an element is laid out or what state it is in, and nothing of what it holds. */
const NO_FIELD_NAME =
  /\d|:|^(is|has|js|text|font|flex|grid|col|row|active|selected|odd|even|first|last)(-|$)|^.{1,2}$/i;

/** @param {Element} element */
function drawnChildrenOf(element) {
  return childrenOf(element)
    .filter((child) => child instanceof Element)
    .filter((child) => !UNRENDERED.has(native(child).localName) && getComputedStyle(child).display !== 'none');
}

/**
 * What makes items look alike. Any further class is often a state.
 * @param {Element} element
 */
export function kindOf(element) {
  const isItem = isMatch(element, 'li, article, [role=listitem], [role=article], [role=option]');
  return `${native(element).localName}.${isItem ? '' : (native(element).classList[0] ?? '')}`;
}

/**
 * The items of one kind in a list. A grid of cards may wrap each few of them in a line of their own.
 * @param {Element} list
 * @param {string} kind
 * @param {number} levels How far below the list they lie.
 * @returns {Element[]}
 */
export function itemsIn(list, kind, levels) {
  const children = drawnChildrenOf(list);
  return levels > 1
    ? children.flatMap((child) => itemsIn(child, kind, levels - 1))
    : children.filter((child) => kindOf(child) === kind);
}

/**
 * The first of the series of look-alike siblings in which there is most to read.
 * @param {Element} root
 */
export function largestSeriesIn(root) {
  let best = /** @type {{ item: Element, worth: number } | null} */ (null);
  const visit = (/** @type {Element} */ parent, /** @type {number} */ depth) => {
    const children = depth < MAX_DEPTH ? drawnChildrenOf(parent).filter((child) => !isMatch(child, SURROUNDINGS)) : [];
    /** @type {Map<string, Element[]>} */
    const series = new Map();
    for (const child of children) if (!series.get(kindOf(child))?.push(child)) series.set(kindOf(child), [child]);
    for (const items of series.values()) {
      const lengths = items.length > 1 ? items.map((item) => collapse(native(item).textContent).length) : [];
      // Two halves of a page are no list, so a long text counts for little, and so does a single line.
      const worth = lengths.reduce((sum, length) => sum + Math.sqrt(Math.min(length, 400)), 0);
      const weighted = native(items[0]).firstElementChild ? worth : worth / 2;
      if (weighted > (best?.worth ?? 0) && !isMatch(items[0], 'td, th, br')) best = { item: items[0], worth: weighted };
    }
    for (const child of children) visit(child, depth + 1);
  };
  visit(root, 0);
  return best && firstCardIn(best.item);
}

/**
 * The element, unless it is a line of a grid that holds nothing but cards.
 * @param {Element} element
 */
function firstCardIn(element) {
  const [first, ...others] = drawnChildrenOf(element);
  const isCard = (/** @type {Element} */ child) =>
    kindOf(child) === kindOf(first) && native(child).childElementCount > 1;
  return others.length && native(first).classList.length && [first, ...others].every(isCard) ? first : element;
}

/**
 * An item's texts, each known by its place in the markup, so that one which is missing moves no other.
 * @param {Element} item
 */
export function fieldsOfCard(item) {
  /** @type {{ key: string, name: string, text: string }[]} */
  const fields = [];
  const visit = (/** @type {Element} */ element, /** @type {string} */ key, /** @type {string} */ outerName) => {
    const name = element === item ? 'text' : fieldNameOf(element) || outerName;
    const hasOwnText = childrenOf(element).some((child) => child instanceof Text && /\S/.test(child.data));
    const children = drawnChildrenOf(element);
    const isOneText = children.every((child) => getComputedStyle(child).display === 'inline');
    if (!children.length || (hasOwnText && isOneText && element !== item) || key.length > 2000) {
      const text = isMatch(element, 'button, img') && element !== item ? '' : plainTextOf(element);
      return void (text && fields.push({ key, name, text }));
    }
    /** @type {Map<string, number>} */
    const counts = new Map();
    for (const child of childrenOf(element)) {
      const words = child instanceof Text ? collapse(child.data) : '';
      if (!/[\p{L}\p{N}]/u.test(words) && !(child instanceof Element && children.includes(child))) continue;
      const kind = child instanceof Element ? kindOf(child) : '';
      counts.set(kind, (counts.get(kind) ?? 0) + 1);
      const place = `${key}/${kind}${counts.get(kind)}`;
      if (!(child instanceof Element)) fields.push({ key: place, name, text: words });
      else if (!isMatch(child, 'button, svg')) visit(child, place, name);
    }
  };
  visit(item, '', '');
  const link = [item, ...native(item).querySelectorAll('a[href]')].find((each) => each instanceof HTMLAnchorElement);
  if (link instanceof HTMLAnchorElement && /^https?:/.test(link.href) && isShown(link))
    fields.splice(MOST_FIELDS_OF_A_CARD, Infinity, { key: 'link', name: 'link', text: withoutLogin(link.href) });
  return fields.slice(0, MOST_FIELDS_OF_A_CARD + 1);
}

/** @param {Element} element */
function fieldNameOf(element) {
  const { classList, localName } = native(element);
  const named = [...classList]
    .find((name) => !NO_FIELD_NAME.test(name))
    ?.split('__')
    .at(-1);
  const byTag = HEADING_TAG.test(localName) ? 'title' : localName === 'time' ? 'time' : '';
  return native(element).getAttribute('itemprop') ?? (byTag || named) ?? '';
}
