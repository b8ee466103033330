// What a reply says of the page: what has changed since the last one, or else what is on the screen.

import { noteActionBegins, withoutRunningFigures } from './clocks.js';
import { documentNote } from './document-kind.js';
import { collapse, elementAt, encloses, isShown, nearest, shorten } from './dom.js';
import { entriesOfHunks, entriesOfScreen } from './entries.js';
import { focusAfterKeys } from './focus-moves.js';
import { boxesInView } from './geometry.js';
import { idOf } from './handles.js';
import { openModal } from './modal.js';
import { mutationsSoFar, takeMutations, watchMutationsIn } from './mutations.js';
import { native } from './natives.js';
import { followRedraws } from './redraws.js';
import { markCovered } from './unreachable.js';
import { goneIn, hunksBetween } from './view-diff.js';
import { farParts, hasMoreElements, partsBeyond, readView, unreadView } from './view.js';

/** @import { Entry } from './entries.js' */
/** @import { Modal } from './modal.js' */
/** @import { View } from './view.js' */

/**
 * @typedef {object} Differences
 * @property {Entry[]} entries
 * @property {number} omitted
 * @property {string[]} gone The first few.
 * @property {number} goneCount
 */

const MOST_GONE = 20;
/** What no reply has told yet is kept up to this many entries. */
const MOST_UNTOLD = 400;
const MOST_FAR_CHANGES = 20;

/** The last view of the page and of each modal above it, outermost first. @type {{ layer: Element | null, view: View }[]} */
let layers = [];
/** Whether the caller has seen the page in another way than `layers` holds it. */
let isKnownOtherwise = false;
/** Whether elements have come that may have listeners or closed shadow roots. */
let needsRevealing = false;
/** What has changed before the present action, and what has since. */
let [earlier, own] = [noDifferences(), noDifferences()];
/** How many modals were open when the present action began. `null` between actions. @type {number | null} */
let depthAtBeginning = null;
/** The messages that have come up since the last reply, with their elements. @type {Map<string, HTMLElement>} */
const messages = new Map();
/** The latest that a reply has shown, whose going is no news. @type {string[]} */
let toldMessages = [];

/** @returns {Differences} */
function noDifferences() {
  return { entries: [], omitted: 0, gone: [], goneCount: 0 };
}

/**
 * @param {Differences} into
 * @param {Partial<Differences>} more
 */
function addDifferences(into, { entries = [], omitted = 0, gone = [], goneCount = gone.length }) {
  into.entries.push(...entries);
  into.omitted += omitted + into.entries.splice(MOST_UNTOLD).length;
  into.gone = into.gone.concat(gone).slice(0, MOST_GONE);
  into.goneCount += goneCount;
}

/**
 * Sets apart what has changed before an action. Gives the frames on the screen, or `null` if listeners must be
 * revealed first.
 * @param {boolean | null} isRevealed `null` if nobody waits for the answer.
 */
export function beginObserving(isRevealed) {
  needsRevealing = !isRevealed && (needsRevealing || mutationsSoFar().hasNewElements);
  if (needsRevealing && isRevealed === false) return null;
  // An action that has failed has told nothing.
  addDifferences(earlier, own);
  own = noDifferences();
  if (!layers.length) readAfresh();
  else if (mutationsSoFar().batches > 0) collect(earlier, false);
  if (hasScreenLeftView()) refit();
  noteActionBegins();
  depthAtBeginning = layers.length;
  return framesOnScreen();
}

/**
 * Moves the view to an element that is about to be acted on, if it has not been read.
 * @param {Element} element
 */
export function observeAround(element) {
  const far = depthAtBeginning === null ? null : layers.at(-1)?.view.farParts;
  if (!far?.size || !nearest(element, (each) => far.has(each))) return;
  collect(own, true);
  refit();
}

/**
 * For a snapshot of the whole page, after which no earlier change is news. Gives the messages that have gone again.
 * @param {boolean} hasText Whether it shows more than the controls.
 */
export function noteSnapshot(hasText) {
  followMessages();
  if (hasText) {
    const isOutdated = mutationsSoFar().batches > 0 || depthAtBeginning !== null;
    // The page under a modal is still to be compared when that closes.
    if (isOutdated && layers.length && openModal()) collect(earlier, false);
    else if (isOutdated) layers = [];
    [earlier, own, isKnownOtherwise, depthAtBeginning] = [noDifferences(), noDifferences(), true, null];
  }
  return takeMessages();
}

/**
 * What to say of the page now. `null` if listeners must be revealed first.
 * @param {{ isRevealed: boolean, wants: 'changes' | 'screen' | 'screenIfUnchanged' | 'mutations' }} options
 */
export function endObserving({ isRevealed, wants }) {
  const hadBegun = depthAtBeginning !== null;
  const depth = depthAtBeginning ?? layers.length;
  const isSilent =
    wants === 'mutations' ? !layers.length || !mutationsSoFar().batches : !layers.length && isKnownOtherwise;
  if (isSilent && wants !== 'screen') return reportOf('unknown', noDifferences(), []);
  needsRevealing = !isRevealed && (needsRevealing || mutationsSoFar().hasNewElements);
  if (needsRevealing) return null;
  if (!hadBegun) noteActionBegins();
  depthAtBeginning = null;

  if (wants === 'screen' || !layers.length) {
    readAfresh();
    return reportOf('screen', screen(), framesOnScreen());
  }
  const isBaseUnknown = layers.length > 1 && !layers[0].view.lines.length;
  collect(own, true);
  const isUnchanged = !own.entries.length && !own.gone.length && !own.omitted;
  const kind = layers.length > depth ? 'modalOpened' : layers.length < depth ? 'modalClosed' : 'changes';
  const isScreenNew = hasScreenLeftView() || (isBaseUnknown && layers.length === 1);
  if ((isUnchanged && wants === 'screenIfUnchanged') || isScreenNew) {
    refit();
    return reportOf('screen', screen(), framesOnScreen());
  }
  const told = reportOf(isUnchanged && !hadBegun && kind === 'changes' ? 'unknown' : kind, own, framesOnScreen());
  if (wants === 'screenIfUnchanged') refit();
  return told;
}

/**
 * @param {string} kind
 * @param {Differences} now
 * @param {{ id: number, name: string }[]} frames
 */
function reportOf(kind, now, frames) {
  const address = location.host + location.pathname + location.hash + location.search;
  const told = { kind, address, now, earlier, frames, messages: takeMessages() };
  [earlier, own] = [noDifferences(), noDifferences()];
  return told;
}

function followMessages() {
  for (const [message, element] of mutationsSoFar().messages) messages.set(message, element);
  mutationsSoFar().messages.clear();
}

/** Those that the page no longer shows. */
function takeMessages() {
  const isGone = (/** @type {[string, HTMLElement]} */ [message, element]) =>
    !(isShown(element) && collapse(native(element).innerText).includes(message.replace(/…$/, '')));
  const gone = [...messages].filter(isGone).map(([message]) => message);
  toldMessages = [...toldMessages, ...messages.keys()].slice(-MOST_GONE);
  messages.clear();
  return gone;
}

/** Whether the page has been scrolled to a part that was not read. */
function hasScreenLeftView() {
  const far = layers[layers.length - 1].view.farParts;
  const isFar = (/** @type {number} */ y) =>
    nearest(elementAt(innerWidth / 2, y * innerHeight), (each) => far.has(each));
  return far.size > 0 && layers.length === 1 && [0.02, 0.25, 0.5, 0.75, 0.98].some(isFar);
}

function readAfresh() {
  followMessages();
  takeMutations();
  followRedraws(false);
  const modal = openModal();
  // Nothing is known of the page under a modal that was open from the first.
  layers = modal ? [{ layer: null, view: unreadView(new Set()) }] : [];
  layers.push({ layer: modal?.layer ?? null, view: watched(readView(farParts(), modal)) });
}

/** Reads what is around the screen now, in place of what was. */
function refit() {
  const top = layers[layers.length - 1];
  const far = farParts();
  if (far.size || top.view.farParts.size) top.view = watched(readView(far, openModal()));
}

/** @param {View} view */
function watched(view) {
  watchMutationsIn(document);
  for (const { item } of view.lines) if (item) watchMutationsIn(native(item.element).getRootNode());
  return view;
}

/**
 * Adds what has changed since the last view, and keeps the new one.
 * @param {Differences} into
 * @param {boolean} isActionsOwn
 */
function collect(into, isActionsOwn) {
  followMessages();
  const { touched, hasNewElements } = takeMutations();
  followRedraws(isActionsOwn);
  const modal = openModal();
  const top = layerFor(modal);
  const before = top.view;
  const { far, lost } = stillFar(before, hasNewElements);
  top.view = watched(readView(far, modal));

  const news = withoutRunningFigures(hunksBetween(before.lines, top.view.lines, isActionsOwn), isActionsOwn);
  if (isActionsOwn) news.push(...focusAfterKeys(top.view.lines, news));
  if (news.length)
    markCovered(
      news.flatMap(({ added }) => added.flatMap(({ item }) => (item ? [{ ...item, children: [] }] : []))),
      top.view.floating,
    );
  addDifferences(into, { ...entriesOfHunks(news, top.view.lines), gone: goneIn(news, toldMessages) });
  for (const part of [...farChanges(touched, far, modal), { omitted: lost }]) addDifferences(into, part);
}

/**
 * The layer that is on top now. What a modal covers is compared once that has closed.
 * @param {Modal | null} modal
 */
function layerFor(modal) {
  const known = layers.findIndex(({ layer }) => layer === (modal?.layer ?? null));
  const last = layers[layers.length - 1];
  if (known >= 0) layers.length = known + 1;
  else if (last.layer && !(native(last.layer).isConnected && isShown(last.layer))) last.layer = modal?.layer ?? null;
  else layers.push({ layer: modal?.layer ?? null, view: unreadView(farParts()) });
  return layers[layers.length - 1];
}

/**
 * The parts that were not read last time, with those that have been drawn anew in their place, and how many have not.
 * @param {View} view
 * @param {boolean} hasNewElements
 */
function stillFar({ farParts: parts, lines }, hasNewElements) {
  if (!lines.length) return { far: farParts(), lost: 0 };
  const far = new Set([...parts].filter((part) => native(part).isConnected));
  if (far.size < parts.size && hasNewElements) {
    const texts = new Set([...parts].flatMap((part) => (far.has(part) ? [] : [native(part).textContent])));
    for (const part of farParts()) if (texts.has(native(part).textContent)) far.add(part);
  }
  return { far, lost: Math.max(0, parts.size - far.size) };
}

/**
 * What the changed elements in parts that are not read say now.
 * @param {Set<Element>} touched
 * @param {Set<Element>} far
 * @param {Modal | null} modal
 */
function farChanges(touched, far, modal) {
  const isFar = (/** @type {Element} */ element) => nearest(element, (each) => far.has(each)) !== null;
  const changed = far.size && !modal ? [...touched].filter((each) => isFar(each) && isShown(each)) : [];
  const outermost = changed.filter(
    (each) => !changed.some((other) => other !== each && encloses(other, each) && !hasMoreElements(other)),
  );
  return outermost.map((element, at) => {
    if (at >= MOST_FAR_CHANGES || hasMoreElements(element)) return { omitted: 1 };
    const { lines } = readView(new Set(), null, element);
    return entriesOfHunks([{ added: lines, removed: [] }], lines, true);
  });
}

/** @returns {Differences} */
function screen() {
  const isScrolled = scrollY > 0 || isPaneScrolled();
  const view = isScrolled ? readView(partsBeyond(0), openModal()) : layers[layers.length - 1].view;
  markCovered(view.roots, view.floating);
  const { entries, omitted } = entriesOfScreen(view.lines);
  const note = documentNote();
  if (note) entries.unshift({ row: [0, 'note', '', note, [], 0, null], rank: 'message', isContext: false });
  return { ...noDifferences(), entries, omitted: omitted + view.farParts.size };
}

function isPaneScrolled() {
  const { lines } = layers[layers.length - 1].view;
  return lines.some(({ item }) => item?.states.includes('scrollable') && native(item.element).scrollTop > 0);
}

function framesOnScreen() {
  const frames = layers[layers.length - 1].view.lines.flatMap(({ item }) => (item?.role === 'iframe' ? [item] : []));
  return frames
    .filter(({ element }) => boxesInView(element).length > 0)
    .map(({ element, name }) => ({ id: idOf(element), name: shorten(collapse(name), 80) }));
}
