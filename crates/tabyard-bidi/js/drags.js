// Firefox begins a drag of its own for BiDi's mouse, but never finishes it. So it is cancelled as it begins, and
// scripted from there on.

import { native } from '../../tabyard-page/js/natives.js';
import { anyShadowOf } from './closed-roots.js';

/** @import { Tell } from './announcements.js' */

/** A browser keeps these from the page during a drag. */
const POINTER_EVENTS_OF_A_DRAG = ['pointermove', 'mousemove', 'pointerup', 'mouseup', 'click'];

const CHANGE_PATIENCE_MS = 3000;

let isIntercepting = false;
/** @type {EventTarget | null} */
let dragSource = null;
/** @type {DataTransfer | null} */
let carried = null;
let isDropAccepted = false;

/** @param {Tell} tell */
export function followDrags(tell) {
  const handOver = (/** @type {DragEvent} */ event) => {
    if (event.defaultPrevented || !event.dataTransfer) return;
    const { dataTransfer } = event;
    dragSource = event.composedPath()[0];
    const types = dataTransfer.types.filter((type) => type !== 'Files');
    tell('drag', JSON.stringify(types.map((type) => [type, dataTransfer.getData(type)])));
    event.preventDefault();
  };
  // Added during the event, the listener comes after all of the page's, wherever one of those stops it.
  addEventListener(
    'dragstart',
    (start) => {
      if (!isIntercepting || !start.isTrusted) return;
      const atTheEnd = (/** @type {Event} */ event) =>
        event === start && (event.cancelBubble || event.currentTarget === window) && handOver(start);
      for (const node of start.composedPath()) native(node).addEventListener('dragstart', atTheEnd, { once: true });
    },
    true,
  );
  for (const type of POINTER_EVENTS_OF_A_DRAG)
    addEventListener(
      type,
      (event) => {
        if (!dragSource && !carried) return;
        event.stopImmediatePropagation();
        event.preventDefault();
      },
      true,
    );
}

/** @param {boolean} isOn */
export function interceptDrags(isOn) {
  [isIntercepting, dragSource, carried] = [isOn, null, null];
}

/**
 * Sends one event of a drag. Says `false` if nothing shows that the page has taken the drop.
 * @param {{ type: string, x: number, y: number, data: string }} step
 */
export async function dragAt({ type, x, y, data }) {
  let target = native(document).elementFromPoint(x, y);
  for (let inner; target && (inner = anyShadowOf(target)?.elementFromPoint(x, y)) && inner !== target;) target = inner;
  if (!carried) {
    carried = new DataTransfer();
    for (const [format, text] of JSON.parse(data)) carried.setData(format, text);
  }
  const isDrop = type === 'drop' && isDropAccepted;
  const event = dragEvent(type === 'drop' && !isDrop ? 'dragleave' : type, x, y);
  const isTaken = isDrop && target && !(target instanceof HTMLCanvasElement) ? signOfTaking(event, target) : true;
  isDropAccepted = native(target)?.dispatchEvent(event) === false;
  if (isDrop) endDrag();
  return isTaken;
}

/**
 * A page that takes a drop looks at what it carries, or changes.
 * @param {DragEvent} drop
 * @param {Element} target
 */
function signOfTaking(drop, target) {
  return new Promise((resolve) => {
    const finish = (/** @type {boolean} */ isTaken) => (observer.disconnect(), resolve(isTaken));
    const observer = new MutationObserver(() => finish(true));
    for (const root of [document, native(target).getRootNode()])
      observer.observe(root, { subtree: true, childList: true, attributes: true, characterData: true });
    const { dataTransfer } = drop;
    Object.defineProperty(drop, 'dataTransfer', { get: () => (finish(true), dataTransfer) });
    setTimeout(finish, CHANGE_PATIENCE_MS, false);
  });
}

export function endDrag() {
  native(dragSource)?.dispatchEvent(dragEvent('dragend', 0, 0));
  dragSource = null;
}

/**
 * @param {string} type
 * @param {number} clientX
 * @param {number} clientY
 */
function dragEvent(type, clientX, clientY) {
  const dataTransfer = carried ?? new DataTransfer();
  return new DragEvent(type, {
    bubbles: true,
    cancelable: true,
    composed: true,
    view: window,
    clientX,
    clientY,
    dataTransfer,
  });
}
