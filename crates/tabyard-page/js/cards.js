// Lists of look-alike items, and the fields of each item.

import { childrenOf, collapse, isShown, MAX_DEPTH, parentOf, UNRENDERED, withoutLogin } from './dom.js';
import { plainTextOf } from './markdown.js';
import { isMatch, native } from './natives.js';

const SURROUNDINGS = 'nav, header, footer, aside, select, [role=navigation], [role=menu], [role=tablist]';
const DECLARED_ITEMS = 'li, article, [role=listitem], [role=article], [role=option]';
/** A class that tells one item from the others of its list. */
const PASSING_CLASS = /-\d+$|^(is|has)-|(^|[-_])(odd|even|first|last|active|selected|current|featured|alt)$/i;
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

/** @param {Element} element */
function lastingClassesOf(element) {
  return [...native(element).classList].filter((name) => !PASSING_CLASS.test(name));
}

/**
 * The siblings that look alike, by the CSS that finds them: their tag, and the class that most of those have.
 * @param {Element[]} siblings
 */
function seriesAmong(siblings) {
  /** @type {Map<string, number>} */
  const counts = new Map();
  const kindsOf = (/** @type {Element} */ element) => {
    const tag = CSS.escape(native(element).localName);
    const classes = isMatch(element, DECLARED_ITEMS) ? [] : lastingClassesOf(element);
    return classes.length ? classes.map((name) => `${tag}.${CSS.escape(name)}`) : [tag];
  };
  const kinds = siblings.map(kindsOf);
  for (const kind of kinds.flat()) counts.set(kind, (counts.get(kind) ?? 0) + 1);
  /** @type {Map<string, Element[]>} */
  const series = new Map();
  siblings.forEach((sibling, at) => {
    const kind = kinds[at].reduce((most, each) => (Number(counts.get(each)) > Number(counts.get(most)) ? each : most));
    if (!series.get(kind)?.push(sibling)) series.set(kind, [sibling]);
  });
  return series;
}

/**
 * The list that an element is one item of, and a way to find the items that it has at any time. A grid of cards may
 * wrap each few of them in a line of their own.
 * @param {Element} item
 */
export function listAroundItem(item) {
  const parent = parentOf(item) ?? item;
  const [kind = '*'] = [...seriesAmong(drawnChildrenOf(parent))].find(([, alike]) => alike.includes(item)) ?? [];
  const own = (/** @type {Element} */ line) =>
    drawnChildrenOf(line).filter((child) => isMatch(child, kind) && (kind.includes('.') || isAsPlain(child)));
  const isAsPlain = (/** @type {Element} */ other) => isMatch(other, DECLARED_ITEMS) || !lastingClassesOf(other).length;
  const outer = kind.includes('.') ? parentOf(parent) : null;
  const inLines = () => (outer ? drawnChildrenOf(outer).flatMap(own) : []);
  return outer && inLines().length > own(parent).length
    ? { list: outer, items: inLines }
    : { list: parent, items: () => own(parent) };
}

/**
 * The first of the series of look-alike siblings in which there is most to read.
 * @param {Element} root
 */
export function largestSeriesIn(root) {
  let best = /** @type {{ item: Element, worth: number } | null} */ (null);
  const visit = (/** @type {Element} */ parent, /** @type {number} */ depth) => {
    const children = depth < MAX_DEPTH ? drawnChildrenOf(parent).filter((child) => !isMatch(child, SURROUNDINGS)) : [];
    for (const items of seriesAmong(children).values()) {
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
  const children = drawnChildrenOf(element);
  const isCard = (/** @type {Element} */ child) => native(child).querySelector('h1, h2, h3, h4, h5, h6, img') !== null;
  const [kind, ...otherKinds] = seriesAmong(children).keys();
  return children.length > 1 && kind.includes('.') && !otherKinds.length && children.every(isCard)
    ? children[0]
    : element;
}

/**
 * An item's texts, each known by its place in the markup, so that one which is missing moves none that has another
 * tag or class.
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
      const kind = child instanceof Element ? `${native(child).localName}.${lastingClassesOf(child)[0] ?? ''}` : '';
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
