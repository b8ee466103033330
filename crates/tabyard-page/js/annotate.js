// Refs drawn over the page for a screenshot.

import { native } from './natives.js';

const COLOUR = '#d4004b';

/** @type {HTMLDivElement | null} */
let overlay = null;

/** @param {{ label: string, area: { x: number, y: number, width: number, height: number } }[]} marks */
export function drawMarks(marks) {
  eraseMarks();
  // Styles are set as properties, which no content security policy forbids.
  overlay = native(document).createElement('div');
  overlay.style.cssText = 'all: initial; position: absolute; left: 0; top: 0; pointer-events: none';
  const root = overlay.attachShadow({ mode: 'open' });
  for (const { label, area } of marks) {
    const box = root.appendChild(native(document).createElement('div'));
    box.style.cssText = `position: absolute; left: ${area.x + scrollX}px; top: ${area.y + scrollY}px;
      width: ${area.width}px; height: ${area.height}px; outline: 1px solid ${COLOUR}`;
    const tag = box.appendChild(native(document).createElement('div'));
    tag.textContent = label;
    tag.style.cssText = `position: absolute; left: -1px; top: ${area.y + scrollY < 12 ? 0 : -12}px; padding: 0 2px;
      font: bold 10px/12px monospace; color: white; background: ${COLOUR}`;
  }
  // A popover is drawn above everything, modal dialogs included.
  overlay.popover = 'manual';
  native(native(document).documentElement).appendChild(overlay).showPopover();
}

export function eraseMarks() {
  overlay?.remove();
  overlay = null;
}
