// Follows the timers, frames and animations that an action sets off, so that its reply can wait for them.
//
// It runs in the page's own world, and wraps the page's functions only from `begin` to `end`. Each step has a typed
// counterpart in `src/work.rs`.

import { pickToOpen, pickToSave } from './file-pickers.js';
import { native } from './natives.js';

/** A longer timer or animation is the page's own business, such as hiding a message again. */
const LONGEST_DELAY_MS = 1000;
/** What starts this soon after the input, or after something that it has caused, is caused by it too. */
const CAUSE_WINDOW_MS = 100;
/** How long a timer that keeps setting itself again is followed, if the input has set it first. */
const REPETITION_MS = 1500;
const MOST_FRAMES = 45;
const MOST_IDLE_FRAMES = 3;
/** A hidden document draws no frame. */
const FRAME_TIMEOUT_MS = 100;
const MOST_RECURRING = 200;
const MOST_SAME_REQUESTS = 2;
/** All the timers of a `sleep` helper look the same, so only more than this many of them are a loop. */
const MOST_SLEEPS = 3;
const INPUT_EVENTS = 'pointerover pointerdown pointerup click keydown input change focusin scroll drop'.split(' ');
const BODY_READERS = ['json', 'text', 'blob', 'arrayBuffer'];
const CHANGES_LAYOUT = /^(opacity|visibility|transform|translate|scale|(max)?(height|width)|top|left|margin|grid)/i;

/**
 * @typedef {object} Timer
 * @property {string} signature Its delay and the start of its code.
 * @property {number} setAt
 * @property {boolean} isFollowed
 */

/** The signatures of the timers that have turned out to run for ever. @type {Set<string>} */
const recurring = new Set();
/** @type {Watch | null} */
let watch = null;

class Watch {
  /** @type {(() => void)[]} */
  undoings = [];
  /** @type {Map<unknown, Timer>} */
  timers = new Map();
  /** The signatures of the timers that an input event has set. @type {Set<string>} */
  setByInput = new Set();
  /** When the timers of each signature have fired. @type {Map<string, number[]>} */
  firings = new Map();
  /** @type {Map<string, number>} */
  requestCounts = new Map();
  began = performance.now();
  lastCause = -Infinity;
  /** How many frames lead from the input to the callback that is running, and how many of them changed nothing. */
  chain = { isRunning: false, frames: 0, idleFrames: 0 };
  pendingFrames = 0;
  pendingRequests = 0;
  /** Counts what shows that the page is not done yet. */
  activity = 0;
  hasNewElements = false;
  hasOtherFrames = false;
  wake = () => {};
  setTimeout = setTimeout.bind(window);
  clearTimeout = clearTimeout.bind(window);
  requestFrame = requestAnimationFrame.bind(window);
  channel = new MessageChannel();
  hop = this.channel.port2.postMessage.bind(this.channel.port2);

  /** @param {{ lifetimeMs: number, followsRequests: boolean }} options */
  constructor({ lifetimeMs, followsRequests }) {
    const expiry = this.setTimeout(endWatch, lifetimeMs);
    const observer = new MutationObserver((changes) => this.onMutations(changes));
    observer.observe(document, { subtree: true, childList: true, characterData: true, attributes: true });
    this.undoings.push(
      () => this.clearTimeout(expiry),
      () => observer.disconnect(),
      () => this.channel.port1.close(),
    );
    const noteInputOfAction = () => (this.lastCause = performance.now());
    for (const type of INPUT_EVENTS) this.listen(type, noteInputOfAction);
    // A page in the back/forward cache would keep the wrappers.
    this.listen('pagehide', endWatch);

    this.wrap(window, 'setTimeout', (set, args) => this.onTimer(set, args, false));
    this.wrap(window, 'setInterval', (set, args) => this.onTimer(set, args, true));
    for (const name of ['clearTimeout', 'clearInterval'])
      this.wrap(window, name, (clear, args) => {
        if (this.timers.delete(args[0])) this.wake();
        return clear(args);
      });
    this.wrap(window, 'requestAnimationFrame', (request, args) => this.onFrameRequest(request, args));
    this.wrap(window, 'showOpenFilePicker', (_, [options]) => pickToOpen(options));
    this.wrap(window, 'showSaveFilePicker', (_, [options]) => pickToSave(options));
    // Frameworks draw in tasks that they post to themselves.
    this.wrap(MessagePort.prototype, 'postMessage', (post, args) => (this.activity++, post(args)));
    if (followsRequests) this.wrapRequests();
    else for (const name of BODY_READERS) this.wrap(Response.prototype, name, (read, args) => this.onRead(read(args)));
  }

  /**
   * @param {string} type
   * @param {() => void} listener
   */
  listen(type, listener) {
    addEventListener(type, listener, true);
    this.undoings.push(() => removeEventListener(type, listener, true));
  }

  /**
   * @param {any} owner
   * @param {string} name
   * @param {(original: (args: any[]) => any, args: any[], receiver: any) => unknown} around
   */
  wrap(owner, name, around) {
    const original = owner[name];
    if (typeof original !== 'function') return;
    const wrapper = new Proxy(original, {
      apply: (_, receiver, args) => {
        const call = (/** @type {any[]} */ passed) => Reflect.apply(original, receiver, passed);
        // A script that has loaded meanwhile may keep the wrapper.
        return watch === this ? around(call, args, receiver) : call(args);
      },
    });
    Reflect.set(owner, name, wrapper);
    this.undoings.push(() => owner[name] === wrapper && Reflect.set(owner, name, original));
  }

  /** @param {MutationRecord[]} changes */
  onMutations(changes) {
    this.chain.idleFrames = 0;
    this.activity++;
    this.hasNewElements ||= changes.some(({ addedNodes }) => [...addedNodes].some((node) => node instanceof Element));
  }

  isNearCause() {
    return performance.now() - this.lastCause < CAUSE_WINDOW_MS;
  }

  /**
   * @param {(args: any[]) => unknown} set
   * @param {any[]} args
   * @param {boolean} repeats
   */
  onTimer(set, [callback, delay, ...rest], repeats) {
    if (typeof callback !== 'function' || Number(delay) > LONGEST_DELAY_MS) return set([callback, delay, ...rest]);
    const signature = `${Number(delay) || 0} ${Function.prototype.toString.call(callback).slice(0, 200)}`;
    const event = /** @type {Event | undefined} */ (Reflect.get(window, 'event'));
    const isByInput = event instanceof UIEvent || /^(input|change|submit|scroll)$/.test(event?.type ?? '');
    if (isByInput) this.setByInput.add(signature);
    const timer = { signature, setAt: performance.now(), isFollowed: isByInput };
    timer.isFollowed ||= this.isNearCause() && !this.isRecurring(signature);
    const fire = new Proxy(callback, {
      apply: (_, receiver, args) => {
        const isFollowed = this.timers.has(id) && timer.isFollowed;
        const firesAgainInTime = repeats && performance.now() + (Number(delay) || 0) - timer.setAt < REPETITION_MS;
        if (!(isFollowed && firesAgainInTime)) this.timers.delete(id);
        if (!isFollowed) return Reflect.apply(callback, receiver, args);
        this.firings.set(signature, [...(this.firings.get(signature) ?? []).slice(0, MOST_SLEEPS), performance.now()]);
        return this.runCaused(() => Reflect.apply(callback, receiver, args));
      },
    });
    const id = set([fire, delay, ...rest]);
    this.timers.set(id, timer);
    return id;
  }

  /** @param {string} signature */
  isRecurring(signature) {
    const firings = this.firings.get(signature) ?? [];
    if (this.setByInput.has(signature)) return performance.now() - (firings[0] ?? Infinity) > REPETITION_MS;
    const isLoop = firings.length >= (signature.includes('[native code]') ? MOST_SLEEPS : 1);
    if (isLoop && recurring.size < MOST_RECURRING) recurring.add(signature);
    return isLoop || recurring.has(signature);
  }

  /** @param {() => unknown} callback */
  runCaused(callback) {
    this.lastCause = performance.now();
    this.chain.isRunning = true;
    try {
      return callback();
    } finally {
      this.lastCause = performance.now();
      this.chain.isRunning = false;
      this.activity++;
      this.wake();
    }
  }

  /**
   * An animation that was already running asks for its frames outside any event, and any callback of ours.
   * @param {(args: any[]) => unknown} request
   * @param {any[]} args
   */
  onFrameRequest(request, [callback]) {
    const { isRunning, frames, idleFrames } = this.chain;
    const isCaused = isRunning || (this.isNearCause() && Reflect.get(window, 'event') !== undefined);
    if (typeof callback !== 'function' || !isCaused || frames >= MOST_FRAMES || idleFrames >= MOST_IDLE_FRAMES) {
      this.hasOtherFrames = true;
      return request([callback]);
    }
    this.pendingFrames++;
    return request([(/** @type {number} */ time) => this.runCaused(() => callback(time))]);
  }

  /**
   * A request counts as ended when its body has arrived, which a script may have yet to get.
   * @param {Promise<unknown>} reading
   */
  onRead(reading) {
    const key = Symbol();
    this.timers.set(key, { signature: '', setAt: performance.now(), isFollowed: false });
    return reading.finally(() => {
      const wasFollowed = this.timers.get(key)?.isFollowed;
      this.timers.delete(key);
      if (wasFollowed) this.runCaused(() => {});
    });
  }

  /** For a browser that tells nothing of its requests. */
  wrapRequests() {
    const follow = (/** @type {string} */ address) => {
      const count = this.requestCounts.get(address) ?? 0;
      if (!this.isNearCause() || count >= MOST_SAME_REQUESTS) return null;
      this.requestCounts.set(address, count + 1);
      this.pendingRequests++;
      return () => void this.runCaused(() => this.pendingRequests--);
    };
    this.wrap(window, 'fetch', (fetch, args) => {
      const response = fetch(args);
      const end = follow(`${args[1]?.method} ${args[0]?.url ?? args[0]}`);
      const readWhole = async (/** @type {Response} */ answer) => {
        this.lastCause = performance.now();
        const reader = watch === this ? answer.clone().body?.getReader() : null;
        // A stream may never end.
        this.undoings.push(() => void reader?.cancel().catch(() => {}));
        while (reader && !(await reader.read()).done);
      };
      if (end) response.then(readWhole).then(end, end);
      return response;
    });
    this.wrap(XMLHttpRequest.prototype, 'open', (open, args, request) => {
      const end = () => request.addEventListener('loadend', follow(`${args[0]} ${args[1]}`), { once: true });
      request.addEventListener('loadstart', end, { once: true });
      return open(args);
    });
  }

  /**
   * Waits until nothing that the action has caused is left to run, and says how that ended.
   * @param {{ patienceMs: number, answeredMsAgo: number[], needsFrame: boolean }} options
   * @returns {Promise<'atOnce' | 'waited' | 'busy'>}
   */
  async rest({ patienceMs, answeredMsAgo, needsFrame }) {
    const limit = performance.now() + patienceMs;
    for (const ago of answeredMsAgo) this.followWhatBeganAt(performance.now() - ago);
    this.hasNewElements ||= needsFrame || (answeredMsAgo.length > 0 && this.hasOtherFrames);
    for (let ending = /** @type {'atOnce' | 'waited'} */ ('atOnce'); watch === this; ending = 'waited') {
      await this.letTasksRun(Math.min(limit, performance.now() + LONGEST_DELAY_MS));
      const waiting = performance.now() < limit && this.nextWait(limit);
      if (!waiting) return this.pendingRequests > 0 || this.hasTimers() ? 'busy' : ending;
      await waiting;
    }
    return 'waited';
  }

  /** @param {number} time When a request that the action has caused was answered. */
  followWhatBeganAt(time) {
    this.lastCause = Math.max(this.lastCause, time);
    this.chain.frames = this.chain.idleFrames = 0;
    for (const timer of this.timers.values())
      timer.isFollowed ||= Math.abs(timer.setAt - time) < CAUSE_WINDOW_MS && !this.isRecurring(timer.signature);
  }

  hasTimers() {
    return [...this.timers.values()].some(({ isFollowed }) => isFollowed);
  }

  /** @param {number} limit */
  nextWait(limit) {
    // Observers of size and of visibility hear of new elements with the next frame.
    if (this.pendingFrames > 0 || (this.hasNewElements && this.chain.frames < MOST_FRAMES)) return this.nextFrame();
    if (this.pendingRequests > 0 || this.hasTimers()) return this.pause(limit - performance.now());
    const remaining = Math.max(0, ...(native(document).getAnimations?.() ?? []).map((each) => this.timeLeftOf(each)));
    if (!remaining) return null;
    return this.pause(Math.min(remaining, limit - performance.now())).then(() => {
      this.lastCause = performance.now();
      return this.nextFrame();
    });
  }

  /**
   * Zero unless the action has started the animation, and it moves or fades something that can be read.
   * @param {Animation} animation
   */
  timeLeftOf({ effect, playState, currentTime }) {
    if (playState !== 'running' || !(effect instanceof KeyframeEffect) || !native(effect.target)?.textContent) return 0;
    const [elapsed, end] = [Number(currentTime), Number(effect.getComputedTiming().endTime)];
    const isCaused = elapsed <= performance.now() - this.began && end <= LONGEST_DELAY_MS;
    const matters = () =>
      effect.getKeyframes().some((frame) => Object.keys(frame).some((key) => CHANGES_LAYOUT.test(key)));
    return isCaused && matters() ? end - elapsed : 0;
  }

  /** @param {number} limit */
  async letTasksRun(limit) {
    for (let seen = -1; seen !== this.activity && performance.now() < limit && watch === this;) {
      seen = this.activity;
      await new Promise((resolve) => {
        this.channel.port1.onmessage = resolve;
        this.hop(null);
      });
    }
  }

  async nextFrame() {
    this.pendingFrames = 0;
    this.hasNewElements = false;
    this.chain.frames++;
    this.chain.idleFrames++;
    await new Promise((resolve) => {
      this.requestFrame(resolve);
      this.setTimeout(resolve, FRAME_TIMEOUT_MS);
    });
  }

  /**
   * Ends early when something that is followed has run.
   * @param {number} ms
   * @returns {Promise<void>}
   */
  pause(ms) {
    return new Promise((resolve) => {
      const timer = this.setTimeout(resolve, ms);
      this.wake = () => resolve(this.clearTimeout(timer));
    });
  }
}

function endWatch() {
  const ending = watch;
  watch = null;
  for (const undo of ending?.undoings ?? []) undo();
  ending?.wake();
}

/** @param {{ step: 'begin' | 'rest' | 'end' } & Record<string, any>} call */
export function watchWork({ step, ...options }) {
  if (step === 'rest') return watch?.rest(/** @type {any} */ (options)) ?? 'atOnce';
  endWatch();
  // In a sandbox without scripts no timer runs, not even ours.
  if (step === 'begin' && !matchMedia('(scripting: none)').matches) watch = new Watch(/** @type {any} */ (options));
  return 'atOnce';
}
