// A form's fields and images hide the form's members of the same name, and a document's named elements hide the
// document's. The lint rule `native-members` holds every script to reading such nodes through this module.

/** @type {ProxyHandler<object>} */
const THROUGH_PROTOTYPE = {
  get(node, name) {
    const member = Reflect.get(Object.getPrototypeOf(node), name, node);
    return typeof member === 'function' ? member.bind(node) : member;
  },
  has: (node, name) => name in Object.getPrototypeOf(node),
};

/**
 * The node's members as the browser defines them.
 * @template {object | null | undefined} T
 * @param {T} node
 * @returns {Readonly<T>}
 */
export function native(node) {
  // No name hides a symbol, and unlike `instanceof` this holds for the nodes of another frame.
  const kind = /** @type {any} */ (node)?.[Symbol.toStringTag];
  const hasNamedElements = kind === 'HTMLFormElement' || kind === 'HTMLDocument' || kind === 'Document';
  return hasNamedElements ? /** @type {T} */ (new Proxy(/** @type {object} */ (node), THROUGH_PROTOTYPE)) : node;
}

/** @param {Element} element */
export function attributeNamesOf(element) {
  return native(element).hasAttributes() ? native(element).getAttributeNames() : [];
}

/**
 * @param {Element} element
 * @param {string} selector
 */
export function isMatch(element, selector) {
  return native(element).matches(selector);
}

/**
 * @param {Element} element
 * @param {string} selector
 */
export function closestMatch(element, selector) {
  return native(element).closest(selector);
}
