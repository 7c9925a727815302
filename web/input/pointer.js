// Mouse, pen and touch on the picture.

import { element } from '../page/dom.js';
import * as screen from '../picture/screen.js';
import * as address from './address.js';
import * as flight from './flight.js';
import * as travel from './travel.js';

/** @import { Pixel } from '../model/view.js' */

const HOLD_MS = 350;

/** A press that strays less, in pixels, is not a drag. A finger rolls as it presses. */
const MOUSE_SLOP = 5;
const FINGER_SLOP = 14;

/** A smaller box is a click that slipped. */
const MIN_BOX = 20;

/** Pixels of scrolling. A trackpad's pinch arrives as a wheel with Ctrl, at a scale of its own. */
const WHEEL_PER_DOUBLING = 200;
const PINCH_PER_DOUBLING = 100 * Math.LN2;
const WHEEL_UNITS = [1, 33, 600];

/** Notches that are closer than this are one zoom, which Back undoes as a whole. */
const WHEEL_PAUSE_MS = 2000;

const { canvas } = screen;
const outline = element('zoom-box', HTMLElement);

/** @type {Map<number, Pixel>} Where each pressed pointer last moved the picture to. */
const pressed = new Map();

/** @type {{kind: 'press' | 'drag' | 'box' | 'flight', origin: Pixel} | undefined} */
let gesture;
let holdTimer = 0;
let wheeling = { until: 0 };

/** @type {Pixel | undefined} Where the pointer is, while it is over the picture. */
export let hovered;

/** @type {((pixel: Pixel) => void)[]} */
const clickListeners = [];

/** @param {(pixel: Pixel) => void} listener For a press that became neither a drag nor a flight. */
export function onClick(listener) {
  clickListeners.push(listener);
}

/** @param {MouseEvent} event */
const pixelOf = (event) => ({ x: event.clientX, y: event.clientY - screen.bounds().top });

/** The middle of the pressed pointers, and how far apart they are. */
function grasp() {
  const [one, other = one] = pressed.values();
  return {
    middle: { x: (one.x + other.x) / 2, y: (one.y + other.y) / 2 },
    spread: Math.max(1, Math.hypot(one.x - other.x, one.y - other.y)),
  };
}

/** @param {PointerEvent} event */
function press(event) {
  if (event.button > 2) return;
  const origin = hovered = pixelOf(event);
  canvas.setPointerCapture(event.pointerId);
  pressed.set(event.pointerId, origin);
  endGesture();
  gesture = { kind: pressed.size > 1 ? 'drag' : event.shiftKey ? 'box' : 'press', origin };
  holdTimer = setTimeout(() => {
    if (gesture?.kind !== 'press') return;
    gesture.kind = 'flight';
    flight.start(event.button === 2 ? -1 : 1, () => hovered);
  }, HOLD_MS);
}

/** @param {PointerEvent} event */
function move(event) {
  const pixel = hovered = pixelOf(event);
  if (!gesture || !pressed.has(event.pointerId)) return;
  const { origin } = gesture;
  if (gesture.kind === 'press') {
    const slop = event.pointerType === 'mouse' ? MOUSE_SLOP : FINGER_SLOP;
    if (Math.hypot(pixel.x - origin.x, pixel.y - origin.y) < slop) return;
    gesture.kind = 'drag';
  }
  const before = grasp();
  pressed.set(event.pointerId, pixel);
  const after = grasp();
  if (gesture.kind === 'drag') {
    travel.carry(before.middle, after.middle, after.spread / before.spread, 'move');
  } else if (gesture.kind === 'box') {
    drawOutline(boxBetween(origin, pixel));
  }
}

/** @param {PointerEvent} event */
function release(event) {
  pressed.delete(event.pointerId);
  if (pressed.size > 0) return;
  const ended = event.type === 'pointerup' ? gesture : undefined;
  endGesture();
  if (ended?.kind === 'box') zoomToBox(boxBetween(ended.origin, pixelOf(event)));
  if (ended?.kind === 'press') clickListeners.forEach((listener) => listener(ended.origin));
}

/** Whatever is still pressed does nothing more. */
export function endGesture() {
  clearTimeout(holdTimer);
  flight.stop();
  outline.hidden = true;
  gesture = undefined;
}

/**
 * @param {Pixel} one
 * @param {Pixel} other
 */
function boxBetween(one, other) {
  return new DOMRect(Math.min(one.x, other.x), Math.min(one.y, other.y),
    Math.abs(one.x - other.x), Math.abs(one.y - other.y));
}

/** @param {DOMRect} box */
function drawOutline({ x, y, width, height }) {
  outline.hidden = false;
  Object.assign(outline.style,
    { left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` });
}

/** @param {DOMRect} box */
function zoomToBox({ x, y, width, height }) {
  if (Math.max(width, height) < MIN_BOX) return;
  const whole = screen.size();
  const factor = Math.min(whole.width / width, whole.height / height);
  travel.carry({ x: x + width / 2, y: y + height / 2 }, travel.middle(), factor, 'glide');
}

/** @param {WheelEvent} event */
function wheel(event) {
  event.preventDefault();
  const pixels = event.deltaY * WHEEL_UNITS[event.deltaMode];
  const doublings = -pixels / (event.ctrlKey ? PINCH_PER_DOUBLING : WHEEL_PER_DOUBLING);
  const factor = 2 ** Math.max(-10, Math.min(10, doublings));
  if (factor === 1) return;
  if (performance.now() > wheeling.until) wheeling = { until: 0 };
  wheeling.until = performance.now() + WHEEL_PAUSE_MS;
  const change = event.ctrlKey ? 'move' : 'glide';
  address.within(wheeling, () => travel.zoom(factor, pixelOf(event), change));
}

export function start() {
  canvas.addEventListener('pointerdown', press);
  canvas.addEventListener('pointermove', move);
  canvas.addEventListener('pointerup', release);
  canvas.addEventListener('pointercancel', release);
  canvas.addEventListener('pointerleave', () => { hovered = undefined; });
  canvas.addEventListener('wheel', wheel, { passive: false });
  canvas.addEventListener('contextmenu', (event) => event.preventDefault());
  canvas.addEventListener('dblclick', (event) => {
    travel.zoom(event.shiftKey ? 0.5 : 2, pixelOf(event));
  });
}
