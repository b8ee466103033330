// A page's markup, without what runs, what is not shown and what is secret.

import { documentNote } from './document-kind.js';
import { childrenOf, MAX_DEPTH, shorten, UNRENDERED } from './dom.js';
import { shownValueOf } from './names.js';
import { attributeNamesOf, isMatch, native } from './natives.js';

const KEPT_ATTRIBUTES =
  /^(id|class|role|aria-[a-z]+|data-test(id)?|href|src|alt|title|name|type|for|placeholder|action|method|colspan|rowspan|lang|datetime|disabled|readonly|required|multiple|open)$/;
const VOID_TAGS = /^(area|base|br|col|embed|hr|img|input|source|track|wbr)$/;

/** @param {Element | null} scope */
export function html(scope) {
  const note = documentNote();
  return (
    (note && `<!-- ${note} -->`) + sanitizedHtml(scope ?? native(document).body ?? native(document).documentElement)
  );
}

/** @param {string} text */
function escapeHtml(text) {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;').replaceAll('"', '&quot;');
}

/**
 * @param {Element} element
 * @returns {string}
 */
function sanitizedHtml(element, depth = 0) {
  const tag = native(element).localName;
  const style = getComputedStyle(element);
  if (UNRENDERED.has(tag) || tag === 'base' || depth > MAX_DEPTH || style.display === 'none') return '';
  const open = `<${tag}${attributesOf(element)
    .map(([name, value]) => ` ${name}="${escapeHtml(shorten(value, 2000))}"`)
    .join('')}>`;
  if (VOID_TAGS.test(tag)) return open;
  if (tag === 'textarea') return `${open}${escapeHtml(shownValueOf(element))}</${tag}>`;

  const children = (tag === 'svg' || tag === 'iframe' ? [] : childrenOf(element)).map((child) => {
    if (child instanceof Element) return sanitizedHtml(child, depth + 1);
    if (!(child instanceof Text) || style.visibility !== 'visible') return '';
    return escapeHtml(style.whiteSpace.startsWith('pre') ? child.data : child.data.replace(/\s+/g, ' '));
  });
  return `${open}${children.join('')}</${tag}>`;
}

/** @param {Element} element */
function attributesOf(element) {
  const kept = attributeNamesOf(element).filter((name) => KEPT_ATTRIBUTES.test(name));
  const attributes = kept.map((name) => [name, native(element).getAttribute(name) ?? '']);
  if (element instanceof HTMLOptionElement) attributes.push(['value', element.value]);
  if (element instanceof HTMLInputElement) attributes.push(['value', shownValueOf(element)]);
  if (isMatch(element, ':checked'))
    attributes.push([element instanceof HTMLOptionElement ? 'selected' : 'checked', '']);
  const isInert = (/** @type {string} */ address) =>
    !/^(javascript|data|vbscript):$/.test(URL.parse(address, 'https://page.invalid')?.protocol ?? 'data:');
  return attributes.filter(([name, value]) => !/^(href|src|action)$/.test(name) || isInert(value));
}
