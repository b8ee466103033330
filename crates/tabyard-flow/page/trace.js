// Keys and the timeline's mark for a trace's page, which can be read without them.

const steps = [...document.querySelectorAll('section')];
const entries = [...document.querySelectorAll('nav a')];
let current = -1;
/** Whether the page is scrolling to a step that was asked for, which may not reach the top. */
let isChosen = false;

/** @param {number} at */
function markStep(at) {
  entries[current]?.removeAttribute('aria-current');
  current = at;
  entries[at].setAttribute('aria-current', 'step');
  const timeline = /** @type {HTMLElement} */ (entries[at].closest('ol'));
  const [entry, frame] = [entries[at].getBoundingClientRect(), timeline.getBoundingClientRect()];
  if (entry.top < frame.top || entry.bottom > frame.bottom)
    timeline.scrollBy(0, entry.top - frame.top - frame.height / 2);
  if (entry.left < frame.left || entry.right > frame.right)
    timeline.scrollBy(entry.left - frame.left - frame.width / 2, 0);
}

/** @param {number} at */
function showStep(at) {
  if (!steps[at]) return;
  isChosen = true;
  markStep(at);
  steps[at].focus({ preventScroll: true });
  steps[at].scrollIntoView();
}

function nextFailure() {
  const failures = steps.flatMap((step, at) => (step.classList.contains('failed') ? [at] : []));
  return failures.find((at) => at > current) ?? failures[0] ?? -1;
}

addEventListener('keydown', ({ key, ctrlKey, metaKey, altKey }) => {
  const wanted = { j: current + 1, k: current - 1, f: nextFailure() }[key];
  if (wanted === undefined || ctrlKey || metaKey || altKey) isChosen = false;
  else showStep(wanted);
});
for (const type of ['wheel', 'pointerdown']) addEventListener(type, () => (isChosen = false), { passive: true });
addEventListener('scroll', () => {
  const top = steps.findIndex((step) => step.getBoundingClientRect().bottom > innerHeight / 4);
  if (!isChosen && top >= 0 && top !== current) markStep(top);
});
addEventListener('click', ({ target }) => {
  const control = target instanceof Element ? target.closest('a, figure button') : null;
  if (control instanceof HTMLAnchorElement) showStep(steps.findIndex((step) => `#${step.id}` === control.hash));
  else control?.setAttribute('aria-pressed', String(control.ariaPressed !== 'true'));
});
