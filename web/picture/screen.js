// Paints the frames at hand where they belong in the wanted view, so that the picture follows the
// hand without waiting for the daemon.

import * as store from '../model/store.js';
import { between } from '../model/view.js';
import { element } from '../page/dom.js';
import * as layers from './layers.js';

/** @import { Size } from '../model/view.js' */

const GLIDE_MS = 200;
const FADE_MS = 200;
const MIN_REFRESH_MS = 4;

/** Events come just before a paint, so a glide that began at each of them would never move. */
const HEAD_START_MS = 16;

const calm = matchMedia('(prefers-reduced-motion: reduce)');

export const isCalm = () => calm.matches;

export const canvas = element('picture', HTMLCanvasElement);
const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d', { alpha: false }));

let newest = { view: store.view, shownAt: 0 };

/** What the canvas shows, which trails the wanted view during a glide. */
let camera = store.view;
let glide = { from: camera, start: -Infinity };
let isPaintDue = false;
let paintedAt = 0;

/** The shortest recent time between paints. It creeps up, to follow a move to a slower display. */
export let refreshMs = 1000 / 60;

/** Where the picture lies, in CSS pixels, as the pointer is. A phone's panel moves it up. */
export const bounds = () => canvas.getBoundingClientRect();

/** @type {Size} Kept, since each measurement during a flight would force a layout. */
let measured = bounds();

export const size = () => measured;

/** @returns {Size} */
export function deviceSize() {
  const { width, height } = size();
  return {
    width: Math.max(1, Math.round(width * devicePixelRatio)),
    height: Math.max(1, Math.round(height * devicePixelRatio)),
  };
}

/** How many times deeper the wanted view is than the newest frame. */
export const lag = () => newest.view.span.ratio(store.view.span);

/**
 * Takes over the frame's bitmap. A draft fades in no longer than the next one will take to come.
 * @param {layers.Frame} frame
 * @param {boolean} isDraft
 */
export function show(frame, isDraft) {
  const shownAt = performance.now();
  const fadeMs = isDraft ? Math.min(FADE_MS, shownAt - newest.shownAt) / 2 : FADE_MS;
  layers.add({ ...frame, shownAt, fadeMs }, store.view, deviceSize());
  newest = { view: frame.view, shownAt };
  canvas.classList.remove('left-behind');
  requestPaint();
}

/** @type {store.Listener} */
function follow(change) {
  if (change === 'amend') return;
  const glides = change === 'glide' && !isCalm();
  glide = { from: camera, start: glides ? performance.now() - HEAD_START_MS : -Infinity };
  if (!glides) camera = store.view;
  if (change === 'jump') {
    newest.view = store.view;
    layers.leaveFor(store.view);
    canvas.classList.add('left-behind');
  }
  requestPaint();
}

function requestPaint() {
  if (!isPaintDue) requestAnimationFrame(paint);
  isPaintDue = true;
}

/** @param {number} now */
function paint(now) {
  isPaintDue = false;
  refreshMs = Math.max(MIN_REFRESH_MS, Math.min(1.01 * refreshMs, now - paintedAt));
  paintedAt = now;
  const glided = (performance.now() - glide.start) / GLIDE_MS;
  camera = glided < 1 ? between(glide.from, store.view, 1 - (1 - glided) ** 3) : store.view;
  clear();

  const placements = layers.visible(camera, canvas);
  for (const { layer, matrix, alpha } of placements) {
    context.globalAlpha = alpha;
    context.setTransform(matrix);
    context.drawImage(layer.bitmap, 0, 0);
  }
  if (glided < 1 || placements.some(({ alpha }) => alpha < 1)) requestPaint();
}

function clear() {
  const { width, height } = deviceSize();
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  context.resetTransform();
  context.clearRect(0, 0, width, height);
}

export function start() {
  store.subscribe(follow);
  const resize = () => {
    measured = bounds();
    store.set(store.view, 'move');
  };
  addEventListener('resize', resize);

  // Moving the window to another monitor changes the pixel ratio without a resize.
  const watchRatio = () => matchMedia(`(resolution: ${devicePixelRatio}dppx)`)
    .addEventListener('change', () => { resize(); watchRatio(); }, { once: true });
  watchRatio();
}
