// Waits that end even where the page draws no frames or may run no callbacks.

/** The longest wait for a frame, which a hidden or off-screen document never draws. */
const FRAME_TIMEOUT_MS = 100;

/** In a sandbox without scripts, the browser may call no listener and no timer. */
export function callbacksRun() {
  let heard = false;
  const probe = new EventTarget();
  probe.addEventListener('probe', () => (heard = true));
  probe.dispatchEvent(new Event('probe'));
  return heard;
}

/** Lets what the page has already queued run first. */
export async function nextTask() {
  if (callbacksRun()) await new Promise((resolve) => setTimeout(resolve));
}

export async function nextFrame() {
  if (!callbacksRun()) return;
  await new Promise((resolve) => {
    requestAnimationFrame(resolve);
    setTimeout(resolve, FRAME_TIMEOUT_MS);
  });
}

/** Resolves once the present layout has been drawn. */
export async function painted() {
  await nextFrame();
  await nextFrame();
}
