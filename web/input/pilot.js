// Movement that the viewer makes by itself. It is one entry of the history, and gives way to any
// input.

import * as store from '../model/store.js';
import { isSamePlace } from '../model/view.js';
import * as address from './address.js';

const MODIFIERS = ['Shift', 'Control', 'Alt', 'Meta'];

/** After a stall, or in a hidden tab, it goes on from where it was. */
const MAX_STEP_SECONDS = 0.25;

/** @type {AbortController | undefined} */
let flight;
let isStepping = false;
let reached = store.view;
let wasInterrupted = false;

/** Whether the latest press ended a flight, and so should not start the next. It says so once. */
export function takeInterruption() {
  const answer = wasInterrupted;
  wasInterrupted = false;
  return answer;
}

export function stop() {
  flight?.abort();
  flight = undefined;
}

/**
 * @param {(seconds: number) => void} step Moves the view, once for each frame of the display.
 * @returns {AbortSignal} Aborted when the flight ends.
 */
export function fly(step) {
  stop();
  const { signal } = flight = new AbortController();
  let steppedAt = performance.now();
  const next = () => {
    if (signal.aborted) return;
    requestAnimationFrame(next);
    const seconds = Math.min(MAX_STEP_SECONDS, (performance.now() - steppedAt) / 1000);
    steppedAt = performance.now();
    isStepping = true;
    address.within(signal, () => step(seconds));
    isStepping = false;
    reached = store.view;
  };
  reached = store.view;
  requestAnimationFrame(next);
  return signal;
}

/** @param {Event} event */
function giveWay(event) {
  const isIdle = event instanceof KeyboardEvent && (event.repeat || MODIFIERS.includes(event.key));
  if (isIdle) return;
  if (event.type !== 'wheel') wasInterrupted = flight !== undefined;
  stop();
}

export function start() {
  for (const type of ['pointerdown', 'wheel', 'keydown']) {
    addEventListener(type, giveWay, { capture: true, passive: true });
  }
  store.subscribe(() => isStepping || isSamePlace(reached, store.view) || stop());
}
