// Finding and making elements. Whatever a page or a model wrote is only ever set as text.

/**
 * @template {Element} T
 * @param {string} id
 * @param {new () => T} kind
 */
export function byId(id, kind) {
  const found = document.getElementById(id);
  if (found instanceof kind) return found;
  throw new TypeError(`#${id} is missing`);
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {string} text
 * @param {Partial<HTMLElementTagNameMap[K]>} properties
 */
export function element(tag, text, properties = {}) {
  return Object.assign(document.createElement(tag), { textContent: text }, properties);
}

/** What each container was last made from. @type {WeakMap<Element, string>} */
const sources = new WeakMap();

/**
 * Replaces the children only if their data has changed, since that takes the focus from them and closes a list.
 * @template T
 * @param {Element} container
 * @param {T[]} items
 * @param {(item: T) => Element} make
 */
export function showList(container, items, make) {
  const source = JSON.stringify(items);
  if (sources.get(container) !== source) container.replaceChildren(...items.map(make));
  sources.set(container, source);
}
