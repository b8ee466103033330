// The areas of image maps, which have no boxes of their own.

import { closestMatch, native } from './natives.js';

/**
 * The links drawn on an image.
 * @param {HTMLImageElement} image
 */
export function areasOf(image) {
  const name = image.useMap.slice(1);
  const maps = name ? [...native(/** @type {Document} */ (image.getRootNode())).querySelectorAll('map')] : [];
  const map = maps.find((each) => each.name === name || each.id === name);
  return [...(map?.querySelectorAll('area') ?? [])].filter((area) => area.hasAttribute('href'));
}

/**
 * The image that an area is drawn on.
 * @param {HTMLAreaElement} area
 */
export function imageOf(area) {
  const map = /** @type {HTMLMapElement | null} */ (closestMatch(area, 'map'));
  const images = [...native(/** @type {Document} */ (area.getRootNode())).querySelectorAll('img')];
  const usesMap = (/** @type {HTMLImageElement} */ { useMap }) =>
    useMap.length > 1 && [map?.name, map?.id].includes(useMap.slice(1));
  return images.find((image) => usesMap(image) && image.checkVisibility());
}

/**
 * The box around an area's shape, if it is drawn.
 * @param {HTMLAreaElement} area
 */
export function boxesOfArea(area) {
  const image = imageOf(area);
  if (!image) return [];
  const frame = image.getBoundingClientRect();
  const shape = area.shape.toLowerCase();
  if (shape === 'default') return [frame];
  const numbers = coordinatesOf(area);
  const [x, y, radius] = numbers;
  const corners = shape.startsWith('circ') ? [x - radius, y - radius, x + radius, y + radius] : numbers;
  const scales = [frame.width / image.offsetWidth, frame.height / image.offsetHeight];
  const [[left, right], [top, bottom]] = scales.map((scale, axis) => {
    const along = corners.filter((_, at) => at % 2 === axis);
    return [Math.min(...along) * scale, Math.max(...along) * scale];
  });
  return right > left && bottom > top ? [new DOMRect(frame.x + left, frame.y + top, right - left, bottom - top)] : [];
}

/**
 * What a click at this point of an image goes to. Firefox's `elementFromPoint` gives the image, whatever its map has there.
 * @param {HTMLImageElement} image
 * @param {number} x
 * @param {number} y
 */
export function partOfImageAt(image, x, y) {
  const frame = image.getBoundingClientRect();
  const across = ((x - frame.x) * image.offsetWidth) / frame.width - image.clientLeft;
  const down = ((y - frame.y) * image.offsetHeight) / frame.height - image.clientTop;
  const covers = (/** @type {HTMLAreaElement} */ area) => {
    const [shape, numbers] = [area.shape.toLowerCase(), coordinatesOf(area)];
    const [a, b, c, d] = numbers;
    if (shape.startsWith('circ')) return Math.hypot(across - a, down - b) <= c;
    if (!shape.startsWith('poly'))
      return shape === 'default' || ((across - a) * (across - c) <= 0 && (down - b) * (down - d) <= 0);
    return new OffscreenCanvas(1, 1)
      .getContext('2d')
      ?.isPointInPath(new Path2D(`M${numbers.join(' ')}Z`), across, down);
  };
  return areasOf(image).find(covers) ?? image;
}

/** @param {HTMLAreaElement} area */
function coordinatesOf(area) {
  return (area.coords.match(/-?\d*\.?\d+/g) ?? []).map(Number);
}
