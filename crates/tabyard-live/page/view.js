// Shows where the session stands, and offers what can be done about it.

import { connect, send } from './connection.js';
import { byId, element, showList } from './dom.js';
import { enableKeys, focusKeys, hideKeys, passKeys } from './keyboard.js';
import { canvas, draw, showViewport } from './picture.js';
import { passMouseAndFingers } from './pointer.js';
import { endPicker, showDialog, showPicker } from './questions.js';
import { showSteps } from './steps.js';

/** @import { Ending } from './connection.js' */
/** @import { CoveredField, Size } from './picture.js' */
/** @import { Dialog } from './questions.js' */
/** @import { Step } from './steps.js' */

/**
 * @typedef {{ name: string, isPaused: boolean, wantsHelp: boolean }} ListedSession
 * @typedef {{ id: string, title: string, url: string, active: boolean }} Tab
 * @typedef {{ tabs: Tab[], dialog: Dialog | null, viewport: Size | null, covered: CoveredField[] }} Browser
 *
 * @typedef {object} Activity
 * @property {ListedSession[]} sessions
 * @property {string | null} session
 * @property {'open' | 'asleep' | 'closed' | 'unknown'} presence
 * @property {'agent' | 'pausing' | 'person'} control
 * @property {string | null} reason
 * @property {boolean} sensitiveInput
 * @property {Step[]} steps
 */

const CONTROL = { agent: 'Live', pausing: 'Pausing after this step…', person: 'You have control' };
/** Each with its heading and its next step. */
const ENDINGS = {
  stopped: [
    'Disconnected',
    'tabyard has stopped, or cannot be reached. Once it runs again, get a new address with `tabyard watch` or `--live`.',
  ],
  replaced: ['Moved', 'This view has moved to another port. Open the address that `tabyard watch` printed last.'],
  full: ['Too many viewers', 'Eight viewers are the most. Close the view in another tab, and this one will connect.'],
};
const REFUSAL_MS = 6000;

const [take, resume] = ['take', 'resume'].map((id) => byId(id, HTMLButtonElement));
const [blank, refusal, address] = ['blank', 'refusal', 'address'].map((id) => byId(id, HTMLElement));
const sessions = byId('sessions', HTMLSelectElement);
const confirmation = byId('confirm', HTMLDialogElement);

/** @type {Activity} */
let activity = {
  sessions: [],
  session: null,
  presence: 'unknown',
  control: 'agent',
  reason: null,
  sensitiveInput: true,
  steps: [],
};
/** @type {Dialog | null} */
let dialog = null;
/** @type {Ending | null} */
let ending = null;
let obstacle = '';
let refusalTimer = 0;

/** The heading and the next step, if there is no page to show. */
function absence() {
  const { presence, session, sessions: open } = activity;
  const others = open.length ? 'Pick another one above.' : 'You can close this tab.';
  if (ending) return ENDINGS[ending];
  if (presence === 'open') return null;
  if (session === null) return ['No session yet', 'The first session that opens a page will appear here.'];
  if (presence === 'asleep')
    return ['Asleep', `The session “${session}” is asleep. It will appear here with its next call.`];
  if (presence === 'closed') return ['Closed', `The session “${session}” has closed. ${others}`];
  const names = open.length ? ` Open now: ${open.map(({ name }) => `“${name}”`).join(', ')}.` : '';
  return [
    'No such session',
    `No session named “${session}” is open. Check the name, or wait for it to open a page.${names}`,
  ];
}

function showState() {
  const [heading, nextStep] = absence() ?? [];
  const state = heading ? 'away' : activity.control;
  const reason = heading ? null : activity.reason;
  const isWaiting = reason !== null && state === 'agent';
  document.body.dataset.state = state;
  document.title = isWaiting ? 'Help wanted · tabyard' : 'tabyard';
  byId('state', HTMLElement).textContent = heading ?? (isWaiting ? 'Waiting for you' : CONTROL[activity.control]);
  take.hidden = state !== 'agent';
  take.className = isWaiting ? 'primary' : '';
  resume.hidden = state !== 'person' && state !== 'pausing';
  byId('help', HTMLElement).hidden = reason === null;
  byId('reason', HTMLElement).textContent = reason;
  byId('forbidden', HTMLElement).hidden = activity.sensitiveInput || state === 'away';
  blank.textContent = nextStep ?? obstacle;
  blank.hidden = !blank.textContent;
  showDialog(heading ? null : dialog, state === 'person');
  enableKeys(state === 'person' && !dialog);
  if (state !== 'person') endPicker(null);
}

/** @param {Activity} news */
function showActivity(news) {
  [activity, ending] = [news, null];
  // A reload must come back to the same session.
  if (news.session !== null && !location.search) history.replaceState(null, '', addressOf(news.session));
  const names = [
    ...new Set([...news.sessions.map(({ name }) => name), ...(news.session === null ? [] : [news.session])]),
  ];
  showList(sessions, names, (name) => new Option(name, name));
  sessions.value = news.session ?? '';
  sessions.hidden = !names.length;
  const waiting = news.sessions.filter(
    ({ name, isPaused, wantsHelp }) => name !== news.session && (isPaused || wantsHelp),
  );
  showList(byId('others', HTMLElement), waiting, noticeOf);
  showSteps(news.steps);
}

/** @param {string} session */
function addressOf(session) {
  return `?${new URLSearchParams({ session })}`;
}

/** @param {ListedSession} session */
function noticeOf({ name, isPaused }) {
  const notice = element(
    'p',
    `The session “${name}” ${isPaused ? 'is paused until you resume it' : 'asks for your help'}. `,
  );
  notice.append(element('a', `Show “${name}”`, { href: addressOf(name) }));
  return notice;
}

/** @param {Browser} news */
function showBrowser({ tabs, dialog: open, viewport, covered }) {
  showList(byId('tabs', HTMLElement), tabs, buttonOf);
  address.textContent = address.title = tabs.find((tab) => tab.active)?.url ?? '';
  showViewport(viewport, covered);
  hideKeys(covered.some((field) => field.hasFocus));
  [dialog, obstacle] = [open, ''];
}

/** @param {Tab} tab */
function buttonOf({ id, title, url, active }) {
  return element('button', title || url, {
    title: url,
    ariaCurrent: String(active),
    onclick: () => ask({ type: 'tab', id }),
  });
}

/** @param {string} words */
function showRefusal(words) {
  Object.assign(refusal, { textContent: words, hidden: false });
  clearTimeout(refusalTimer);
  refusalTimer = setTimeout(() => (refusal.hidden = true), REFUSAL_MS);
}

/** @param {string} text */
function copy(text) {
  navigator.clipboard
    .writeText(text)
    .catch(() => showRefusal('Your browser does not let this page write to the clipboard.'));
}

/**
 * Sends what needs control, or else offers that.
 * @param {object} wish
 */
function ask(wish) {
  if (document.body.dataset.state === 'person') send(wish);
  else offerControl();
}

/** An agent that has asked for help is interrupted in nothing, so that needs no confirming. */
function offerControl() {
  if (document.body.dataset.state !== 'agent') return;
  if (activity.reason !== null) return send({ type: 'take' });
  confirmation.returnValue = '';
  confirmation.showModal();
}

/** @type {Record<string, (news: any) => void>} */
const HANDLERS = {
  activity: showActivity,
  browser: showBrowser,
  blank: ({ why }) => (obstacle = why),
  refusal: ({ why }) => showRefusal(why),
  picker: showPicker,
  copied: ({ text }) => copy(text),
};

take.onclick = canvas.onclick = offerControl;
confirmation.onclose = () => confirmation.returnValue === 'take' && send({ type: 'take' });
for (const type of ['resume', 'decline']) byId(type, HTMLElement).onclick = () => send({ type });
for (const type of ['back', 'forward', 'reload']) byId(type, HTMLElement).onclick = () => ask({ type });
byId('keyboard', HTMLElement).onclick = focusKeys;
sessions.onchange = () => location.assign(addressOf(sessions.value));
passKeys(() => resume.focus());
passMouseAndFingers();
connect({
  onPicture: draw,
  onNews: (news) => {
    HANDLERS[news.type](news);
    showState();
  },
  onEnd: (why) => {
    ending = why;
    showState();
  },
});
