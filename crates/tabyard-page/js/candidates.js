// The elements that could be taken for one another: a target's look-alikes, and what a description may mean.

import { descriptionOf, destinationOf, sentNameOf, FILLABLE, isSensitiveTarget, PUSHABLE } from './description.js';
import { recordRowOf, tellingTextsOf, testIdOf, textsOfRecord } from './description.js';
import { nearest, treeRoots } from './dom.js';
import { refIdOf } from './handles.js';
import { isBehind, openModal } from './modal.js';
import { labelsOf, referencedBy } from './names.js';
import { closestMatch, isMatch, native } from './natives.js';
import { byText, isPresent, shownFrames } from './query.js';
import { CONTROL_ROLES, FIELD_ROLES } from './roles.js';
import { isDeclaredRow } from './rows.js';
import { isUnderstudy } from './targets.js';
import { Walk } from './walk.js';

/** @import { Description } from './description.js' */

const MOST_LOOK_ALIKES = 6;
/** Look-alikes are looked for among so many of an element's kind on either side of it. */
const REACH_OF_LOOK_ALIKES = 300;
const MOST_CANDIDATES = 60;
const MOST_WALKED_FOR_CANDIDATES = 50_000;

/** @param {string} text */
function wordSetOf(text) {
  return new Set(text.toLowerCase().match(/[\p{L}\p{N}]+/gu));
}

/**
 * Roughly the words of an element's name, at a small part of the cost.
 * @param {Element} element
 */
function roughWordsOf(element) {
  const isField = isMatch(element, FILLABLE);
  const sources = [...referencedBy(element, 'aria-labelledby'), ...(isField ? labelsOf(element) : [element])];
  const attribute = (/** @type {string} */ name) => native(element).getAttribute(name)?.trim();
  const text = () =>
    sources
      .map((source) => native(source).textContent.slice(0, 300))
      .join(' ')
      .trim();
  const hint = () => attribute(isField ? 'placeholder' : 'value') || attribute('title');
  return wordSetOf(attribute('aria-label') || text() || hint() || '');
}

/**
 * @param {Set<string>} one
 * @param {Set<string>} other
 */
function countShared(one, other) {
  return [...one].filter((word) => other.has(word)).length;
}

/**
 * @param {Element} element
 * @param {boolean} mayBeAPart Whether it was found by its text or by CSS, and so may be only a button's caption.
 */
export function describeTarget(element, mayBeAPart) {
  const target = mayBeAPart ? wholeOf(element) : element;
  const card = recordRowOf(target);
  const onPage = card && isDeclaredRow(card) ? null : lookAlikesWithin(null, target);
  // Blocks that merely look like their neighbours are records only if they repeat their controls.
  const row = card && (!onPage || onPage.some(({ isTwin }) => isTwin)) ? card : null;
  const others = (row || !onPage ? lookAlikesWithin(row, target) : onPage).map((each) => each.element);
  const description = descriptionOf(target, row ? tellingTextsOf(row) : []);
  const rowOf = (/** @type {Element} */ other) =>
    row ? description.row : textsOfRecord(recordRowOf(other)).slice(0, 1);
  const unlike = others.map((other) => descriptionOf(other, rowOf(other)));
  const twins = others.filter((_, at) => JSON.stringify(unlike[at]) === JSON.stringify(description));
  const earlier = twins.filter(
    (twin) => native(twin).compareDocumentPosition(target) & Node.DOCUMENT_POSITION_FOLLOWING,
  );
  const position = twins.length && twins.length < MOST_LOOK_ALIKES ? [earlier.length + 1, twins.length + 1] : null;
  return { description: { ...description, unlike, position }, isSensitive: isSensitiveTarget(target) };
}

/**
 * The control whose caption the element is, or else the element.
 * @param {Element} element
 */
function wholeOf(element) {
  if (isMatch(element, `${PUSHABLE}, ${FILLABLE}`)) return element;
  const whole = nearest(element, (each) => isMatch(each, 'a[href], button, summary, [role=button], label')) ?? element;
  const control = whole instanceof HTMLLabelElement && whole.control;
  return control && isOnOffer(control, null) ? control : whole;
}

/**
 * Those with the very same words come first.
 * @param {Element | null} scope By default, the document.
 * @param {Element} target
 */
function lookAlikesWithin(scope, target) {
  const kind = [PUSHABLE, FILLABLE].find((each) => isMatch(target, each)) ?? CSS.escape(native(target).localName);
  const roots = scope ? [scope] : native(target).getRootNode() === document ? [document] : treeRoots();
  const all = roots.flatMap((root) => [...native(root).querySelectorAll(kind)]);
  const [at, words, keys] = [all.indexOf(target), roughWordsOf(target), [testIdOf(target), sentNameOf(target)]];
  const isRelated = (/** @type {Element} */ other) => native(other).contains(target) || native(target).contains(other);
  const alike = all.slice(Math.max(0, at - REACH_OF_LOOK_ALIKES), at + REACH_OF_LOOK_ALIKES).flatMap((element) => {
    if (isRelated(element)) return [];
    const own = roughWordsOf(element);
    const [shared, fewer] = [countShared(own, words), Math.min(own.size, words.size)];
    const isTwin = shared === own.size && shared === words.size;
    const isSimilar = shared > 0 && shared >= (fewer > 2 ? fewer - 1 : fewer);
    const sharesAKey = (keys[0] && keys[0] === testIdOf(element)) || (keys[1] && keys[1] === sentNameOf(element));
    return isTwin || isSimilar || sharesAKey ? [{ element, isTwin }] : [];
  });
  alike.sort((one, other) => Number(other.isTwin) - Number(one.isTwin));
  const modal = alike.length ? openModal() : null;
  const shown = [];
  for (const each of alike) if (isOnOffer(each.element, modal) && shown.push(each) === MOST_LOOK_ALIKES) break;
  return shown;
}

/**
 * A file input takes files although it is hidden.
 * @param {Element} element
 * @param {ReturnType<typeof openModal>} modal
 */
function isOnOffer(element, modal) {
  return isMatch(element, '[type=file]') || (isPresent(element) && !isBehind(modal, element) && !isUnderstudy(element));
}

/** @param {{ like: Partial<Description>, isWide: boolean }} find */
export function findCandidates({ like, isWide }) {
  const [roots, modal] = [treeRoots(), openModal()];
  const words = wordSetOf(like.name ?? '');
  const rated = (like.role ? elementsOfKind(like, roots) : []).map((element, order) => {
    const own = roughWordsOf(element);
    const shared = countShared(own, words);
    const isExact = (shared === own.size && shared === words.size) || hasAKeyOf(like, element);
    return { element, order, rank: isExact ? 2 : shared / (own.size + words.size) };
  });
  const pool = isWide ? rated : rated.filter(({ rank }) => rank === 2);
  const [text] = like.row ?? [];
  if (text && pool.length > MOST_CANDIDATES)
    for (const each of pool) each.rank += each.rank && hasTextInRow(each.element, text) ? 4 : 0;
  const best = [];
  for (const each of pool.sort((one, other) => other.rank - one.rank))
    if (isOnOffer(each.element, modal) && best.push(each) === MOST_CANDIDATES) break;
  const elements = best
    .sort((one, other) => one.order - other.order)
    .map(({ element }) => [refIdOf(element, true), descriptionOf(element, textsOfRecord(recordRowOf(element)))]);
  return { elements, frames: shownFrames(roots, modal), hasModal: Boolean(modal) };
}

/**
 * @param {Element} element
 * @param {string} text
 */
function hasTextInRow(element, text) {
  const row = closestMatch(element, 'tr, li, article, [role=row], [role=listitem]') ?? recordRowOf(element);
  const mayHaveIt = row !== null && native(row).textContent.includes(text.split(' ', 1)[0]);
  return mayHaveIt && textsOfRecord(recordRowOf(element)).includes(text);
}

/**
 * @param {Partial<Description>} like
 * @param {Element} element
 */
function hasAKeyOf({ testId, field, href, id }, element) {
  return Boolean(
    (testId && testId === testIdOf(element)) ||
    (field && field === sentNameOf(element)) ||
    (href && href === destinationOf(element)) ||
    (id && id === native(element).getAttribute('id')),
  );
}

/**
 * @param {Partial<Description>} like
 * @param {(Document | ShadowRoot)[]} roots
 */
function elementsOfKind({ role = '', name, testId, field, id }, roots) {
  const all = (/** @type {string} */ css) => roots.flatMap((root) => [...native(root).querySelectorAll(css)]);
  if (FIELD_ROLES.has(role)) return all(FILLABLE);
  // A file input has the role of a button.
  if (CONTROL_ROLES.has(role)) return all(`${PUSHABLE}, input[type=file]`);
  const keyed = testId || field || id ? all('*').filter((element) => hasAKeyOf({ testId, field, id }, element)) : [];
  const items = () => new Walk(null, { maxNodes: MOST_WALKED_FOR_CANDIDATES, interactiveOnly: true }).items;
  const drawn =
    role === 'generic' && name
      ? Object.values(byText(name.replace(/…$/, ''), false)).flat()
      : items().flatMap((item) => (item.role === role ? [item.element] : []));
  return [...new Set([...keyed, ...drawn, ...(role === 'generic' ? all(FILLABLE) : [])])];
}
