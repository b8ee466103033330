// Shows what the server tells. Whatever a page or a model wrote is only ever set as text.

import { passInput } from './input.js';

/**
 * @typedef {{ tool: string | null, subject: string | null, outcome: string | null, error: string | null }} Step
 * @typedef {{ id: string, title: string, url: string, active: boolean }} Tab
 * @typedef {{ id: number, kind: string, message: string, defaultText: string }} Question
 * @typedef {{ width: number, height: number }} Size
 * @typedef {'agent' | 'pausing' | 'person'} Control
 */

const STATES = {
  agent: 'Live',
  pausing: 'Pausing after this step…',
  person: 'You have control',
  closed: 'No browser is open',
  ended: 'Disconnected',
};
const REFUSAL_MS = 5000;

/**
 * @template {Element} T
 * @param {string} id
 * @param {new () => T} kind
 */
function byId(id, kind) {
  const element = document.getElementById(id);
  if (element instanceof kind) return element;
  throw new TypeError(`#${id} is missing`);
}

const [take, resume, accept, dismiss] = ['take', 'resume', 'accept', 'dismiss'].map((id) =>
  byId(id, HTMLButtonElement),
);
const [status, address, blank, question, asked, refusal, steps, tabs] = [
  'state',
  'address',
  'blank',
  'question',
  'asked',
  'refusal',
  'steps',
  'tabs',
].map((id) => byId(id, HTMLElement));
const canvas = byId('screen', HTMLCanvasElement);
const keys = byId('keys', HTMLTextAreaElement);
const answer = byId('answer', HTMLInputElement);
const sessions = byId('sessions', HTMLSelectElement);
const confirmation = byId('confirm', HTMLDialogElement);

const socket = new WebSocket(new URL(`socket${location.search}`, location.href.replace(/^http/, 'ws')));
/** @type {keyof STATES} */
let state = 'closed';
/** @type {Size} */
let viewport = { width: canvas.width, height: canvas.height };
let obstacle = '';
let refusalTimer = 0;

/** @param {object} wish */
function send(wish) {
  if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify(wish));
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {string} text
 */
function element(tag, text) {
  return Object.assign(document.createElement(tag), { textContent: text });
}

/** @param {keyof STATES} next */
function enter(next) {
  const gainsControl = next === 'person' && state !== 'person';
  document.body.dataset.state = state = next;
  status.textContent = STATES[state];
  take.hidden = state !== 'agent';
  resume.hidden = state !== 'person' && state !== 'pausing';
  for (const control of [keys, answer, accept, dismiss]) control.disabled = state !== 'person';
  if (gainsControl) keys.focus({ preventScroll: true });
  const ended = state === 'ended' ? 'This view has ended, or has too many viewers. Reload to try again.' : '';
  blank.textContent = ended || obstacle || (state === 'closed' ? 'Waiting for a session to open a page.' : '');
  blank.hidden = !blank.textContent;
}

/** @param {Step} step */
function lineOf({ tool, subject, outcome, error }) {
  if (tool === null) return Object.assign(element('li', outcome ?? ''), { className: 'remark' });
  const line = element('li', '');
  line.className = `call ${outcome === null ? 'running' : error ? 'failed' : ''}`;
  line.append(element('b', tool.replace(/^browser_/, '')), ` ${subject ?? ''}`, element('p', outcome ?? '…'));
  return line;
}

/** @param {{ sessions: string[], session: string | null, isOpen: boolean, control: Control, steps: Step[] }} news */
function showActivity(news) {
  const names = [...new Set([...news.sessions, ...(news.session === null ? [] : [news.session])])];
  // A list that is replaced while it is open closes.
  if (names.join('\n') !== [...sessions.options].map((option) => option.value).join('\n')) {
    sessions.replaceChildren(...names.map((name) => new Option(name, name)));
  }
  sessions.value = news.session ?? '';
  sessions.hidden = !names.length;
  const follows = steps.scrollHeight - steps.scrollTop - steps.clientHeight < 40;
  steps.replaceChildren(...news.steps.map(lineOf));
  if (follows) steps.scrollTop = steps.scrollHeight;
  enter(news.isOpen ? news.control : 'closed');
}

/** @param {Tab} tab */
function buttonOf({ id, title, url, active }) {
  const button = Object.assign(element('button', title || url), { title: url, ariaCurrent: String(active) });
  button.onclick = () => (state === 'person' ? send({ type: 'tab', id }) : offerControl());
  return button;
}

/** @param {{ tabs: Tab[], dialog: Question | null, viewport: Size | null }} news */
function showBrowser(news) {
  const shown = news.tabs.find((tab) => tab.active);
  tabs.replaceChildren(...news.tabs.map(buttonOf));
  address.textContent = address.title = shown?.url ?? '';
  viewport = news.viewport ?? viewport;
  if (!news.viewport) canvas.getContext('2d')?.reset();
  if (news.dialog && question.dataset.id !== String(news.dialog.id)) answer.value = news.dialog.defaultText;
  question.dataset.id = String(news.dialog?.id);
  question.hidden = !news.dialog;
  asked.textContent = news.dialog?.message || 'The page asks whether to go on.';
  answer.hidden = news.dialog?.kind !== 'prompt';
  obstacle = '';
  enter(state);
}

/** @param {Blob} picture */
async function draw(picture) {
  try {
    const bitmap = await createImageBitmap(picture);
    [canvas.width, canvas.height] = [bitmap.width, bitmap.height];
    canvas.getContext('2d')?.drawImage(bitmap, 0, 0);
    bitmap.close();
  } finally {
    // A tab in the background draws no frames, and so asks for no pictures.
    requestAnimationFrame(() => send({ type: 'next' }));
  }
}

function offerControl() {
  if (state !== 'agent') return;
  confirmation.returnValue = '';
  confirmation.showModal();
}

socket.onmessage = (/** @type {MessageEvent} */ { data }) => {
  if (data instanceof Blob) return draw(data);
  const news = JSON.parse(data);
  if (news.type === 'activity') return showActivity(news);
  if (news.type === 'browser') return showBrowser(news);
  if (news.type === 'blank') {
    obstacle = news.why;
    return enter(state);
  }
  Object.assign(refusal, { textContent: news.why, hidden: false });
  clearTimeout(refusalTimer);
  refusalTimer = setTimeout(() => (refusal.hidden = true), REFUSAL_MS);
};
socket.onclose = () => enter('ended');

take.onclick = canvas.onclick = offerControl;
confirmation.onclose = () => confirmation.returnValue === 'take' && send({ type: 'take' });
resume.onclick = () => send({ type: 'resume' });
accept.onclick = () => send({ type: 'dialog', accept: true, text: answer.hidden ? null : answer.value });
dismiss.onclick = () => send({ type: 'dialog', accept: false, text: null });
sessions.onchange = () => (location.search = String(new URLSearchParams({ session: sessions.value })));
passInput({ canvas, keys, send, viewport: () => viewport, leave: () => resume.focus() });
