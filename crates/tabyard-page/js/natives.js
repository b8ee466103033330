// A form's fields hide its properties by name, so what walks or tests any element goes by the prototypes.

/** @param {string} name */
function nodeLink(name) {
  const get = /** @type {(this: Node) => Node | null} */ (Object.getOwnPropertyDescriptor(Node.prototype, name)?.get);
  return (/** @type {Node} */ node) => get.call(node);
}

export const parentNodeOf = nodeLink('parentNode');
export const firstChildOf = nodeLink('firstChild');
export const nextSiblingOf = nodeLink('nextSibling');

const { closest: nativeClosest, matches: nativeMatches, getAttributeNames, hasAttributes } = Element.prototype;

/** @param {Element} element */
export function attributeNamesOf(element) {
  return hasAttributes.call(element) ? getAttributeNames.call(element) : [];
}

/**
 * @param {Element} element
 * @param {string} selector
 */
export function isMatch(element, selector) {
  return nativeMatches.call(element, selector);
}

/**
 * @param {Element} element
 * @param {string} selector
 */
export function closestMatch(element, selector) {
  return nativeClosest.call(element, selector);
}
