// The way that the autopilot last flew, as the stops of a tour.

import * as store from '../model/store.js';
import { isSamePlace } from '../model/view.js';
import * as tuning from '../picture/tuning.js';

/** @import { Params } from '../model/view.js' */

const FIRST_OCTAVES_APART = 3;

/** A tour has at most 256 keys, so a longer way keeps every other stop. */
const MAX_STOPS = 200;

/** @type {Params[]} */
let passed = [];
let passedLog2 = 0;
let octavesApart = FIRST_OCTAVES_APART;

/** @type {Params | undefined} */
let end;
let endView = store.view;

export const stops = () => (end ? [...passed, end] : []);

/** A flight that starts where the last one ended carries on its way. */
export function begin() {
  if (end && isSamePlace(endView, store.view)) return;
  [passed, passedLog2] = [[tuning.snapshot()], store.view.span.log2];
  octavesApart = FIRST_OCTAVES_APART;
  end = undefined;
}

/** Takes the way on to the present view. */
export function extend() {
  if (end && Math.abs(endView.span.log2 - passedLog2) >= octavesApart) {
    passed.push(end);
    passedLog2 = endView.span.log2;
  }
  if (passed.length > MAX_STOPS) {
    passed = passed.filter((_, i) => i % 2 === 0);
    octavesApart *= 2;
  }
  [end, endView] = [tuning.snapshot(), store.view];
}

export function start() {
  // It ends in the colours that its last view settles on, or is given afterwards.
  store.subscribe(() => {
    if (end && isSamePlace(endView, store.view)) end = tuning.snapshot();
  });
}
