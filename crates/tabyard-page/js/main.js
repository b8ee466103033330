// The library's one entry point. Each method has a typed counterpart in `src/call.rs`.

import { reviewLateEffects } from './actions.js';
import { aim, aimThrough } from './aim.js';
import { drawMarks, eraseMarks } from './annotate.js';
import { aimBlind, cornerOf, imitateClick, imitateHover } from './blind.js';
import {
  confirmChoice,
  findOption,
  listState,
  removerOfChoice,
  scrollOptions,
  selectOptions,
  surplusChoice,
} from './choices.js';
import { describeTarget, findCandidates } from './candidates.js';
import { readElement } from './description.js';
import { paceDownloads } from './download-bursts.js';
import { paste, takeClipping } from './clipboard.js';
import { leaveTypedField } from './commit.js';
import { beginRows, endRows, moreRows, nextPageOf } from './extraction.js';
import { endSteps, nextSteps } from './steps.js';
import { restoreDrafts, saveDrafts } from './drafts.js';
import { claimValues, enteredValues, expectKeys, expectScript } from './entered.js';
import { exposure, leaveWorkers } from './exposure.js';
import { collapse, elementAt, focusedElement, isFrame, isShown, nearest, shorten } from './dom.js';
import {
  assignValue,
  beginTyping,
  copyCode,
  countLeftOver,
  endTyping,
  focus,
  forgetTyping,
  pasteCode,
  putCaretLast,
  spareSecret,
} from './fields.js';
import {
  assignFiles,
  dropFiles,
  expectFiles,
  notedFileInput,
  noteFileInput,
  noteFileInputOf,
  receivedSizes,
  takesDrops,
} from './files.js';
import { boundsOf, boxesInView, bringIntoView, frameTransform } from './geometry.js';
import { checkedAround, endGesture, followPress, gestureState, watchGesture } from './gesture.js';
import { forgetLayouts } from './grid.js';
import { elementOf, hasLeft, idOf } from './handles.js';
import { activatedLink, fetchLink, fetchShown, nameOfPdf, readLink, watchLinks } from './links.js';
import { markdown } from './markdown.js';
import { html } from './markup.js';
import { forgetLabels } from './names.js';
import { isMatch, native } from './natives.js';
import { beginObserving, endObserving, noteSnapshot, observeAround } from './observation.js';
import { addPart, newFileInput, readPart } from './parts.js';
import { beginPersonsKeys, endPersonsKeys } from './persons-keys.js';
import { answerPicker, controlWithOpenPicker, takePicker } from './pickers.js';
import { changeAt, sceneNow } from './scene.js';
import { isPresent, query } from './query.js';
import { followRedraws } from './redraws.js';
import { withRefChecks } from './ref-checks.js';
import { Refusal } from './refusal.js';
import { forgetScopes } from './scopes.js';
import { scroll } from './scroll.js';
import { fillSecret, isSeen, listFields } from './secrets.js';
import { endSections, enterSection } from './sections.js';
import { stepToValue, submitterOf } from './setting.js';
import { similarTo } from './similar.js';
import { snapshot } from './snapshot.js';
import { callPageTool, listPageTools } from './page-tools.js';
import { wasShortcutTaken, watchShortcut } from './shortcuts.js';
import { vitals } from './vitals.js';
import { replaceStorage, restoreArea, restorePart, saveArea, saveStorage } from './storage.js';
import { changed, comeToRest, hasSetTimers, nextTask, painted } from './timing.js';
import { countClosedRoots, noteClosedRoots, noteListeners, possibleHosts } from './unseen.js';
import { takeStoppedSubmit } from './validation.js';
import { cover, coverSecrets, hideMasked, spareSecretsIn, unmask, mask, maskSecrets } from './mask.js';

/**
 * Methods on the document, or on an element if one is named.
 * @type {Record<string, (element: Element | null, args: any, nodes: Node[]) => unknown>}
 */
const DOCUMENT_METHODS = {
  about: () => ({
    title: shorten(collapse(native(document).title), 300),
    url: location.href,
    status:
      /** @type {PerformanceNavigationTiming | undefined} */ (performance.getEntriesByType('navigation')[0])
        ?.responseStatus || null,
  }),
  viewport: () => ({
    visible: { x: scrollX, y: scrollY, width: innerWidth, height: innerHeight },
    page: {
      x: 0,
      y: 0,
      width: native(native(document).scrollingElement)?.scrollWidth ?? 0,
      height: native(native(document).scrollingElement)?.scrollHeight ?? 0,
    },
    pixelRatio: devicePixelRatio,
  }),
  focused: () => {
    const element = focusedElement();
    return element && { id: idOf(element), isFrame: isFrame(element) };
  },
  frameAt: (_, { x, y }) => {
    const element = elementAt(x, y);
    return element && isFrame(element) ? idOf(element) : null;
  },
  snapshot: (scope, options) => {
    followRedraws(!scope);
    const outline = snapshot(scope, options);
    return { ...outline, messages: scope ? [] : noteSnapshot(options.includeText) };
  },
  beginObserving: (_, isRevealed) => beginObserving(isRevealed),
  endObserving: (_, options) => endObserving(options),
  markdown,
  html,
  query: (_, selector) => (followRedraws(false), query(selector)),
  similarTo: (_, selector) => similarTo(selector),
  scroll,
  watchGesture,
  gestureState,
  followPress: (_, point) => followPress(point),
  followPressBlind: (_, point) => followPress(point, cornerOf),
  endGesture,
  blur: () => native(/** @type {HTMLElement | null} */ (focusedElement()))?.blur(),
  putCaretLast,
  assignValue,
  countLeftOver,
  endTyping: (_, isComplete) => endTyping(isComplete),
  leaveTypedField: () => leaveTypedField(null),
  nextSteps,
  endSteps,
  copyCode,
  pasteCode: (_, text) => pasteCode(text),
  enterSection: (_, at) => enterSection(at),
  endSections,
  listFields,
  expectKeys: (_, areCallers) => (forgetTyping(), expectKeys(areCallers)),
  paste: (_, clipping) => paste(clipping),
  exposure: (_, options) => exposure(options),
  expectScript,
  claimValues,
  forgetQuery: () => history.replaceState(history.state, '', location.origin + location.pathname),
  forgetRequests: () => performance.clearResourceTimings(),
  leaveWorkers: (_, removeThem) => leaveWorkers(removeThem),
  saveDrafts,
  restoreDrafts: (_, saved) => restoreDrafts(saved),
  saveSessionStorage: () => saveArea('sessionStorage'),
  saveStorage: (_, options) => saveStorage(options),
  restoreArea: (_, options) => restoreArea(options),
  restorePart: (_, part) => restorePart(part),
  replaceStorage: (_, site) => replaceStorage(site),
  vitals,
  findCandidates: (_, find) => findCandidates(find),
  listPageTools,
  callPageTool: (_, call) => callPageTool(call),
  watchShortcut,
  wasShortcutTaken,
  spareSecretsAt: (_, { x, y }) => spareSecretsIn(elementAt(x, y) ?? native(document).documentElement),
  noteFileInput: (_, __, [input]) => noteFileInput(input),
  fileInput: notedFileInput,
  expectFiles: (_, count) => expectFiles(count),
  assignFiles: (_, files) => assignFiles(files),
  receivedSizes,
  addPart: (_, part) => addPart(part),
  newFileInput,
  readPart: (_, range, [input]) => readPart(input, range),
  watchLinks,
  activatedLink,
  fetchLink,
  nameOfPdf,
  fetchShown,
  beginRows,
  moreRows: (_, options) => moreRows(options),
  endRows,
  readLink: (_, range) => readLink(range),
  drawMarks: (_, marks) => drawMarks(marks),
  eraseMarks,
  maskSecrets: (_, key) => maskSecrets(key),
  unmask: (_, key) => unmask(key),
  hideMasked,
  coverSecrets,
  sceneNow,
  changeAt: (_, press) => changeAt(press),
  endPersonsKeys,
  takePicker: (_, isAfterInput) => takePicker(isAfterInput),
  hasOpenPicker: () => controlWithOpenPicker() !== undefined,
  answerPicker: (_, value) => answerPicker(value),
  nextTask,
  reaction: () => nextTask().then(takeStoppedSubmit),
  painted,
  comeToRest,
  changed,
  hasSetTimers,
  reviewLateEffects,
  noteListeners: (_, forDrops, nodes) => noteListeners(nodes, forDrops),
  noteClosedRoots: (_, __, nodes) => noteClosedRoots(nodes),
  countClosedRoots,
  possibleHosts,
  document: () => document,
};

/** @type {Record<string, (element: Element, args: any, nodes: Node[]) => unknown>} */
const ELEMENT_METHODS = {
  // The check that precedes it is all that it is for.
  confirmUnchanged: () => {},
  isPresent,
  isFrame,
  describeTarget,
  readElement,
  aim,
  aimThrough,
  aimBlind,
  imitateClick,
  imitateHover,
  frameTransform,
  boundsOf,
  bounds: (element, onlyIfUnseen) => {
    if (!isShown(element)) throw new Refusal('hidden');
    if (!onlyIfUnseen) bringIntoView(element, 'nearest');
    else if (!boxesInView(element).length) bringIntoView(element, 'center');
    return (onlyIfUnseen && boxesInView(element)[0]) || boundsOf(element);
  },
  focus,
  beginTyping,
  spareSecret,
  spareSecretsIn,
  beginPersonsKeys,
  isSeen,
  fillSecret,
  isInALink: (element) => nearest(element, (each) => isMatch(each, 'a[href], area[href]')) !== null,
  checkedAround,
  stepToValue,
  submitterOf,
  nextPageOf,
  selectOptions,
  findOption,
  confirmChoice,
  listState,
  surplusChoice,
  removerOfChoice,
  scrollOptions,
  noteFileInputOf,
  takesDrops,
  dropFiles,
  mask: (element, key) => mask([element], key),
  cover: (element) => cover([element]),
  element: (element) => element,
};

/** These may take the page away, so from them `gone` would pass for success. */
const CHANGES = new Set(['selectOptions', 'imitateClick', 'imitateHover', 'dropFiles', 'fillSecret']);

/** Input begins with one of these calls, and ends with one of those. */
const BEFORE_INPUT = new Set(['watchGesture', 'expectKeys', 'beginTyping']);
const AFTER_INPUT = new Set(['endGesture', 'reaction', 'endTyping', 'endSections', 'endSteps']);

/** @typedef {{ method: string, element: number | null, args: unknown, next?: Call }} Call */

/**
 * Runs a call and gives its value as it is, for a caller that can hold on to nodes.
 * @param {Call} call
 * @param {Node[]} nodes
 */
function run({ method, element, args }, ...nodes) {
  forgetLabels();
  forgetLayouts();
  forgetScopes();
  if (element === null) {
    const subject = method === 'expectFiles' ? notedFileInput() : undefined;
    return withRefChecks(method, null, subject, () => DOCUMENT_METHODS[method](null, args, nodes));
  }
  if (hasLeft(element)) followRedraws(false);
  const target = elementOf(element, CHANGES.has(method) ? 'replaced' : 'gone');
  if (BEFORE_INPUT.has(method) || CHANGES.has(method)) observeAround(target);
  return withRefChecks(method, element, target, () =>
    (ELEMENT_METHODS[method] ?? DOCUMENT_METHODS[method])(target, args, nodes),
  );
}

/**
 * Runs a call and gives its value or refusal as JSON text, which crosses any protocol cheaply. A second line
 * has what the session must learn whichever call it made.
 * @param {Call} call
 * @param {Node[]} nodes
 */
async function answer(call, ...nodes) {
  // What was copied before the input is a person's.
  if (BEFORE_INPUT.has((call.next ?? call).method)) takeClipping();
  const result = await resultAsJson(call, nodes);
  const news = { entered: enteredValues(), copied: AFTER_INPUT.has(call.method) ? takeClipping() : null };
  if (AFTER_INPUT.has(call.method)) expectKeys(false);
  return news.entered.length || news.copied ? `${result}\n${JSON.stringify(news)}` : result;
}

/**
 * @param {Call} call
 * @param {Node[]} nodes
 */
async function resultAsJson(call, nodes) {
  try {
    const value = await run(call, ...nodes);
    if (call.next) await run(call.next);
    return JSON.stringify({ Ok: value ?? null });
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    // The page may be waiting for the focus to leave a field, as it would with a person's press.
    if (call.element !== null && /^(disabled|covered)$/.test(error.reason)) leaveTypedField(elementOf(call.element));
    return JSON.stringify({ Err: error });
  }
}

paceDownloads();

export const library = { run, answer };
