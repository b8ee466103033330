// Which controls a page answers with a request of its own, so that their changes are not made a second time.

/** A request that starts this soon after a change is taken for the page's answer to it. */
const ANSWER_MS = 300;
const MOST_CHANGES = 200;
const BY_SCRIPT = /^(fetch|xmlhttprequest|beacon)$/;

/** The latest, oldest first. @type {{ control: EventTarget, at: number }[]} */
const changes = [];
/** @type {WeakSet<EventTarget>} */
const senders = new WeakSet();
/** @type {PerformanceObserver | undefined} */
let requestWatch;

addEventListener('click', noteChange, true);
addEventListener('change', noteChange, true);

/** @param {Event} event */
function noteChange(event) {
  const [control] = event.composedPath();
  if (event.type === 'click' && !(control instanceof HTMLInputElement && /^(checkbox|radio)$/.test(control.type)))
    return;
  if (changes.push({ control, at: performance.now() }) > MOST_CHANGES) changes.shift();
  if (requestWatch || !globalThis.PerformanceObserver) return;
  requestWatch = new PerformanceObserver((list) => list.getEntries().forEach(noteRequest));
  requestWatch.observe({ entryTypes: ['resource'] });
}

/** @param {PerformanceEntry} request */
function noteRequest(request) {
  if (!BY_SCRIPT.test(Reflect.get(request, 'initiatorType'))) return;
  const cause = changes.findLast(({ at }) => at <= request.startTime);
  if (cause && request.startTime - cause.at <= ANSWER_MS) senders.add(cause.control);
}

/** @param {Element} control */
export function hasSentARequest(control) {
  requestWatch?.takeRecords().forEach(noteRequest);
  return senders.has(control);
}

/** @param {Element} control */
export function changedMsAgo(control) {
  const change = changes.findLast((each) => each.control === control);
  return change ? performance.now() - change.at : null;
}
