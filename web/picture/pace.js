// How large a frame can be and still arrive in time, learnt from the frames before it.

import * as api from '../server/api.js';

/** @import { Size } from '../model/view.js' */

/** For a draft, not counting the network's latency, which no smaller frame would save. */
const BUDGET_MS = 50;
const MIN_PIXELS = 160 * 100;
const CAUTIOUS_PIXELS = 640 * 360;

/** At rest, each frame has at most this many times the pixels of the one before. */
const GROWTH = 9;

let affordablePixels = CAUTIOUS_PIXELS;

/** @param {Size} size */
const pixelsOf = ({ width, height }) => width * height;

/**
 * @param {Size} full
 * @param {number} pixels
 * @returns {Size} Never of a narrower shape, so that it covers the screen.
 */
function reduced(full, pixels) {
  const scale = Math.sqrt(pixels / pixelsOf(full));
  if (scale > 0.8) return full;
  const height = Math.ceil(full.height * scale);
  return { width: Math.ceil(height * full.width / full.height), height };
}

/** @param {Size} full */
export const draftSize = (full) => reduced(full, affordablePixels);

/**
 * The sizes that lead from a draft to the full one, so that a slow picture sharpens as it goes.
 * @param {Size} full
 */
export function refinements(full) {
  const sizes = [full];
  while (pixelsOf(sizes[0]) > affordablePixels * GROWTH) {
    sizes.unshift(reduced(full, pixelsOf(sizes[0]) / GROWTH));
  }
  return sizes;
}

/**
 * @param {Size} size
 * @param {number} elapsedMs
 */
export function learn(size, elapsedMs) {
  const estimate = pixelsOf(size) * BUDGET_MS / Math.max(1, elapsedMs - api.latencyMs);

  // Only halfway there, since one frame may have waited for an orbit.
  affordablePixels = Math.max(MIN_PIXELS, Math.sqrt(affordablePixels * estimate));
}

/** For when the next frame may be far slower than those that were timed. */
export function beCautious() {
  affordablePixels = Math.max(MIN_PIXELS, Math.min(affordablePixels / 2, CAUTIOUS_PIXELS));
}
