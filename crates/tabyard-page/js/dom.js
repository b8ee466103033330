// The tree as it is drawn: through shadow roots and slots.

import { boxesOfArea, imageOf, partOfImageAt } from './image-map.js';
import { attributeNamesOf, native } from './natives.js';

export const IS_FIREFOX = 'mozInnerScreenX' in window;
/** Deeper nodes are not read, so that recursion stays within the stack. */
export const MAX_DEPTH = 1000;
export const UNRENDERED = new Set(['script', 'style', 'template', 'noscript', 'head', 'link', 'meta']);

/** Common tags that can have no shadow root, and need not be asked for one. */
const NEVER_HOSTS = new Set('a b button i img label li option strong td th tr'.split(' '));

/** @type {WeakMap<Element, ShadowRoot>} */
const closedRoots = new WeakMap();

/** @typedef {{ tag: string, attributes: string[] }} StartTag */

/**
 * An element's name and those of its attributes, which cost less to search than the browser does to ask.
 * @param {Element} element
 * @returns {StartTag}
 */
export function startTagOf(element) {
  return { tag: native(element).localName, attributes: attributeNamesOf(element) };
}

/** @param {ShadowRoot} root */
export function rememberClosedRoot(root) {
  closedRoots.set(root.host, root);
}

/** @param {Element} element */
export function shadowOf(element) {
  return native(element).shadowRoot ?? closedRoots.get(element) ?? null;
}

/**
 * @param {Element} element
 * @returns {Node[]}
 */
export function childrenOf(element) {
  if (native(element).localName === 'slot' && element instanceof HTMLSlotElement) {
    const assigned = element.assignedNodes();
    if (assigned.length) return assigned;
  }
  const children = [];
  for (let child = native(shadowOf(element) ?? element).firstChild; child; child = native(child).nextSibling)
    children.push(child);
  return children;
}

/**
 * The element's children, with its text as strings. Most text is all that its element holds, and is then
 * read without the cost of an object for each node.
 * @param {Element} element
 * @param {Set<Node>} [leftOut]
 * @returns {(Element | string)[]}
 */
export function contentOf(element, leftOut, tag = native(element).localName) {
  const parent = (!NEVER_HOSTS.has(tag) && shadowOf(element)) || element;
  if (!native(parent).firstElementChild && tag !== 'slot') return [native(parent).textContent];
  /** @type {(Element | string)[]} */
  const content = [];
  if (tag === 'slot') for (const child of childrenOf(element)) addContent(content, child, leftOut);
  else for (let child = native(parent).firstChild; child;) child = addContent(content, child, leftOut);
  return content;
}

/**
 * Adds a node to the content, and gives its next sibling.
 * @param {(Element | string)[]} content
 * @param {Node} node
 * @param {Set<Node> | undefined} leftOut
 */
function addContent(content, node, leftOut) {
  const { nodeType, nextSibling } = native(node);
  if (leftOut?.has(node)) return nextSibling;
  if (nodeType === 1) content.push(/** @type {Element} */ (node));
  else if (nodeType === 3 || nodeType === 4) content.push(/** @type {Text} */ (node).data);
  return nextSibling;
}

/**
 * The content that can be seen if the element itself is.
 * @param {Element} element
 * @param {CSSStyleDeclaration} style
 * @param {Set<Node>} [leftOut]
 */
export function drawnContentOf(element, style, leftOut, tag = native(element).localName, display = style.display) {
  // Here and in other code that runs for every element, a name is much cheaper to test than a class.
  if (tag === 'details' && !native(element).hasAttribute('open')) {
    return [...native(element).querySelectorAll(':scope > summary')].slice(0, 1);
  }
  const isSkipped =
    tag === 'video' || tag === 'audio' || (mayClip(tag, display) && style.contentVisibility === 'hidden');
  return isSkipped ? [] : contentOf(element, leftOut, tag);
}

/**
 * Whether `overflow` and `content-visibility` apply to such a box.
 * @param {string} tag
 * @param {string} display
 */
export function mayClip(tag, display) {
  return display === 'inline' ? tag === 'svg' : display !== 'table-row';
}

/** @param {Element} element */
export function isWholePage(element) {
  return element === native(document).body || element === native(document).documentElement;
}

/**
 * @param {Element} element
 * @returns {Element | null}
 */
export function parentOf(element) {
  const parent = native(element).parentNode;
  if (!(parent instanceof Element)) return parent instanceof ShadowRoot ? parent.host : null;
  const slots = closedRoots.get(parent)?.querySelectorAll('slot');
  if (!slots) return native(element).assignedSlot ?? parent;
  return [...slots].find((slot) => slot.assignedElements().includes(element)) ?? parent;
}

/**
 * The element itself, or else its nearest ancestor, that passes the test.
 * @param {Element | null} element
 * @param {(element: Element) => boolean} test
 */
export function nearest(element, test) {
  while (element && !test(element)) element = parentOf(element);
  return element;
}

/**
 * @param {Element} outer
 * @param {Element | null} inner
 */
export function encloses(outer, inner) {
  return nearest(inner, (each) => each === outer) !== null;
}

/**
 * The document and every shadow root in it that `rootOf` reveals.
 * @param {(host: Element) => ShadowRoot | null} rootOf
 */
export function treeRoots(rootOf = shadowOf) {
  /** @type {(Document | ShadowRoot)[]} */
  const roots = [document];
  for (const root of roots) {
    for (const element of native(root).querySelectorAll('*')) {
      const inner = rootOf(element);
      if (inner) roots.push(inner);
    }
  }
  return roots;
}

/**
 * Follows a question that each tree answers only for itself down through the shadow roots.
 * @param {Element | null} element The document's answer.
 * @param {(root: ShadowRoot) => Element | null} ask
 */
export function descend(element, ask) {
  for (let root; element && (root = shadowOf(element));) {
    const inner = ask(root);
    if (!inner || native(inner).getRootNode() !== root) break;
    element = inner;
  }
  return element;
}

export function focusedElement() {
  return descend(native(document).activeElement, (root) => root.activeElement);
}

/**
 * @param {number} x
 * @param {number} y
 */
export function elementAt(x, y) {
  const hit = descend(native(document).elementFromPoint(x, y), (root) => root.elementFromPoint?.(x, y));
  return hit instanceof HTMLImageElement && hit.useMap && IS_FIREFOX ? partOfImageAt(hit, x, y) : hit;
}

/**
 * The boxes that the element is drawn in. One without a box of its own has its children's.
 * @param {Element} element
 * @returns {DOMRect[]}
 */
export function boxesOf(element, depth = 0) {
  if (element instanceof HTMLAreaElement) return boxesOfArea(element);
  const hasArea = (/** @type {DOMRect} */ box) => box.width > 0 && box.height > 0;
  const style = getComputedStyle(element);
  const boxes = [...native(element).getClientRects()];
  const own = (isAShape(element) ? boxes.map((box) => withStroke(box, style)) : boxes).filter(hasArea);
  if (own.length || depth > 8 || style.display === 'none') return own;
  if (style.overflow !== 'visible' && style.display !== 'contents') return own;
  return childrenOf(element).flatMap((child) => {
    if (child instanceof Element) return boxesOf(child, depth + 1);
    const range = new Range();
    range.selectNode(child);
    return [...range.getClientRects()].filter(hasArea);
  });
}

/**
 * @param {Element} element
 * @returns {element is SVGGeometryElement}
 */
export function isAShape(element) {
  return 'getTotalLength' in native(element);
}

/**
 * A shape's box leaves out its stroke, which is all that a level line has.
 * @param {DOMRect} box
 * @param {CSSStyleDeclaration} style
 */
function withStroke({ x, y, width, height }, { stroke, strokeWidth }) {
  const half = stroke === 'none' || !(width || height) ? 0 : (parseFloat(strokeWidth) || 0) / 2;
  return new DOMRect(x - half, y - half, width + 2 * half, height + 2 * half);
}

/**
 * @param {Element} element
 * @returns {boolean}
 */
export function isShown(element) {
  if (element instanceof HTMLAreaElement) {
    const image = imageOf(element);
    return image !== undefined && isShown(image);
  }
  const style = getComputedStyle(element);
  const rendered = style.display === 'contents' || native(element).checkVisibility();
  return rendered && style.visibility === 'visible' && boxesOf(element).length > 0 && !isFoldedAway(element);
}

/**
 * Whether the element lies in a folded panel, and is not positioned so as to escape it.
 * @param {Element} element
 */
function isFoldedAway(element) {
  let { position } = getComputedStyle(element);
  for (let outer = parentOf(element); outer && position !== 'fixed'; outer = parentOf(outer)) {
    const style = getComputedStyle(outer);
    if (position === 'absolute' && style.position === 'static') continue;
    if (isFolded(outer, style)) return true;
    position = style.position;
  }
  return false;
}

/**
 * Whether the element cuts off everything inside it, as a folded panel does.
 * @param {Element} element
 * @param {CSSStyleDeclaration} style
 */
export function isFolded(element, style) {
  if (isWholePage(element)) return false;
  if (style.display === 'inline' || style.display === 'contents') return false;
  return (
    (style.overflowY !== 'visible' && !native(element).clientHeight) ||
    (style.overflowX !== 'visible' && !native(element).clientWidth)
  );
}

/** @param {Element} element */
export function isFrame(element) {
  const tag = native(element).localName;
  return (
    tag === 'iframe' || tag === 'frame' || (tag === 'object' && Boolean(Reflect.get(native(element), 'contentWindow')))
  );
}

/** @param {string | null | undefined} text */
export function collapse(text) {
  if (!text) return '';
  return (/[^\S ]|\u0085| {2}/.test(text) ? text.replace(/[\s\u0085]+/g, ' ') : text).trim();
}

/**
 * Text as it is compared. Where elements meet, the source need not have the space that the screen shows.
 * Nobody types a curly quote.
 * @param {string} words
 */
export function squeeze(words) {
  return words
    .replace(/[\s\u00ad\u200b]+/g, '')
    .replace(/[‘’‚ʼ]/g, "'")
    .replace(/[“”„]/g, '"')
    .toLowerCase();
}

/**
 * @param {string} text
 * @param {number} length
 */
export function shorten(text, length) {
  return text.length > length ? `${text.slice(0, length)}…` : text;
}

/**
 * A relative link inherits the user name and password that its page was opened with.
 * @param {string} address
 */
export function withoutLogin(address) {
  return address.replace(/^([a-z][a-z\d+.-]*:\/\/)[^/?#]*@/i, '$1');
}

/**
 * The text inside an element, with what a component puts there through slots.
 * @param {Element} element
 */
export function textWithin(element) {
  const slots = native(element).getRootNode() === document ? [] : [...native(element).querySelectorAll('slot')];
  const slotted = slots.flatMap((slot) => slot.assignedNodes({ flatten: true }));
  return [element, ...slotted].map((node) => native(node).textContent).join('');
}
