// A steady zoom for as long as something is held.

import * as screen from '../picture/screen.js';
import * as travel from './travel.js';

/** @import { Pixel } from '../model/view.js' */

const DOUBLINGS_PER_SECOND = 2;
const TAKE_OFF_MS = 400;

/** Flight slows when it outruns the frames: inwards by this factor, outwards at their edge. */
const TOLERABLE_LAG = 3;

let request = 0;

/**
 * The share of its speed at which a flight stays with the frames.
 * @param {1 | -1} direction In or out.
 */
export const headroom = (direction) =>
  Math.min(1, direction > 0 ? TOLERABLE_LAG / screen.lag() : screen.lag() ** 6);

/**
 * @param {1 | -1} direction
 * @param {() => Pixel | undefined} target
 */
export function start(direction, target) {
  stop();
  const startedAt = performance.now();
  let steppedAt = startedAt;
  const step = () => {
    const now = performance.now();
    const throttle = Math.min((now - startedAt) / TAKE_OFF_MS, headroom(direction));
    const seconds = Math.min(0.1, (now - steppedAt) / 1000);
    travel.zoom(2 ** (direction * DOUBLINGS_PER_SECOND * throttle * seconds), target(), 'move');
    steppedAt = now;
    request = requestAnimationFrame(step);
  };
  request = requestAnimationFrame(step);
}

export function stop() {
  cancelAnimationFrame(request);
  request = 0;
}

addEventListener('blur', stop);
