// Which fields' values are never shown.

import { closestMatch, isMatch, native } from './natives.js';

export const HIDDEN_VALUE = '[hidden]';

const SENSITIVE_AUTOCOMPLETE = /\b(current-password|new-password|one-time-code|cc-number|cc-csc)\b/i;
/** Each is matched against a name in lower case, with one space between its words. */
const SENSITIVE_NAMES = [
  /pass ?(w(or)?d|phrase|code)|\b(pwd?|psw|pswd)\b|^((user|login|new|old|current|confirm) ?)?pass$/,
  /passwort|kennwort|wachtwoord|mot de passe|contraseña|\bsenha\b|пароль|密码|パスワード/,
  /\bpin\b(?! code)|\b(t?otp|mfa|2 ?fa)\b|(security|verification|authentication|one time) ?code/,
  /(?<!dis)card ?(number|num\b|no\b|nr\b|#|code|verification)|\bcc ?(num|no\b)|\b(cv[vcn]|ccv|csc)\b/,
  /kartennummer|numéro de (la )?carte|número de (la )?tarjeta|卡号|カード番号/,
];
const CARD = /(credit|debit|payment|bank) ?card/;
const BESIDE_A_CARDS_NUMBER = /name|holder|owner|type|brand|exp|month|year|address|zip|postal|limit/;
const BOX = 'input[maxlength="1"]';
const [FEWEST_BOXES, MOST_BOXES, LEVELS_AROUND_A_BOX] = [4, 12, 3];
const WITHOUT_TEXT = /^(checkbox|radio|button|submit|reset|image|file|range|color)$/;

/**
 * A "show password" button changes the field's type, but not what it holds.
 * @type {WeakSet<Element>}
 */
const onceSensitive = new WeakSet();

/**
 * The latest of them. A toggle may instead hide or remove the field, and show its value in another.
 * @type {(HTMLInputElement | HTMLTextAreaElement)[]}
 */
const latest = [];
const MOST_REMEMBERED = 20;

new MutationObserver((changes) => {
  for (const { target, oldValue } of changes) {
    if (target instanceof Element && oldValue?.toLowerCase() === 'password') remember(target);
  }
}).observe(document, { subtree: true, attributeFilter: ['type'], attributeOldValue: true });

/** @param {Element} field */
export function remember(field) {
  if (onceSensitive.has(field)) return;
  onceSensitive.add(field);
  const holdsText = field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement;
  if (holdsText && latest.push(field) > MOST_REMEMBERED) latest.shift();
}

export function latestSensitiveFields() {
  return [...latest];
}

/**
 * Notes the passwords that acting on this element may reveal. No observer sees into shadow roots.
 * @param {Element} element
 */
export function notePasswordsAround(element) {
  for (let /** @type {Element | null} */ inner = element; inner;) {
    const root = /** @type {Document | ShadowRoot} */ (native(inner).getRootNode());
    for (const tree of [native(inner).shadowRoot, root])
      native(tree)?.querySelectorAll('input[type=password]').forEach(remember);
    inner = root instanceof ShadowRoot ? root.host : null;
  }
}

/** @param {Element} field */
function standsInForASecret(field) {
  if (!(field instanceof HTMLInputElement)) return false;
  const isLike = (/** @type {(typeof latest)[number]} */ other) =>
    (field.value && other.value === field.value) || (field.name && other.name === field.name && !other.isConnected);
  return latest.some((other) => isLike(other) && !other.checkVisibility());
}

/**
 * @param {Element} field
 * @param {string} name Its accessible name.
 */
export function isSensitive(field, name) {
  if (field instanceof HTMLInputElement && WITHOUT_TEXT.test(field.type)) return false;
  const names = [name, ...['name', 'id', 'placeholder'].map((attribute) => native(field).getAttribute(attribute))];
  if (
    (field instanceof HTMLInputElement && field.type === 'password') ||
    SENSITIVE_AUTOCOMPLETE.test(native(field).getAttribute('autocomplete') ?? '') ||
    names.some(namesASecret) ||
    isABoxOfASecret(field, name) ||
    boxesOfItsCode(field).some(
      (box) => onceSensitive.has(box) || SENSITIVE_AUTOCOMPLETE.test(box.getAttribute('autocomplete') ?? ''),
    ) ||
    standsInForASecret(field) ||
    /disc|circle|square/.test(getComputedStyle(field).getPropertyValue('-webkit-text-security'))
  ) {
    remember(field);
  }
  return onceSensitive.has(field);
}

/**
 * The boxes of one character each that spell a code together with this one, or none.
 * @param {Element} field
 * @returns {HTMLInputElement[]}
 */
export function boxesOfItsCode(field) {
  let around = isMatch(field, BOX) ? native(field).parentElement : null;
  for (let level = 0; around && level < LEVELS_AROUND_A_BOX; level++, around = native(around).parentElement) {
    const boxes = [...native(around).querySelectorAll(BOX)].filter((box) => box instanceof HTMLInputElement);
    if (boxes.length >= FEWEST_BOXES) return boxes.length <= MOST_BOXES ? boxes : [];
  }
  return [];
}

/**
 * A code or number that is spread over several boxes is named only by their group.
 * @param {Element} field
 * @param {string} name
 */
function isABoxOfASecret(field, name) {
  const width = Number(native(field).getAttribute('maxlength'));
  const group = (width === 1 || (width === 4 && !name)) && closestMatch(field, 'fieldset, [role=group]');
  return (
    group &&
    namesASecret(native(group).getAttribute('aria-label') ?? native(group).querySelector('legend')?.textContent ?? null)
  );
}

/** @param {string | null} name A label, or an identifier such as `cardCvc` or `payment[card_number]`. */
function namesASecret(name) {
  if (!name) return false;
  const spaced = name.replace(/(?<=\p{Ll})(?=\p{Lu})|(?<=\p{L})(?=\d)|[^\p{L}\d#]+/gu, ' ');
  const words = spaced.trim().toLowerCase();
  return SENSITIVE_NAMES.some((each) => each.test(words)) || (CARD.test(words) && !BESIDE_A_CARDS_NUMBER.test(words));
}
