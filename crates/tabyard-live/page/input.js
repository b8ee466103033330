// Turns the person's mouse and keys into messages, while they have control.

const BUTTONS = ['left', 'middle', 'right'];
/** The same, by their bits in `buttons`. */
const HELD_BUTTONS = new Map([
  [1, 'left'],
  [2, 'right'],
  [4, 'middle'],
]);
/** These come with another key, or end up as text in the field that takes the keys. */
const NO_KEYS = /^(Alt|AltGraph|CapsLock|Control|Dead|Meta|Process|Shift|Unidentified)$/;
/** The pixels to one unit of each `deltaMode`. */
const WHEEL_UNITS = [1, 16, 600];

/**
 * @typedef {object} Parts
 * @property {HTMLCanvasElement} canvas
 * @property {HTMLTextAreaElement} keys Is enabled exactly while the person has control.
 * @property {(wish: object) => void} send
 * @property {() => { width: number, height: number }} viewport The page's, in its own pixels.
 * @property {() => void} leave Takes the focus out of the page.
 */

/** @param {MouseEvent | KeyboardEvent} event */
function modifiersOf({ altKey, ctrlKey, metaKey, shiftKey }) {
  return [altKey && 'Alt', (ctrlKey || metaKey) && 'ControlOrMeta', shiftKey && 'Shift'].filter(Boolean);
}

/** @param {Parts} parts */
export function passInput({ canvas, keys, send, viewport, leave }) {
  let isPressed = false;

  /**
   * @param {string} kind
   * @param {MouseEvent} event
   * @param {object} details
   */
  function passMouse(kind, event, details) {
    if (keys.disabled) return;
    event.preventDefault();
    const box = canvas.getBoundingClientRect();
    const at = {
      x: ((event.clientX - box.x) / box.width) * viewport().width,
      y: ((event.clientY - box.y) / box.height) * viewport().height,
    };
    const count = Math.min(Math.max(event.detail, 1), 3);
    send({ type: 'mouse', kind, at, count, modifiers: modifiersOf(event), delta: { x: 0, y: 0 }, ...details });
  }

  canvas.onmousedown = (event) => {
    isPressed = !keys.disabled;
    keys.focus({ preventScroll: true });
    passMouse('down', event, { button: BUTTONS[event.button] });
  };
  // A drag may leave the picture.
  addEventListener('mousemove', (event) => {
    if (isPressed || event.target === canvas) passMouse('move', event, { button: HELD_BUTTONS.get(event.buttons) });
  });
  addEventListener('mouseup', (event) => {
    if (isPressed) passMouse('up', event, { button: BUTTONS[event.button] });
    isPressed &&= event.buttons !== 0;
  });
  canvas.oncontextmenu = () => keys.disabled;
  canvas.addEventListener(
    'wheel',
    (event) => {
      const unit = WHEEL_UNITS[event.deltaMode];
      passMouse('wheel', event, { delta: { x: event.deltaX * unit, y: event.deltaY * unit } });
    },
    { passive: false },
  );

  keys.onkeydown = (event) => {
    const isShortcut = (event.ctrlKey || event.metaKey) && !event.getModifierState('AltGraph');
    if (event.isComposing || NO_KEYS.test(event.key) || (isShortcut && event.key.toLowerCase() === 'v')) return;
    event.preventDefault();
    if (event.key === 'Escape' && event.shiftKey) return leave();
    const isCharacter = [...event.key].length === 1 && !isShortcut;
    send({ type: 'key', key: event.key, modifiers: isCharacter ? [] : modifiersOf(event) });
  };
  const passText = () => {
    const text = keys.value;
    keys.value = '';
    if (text) send([...text].length === 1 ? { type: 'key', key: text, modifiers: [] } : { type: 'text', text });
  };
  keys.addEventListener('input', (event) => (event instanceof InputEvent && event.isComposing) || passText());
  keys.addEventListener('compositionend', passText);
}
