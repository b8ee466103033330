// The picture, the dots on its covered fields, and how far it is zoomed.

import { send } from './connection.js';
import { byId, element, showList } from './dom.js';

/** @typedef {{ x: number, y: number }} Point */
/** @typedef {{ width: number, height: number }} Size */
/** @typedef {{ corners: [Point, Point], dots: number, hasFocus: boolean }} CoveredField */

const MOST_ZOOM = 6;
const MOST_DOTS = 200;

export const stage = byId('stage', HTMLElement);
export const canvas = byId('screen', HTMLCanvasElement);
const picture = byId('picture', HTMLElement);
const dots = byId('dots', HTMLElement);

/** The page's, in its own pixels. @type {Size} */
let viewport = { width: canvas.width, height: canvas.height };
let zoom = { scale: 1, x: 0, y: 0 };

/** @param {Blob} jpeg */
export async function draw(jpeg) {
  try {
    const bitmap = await createImageBitmap(jpeg);
    [canvas.width, canvas.height] = [bitmap.width, bitmap.height];
    canvas.getContext('2d')?.drawImage(bitmap, 0, 0);
    bitmap.close();
    canvas.dataset.drawn = '';
  } finally {
    // A tab in the background draws no frames, and so asks for no pictures.
    requestAnimationFrame(() => send({ type: 'next' }));
  }
}

/**
 * @param {Size | null} size Without one, there is no picture.
 * @param {CoveredField[]} covered
 */
export function showViewport(size, covered) {
  if (!size) {
    canvas.getContext('2d')?.reset();
    delete canvas.dataset.drawn;
  }
  viewport = size ?? viewport;
  document.body.style.setProperty('--ratio', String(viewport.width / viewport.height));
  showList(dots, covered, dotsOf);
}

/** @param {CoveredField} field */
function dotsOf({ corners: [start, end], dots: count, hasFocus }) {
  const box = element('span', '•'.repeat(Math.min(count, MOST_DOTS)), { className: hasFocus ? 'focused' : '' });
  const length = (/** @type {number} */ pixels) => `${(100 * pixels) / viewport.width}cqw`;
  const [width, height] = [end.x - start.x, end.y - start.y];
  Object.assign(box.style, {
    left: length(start.x),
    top: length(start.y),
    width: length(width),
    height: length(height),
  });
  box.style.fontSize = length(Math.min(0.8 * height, 22));
  return box;
}

/**
 * The point of the page that is drawn at this one of the screen.
 * @param {Point} point
 */
export function inPage({ x, y }) {
  const box = canvas.getBoundingClientRect();
  return { x: ((x - box.x) / box.width) * viewport.width, y: ((y - box.y) / box.height) * viewport.height };
}

/**
 * Scales the picture, and moves what was at one point of the screen to another, as far as its edges allow.
 * @param {number} factor
 * @param {Point} from
 * @param {Point} to
 * @returns {Point} The part of the way that was left.
 */
export function moveZoom(factor, from, to) {
  const [frame, scale] = [stage.getBoundingClientRect(), Math.min(Math.max(zoom.scale * factor, 1), MOST_ZOOM)];
  const along = (/** @type {'x' | 'y'} */ axis, /** @type {number} */ room, /** @type {number} */ size) => {
    const centre = frame[axis] + room / 2;
    const wanted = to[axis] - centre - ((from[axis] - centre - zoom[axis]) * scale) / zoom.scale;
    const limit = Math.max(0, (size * scale - room) / 2);
    const offset = Math.min(Math.max(wanted, -limit), limit);
    return [offset, wanted - offset];
  };
  const [[x, leftX], [y, leftY]] = [
    along('x', frame.width, picture.offsetWidth),
    along('y', frame.height, picture.offsetHeight),
  ];
  zoom = { scale, x, y };
  picture.style.transform = `translate(${x}px, ${y}px) scale(${scale})`;
  return { x: leftX, y: leftY };
}

new ResizeObserver(() => moveZoom(1, { x: 0, y: 0 }, { x: 0, y: 0 })).observe(stage);
