// Waits that end even where the page draws no frames or runs no timers.

/** The longest wait for a frame, which a hidden or off-screen document never draws. */
const FRAME_TIMEOUT_MS = 100;
const CHANGE_TIMEOUT_MS = 250;
/** Libraries take a speed from the moves of about the last tenth of a second. */
const RESTING_MS = 120;

/** In a sandbox without scripts our listeners run, but no timer does. */
const timersRun = !matchMedia('(scripting: none)').matches;

/** How many of the window's timers are accounted for. The page's and ours are numbered in one series. */
let knownTimers = 0;

/**
 * @param {(value?: unknown) => void} callback
 * @param {number} [ms]
 */
function setOwnTimer(callback, ms) {
  knownTimers++;
  return setTimeout(callback, ms);
}

/** Whether the page has set a timer since the last call. Nothing in its own world is touched to find out. */
export function hasSetTimers() {
  const latest = setOwnTimer(() => {});
  const hasSet = timersRun && latest > knownTimers;
  knownTimers = latest;
  return hasSet;
}

/** Lets what the page has already queued run first. */
export async function nextTask() {
  if (timersRun) await new Promise((resolve) => setOwnTimer(resolve));
}

export async function nextFrame() {
  if (!timersRun) return;
  await new Promise((resolve) => {
    requestAnimationFrame(resolve);
    setOwnTimer(resolve, FRAME_TIMEOUT_MS);
  });
}

/** Resolves once the present layout has been drawn. */
export async function painted() {
  await nextFrame();
  await nextFrame();
}

/** Resolves when the document has changed and been drawn, or soon anyway: no observer sees into shadow roots. */
export async function changed() {
  await new Promise((resolve) => {
    const observer = new MutationObserver(() => resolve(observer.disconnect()));
    observer.observe(document, { subtree: true, childList: true, attributes: true });
    setOwnTimer(() => resolve(observer.disconnect()), CHANGE_TIMEOUT_MS);
  });
  await nextFrame();
}

/** A map or a list that is let go while the pointer moves flies on, and ends where nobody asked. */
export async function comeToRest() {
  await Promise.all([painted(), timersRun && new Promise((resolve) => setOwnTimer(resolve, RESTING_MS))]);
}
