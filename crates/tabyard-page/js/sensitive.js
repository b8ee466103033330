// Which fields' values are never shown.

export const HIDDEN_VALUE = '[hidden]';

const SENSITIVE_AUTOCOMPLETE = /\b(current-password|new-password|one-time-code|cc-number|cc-csc)\b/i;
const SENSITIVE_NAME =
  /passw(or)?d|passphrase|card.?(number|num|no\b)|\bcc.?num|\bcv[vc]2?\b|security.?code|\bt?otp\b/i;

/**
 * A "show password" button changes the field's type, but not what it holds.
 * @type {WeakSet<Element>}
 */
const onceSensitive = new WeakSet();

new MutationObserver((changes) => {
  for (const { target, oldValue } of changes) {
    if (target instanceof Element && oldValue?.toLowerCase() === 'password') onceSensitive.add(target);
  }
}).observe(document, { subtree: true, attributeFilter: ['type'], attributeOldValue: true });

/**
 * @param {Element} field
 * @param {string} name Its accessible name.
 */
export function isSensitive(field, name) {
  const hints = `${name} ${field.getAttribute('name') ?? ''} ${field.id}`.replaceAll('_', ' ');
  if (
    (field instanceof HTMLInputElement && field.type === 'password') ||
    SENSITIVE_AUTOCOMPLETE.test(field.getAttribute('autocomplete') ?? '') ||
    SENSITIVE_NAME.test(hints) ||
    /disc|circle|square/.test(getComputedStyle(field).getPropertyValue('-webkit-text-security'))
  ) {
    onceSensitive.add(field);
  }
  return onceSensitive.has(field);
}
