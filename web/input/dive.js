// A flight to a view that lies deep within the present one.

import { Decimal } from '../model/decimal.js';
import { forAnyDepth } from '../model/looks.js';
import { only, without } from '../model/params.js';
import * as store from '../model/store.js';
import { offsetOf } from '../model/view.js';
import * as screen from '../picture/screen.js';
import * as pilot from './pilot.js';

/** @import { View } from '../model/view.js' */

const CENTRING_SECONDS = 0.5;
const OCTAVES_PER_SECOND = 8;
const MAX_ZOOMING_SECONDS = 4;

/** @param {number} share */
const eased = (share) => (1 - Math.cos(Math.PI * Math.max(0, Math.min(1, share)))) / 2;

/**
 * Brings the goal to the middle, and zooms in on it.
 * @param {View} goal Only its place and its stretch count.
 */
export function to(goal) {
  const from = store.view;
  const settings = forAnyDepth(from.settings);
  const { x, y } = offsetOf(from, goal);
  const octaves = goal.span.log2 - from.span.log2;
  const zoomingSeconds = Math.min(MAX_ZOOMING_SECONDS, 0.5 - octaves / OCTAVES_PER_SECOND);
  let elapsed = screen.isCalm() ? Infinity : 0;
  pilot.fly((seconds) => {
    elapsed += seconds;
    const zoomed = (elapsed - CENTRING_SECONDS / 2) / zoomingSeconds;
    if (zoomed >= 1) {
      const stretched = { ...without(settings, ['stretch']), ...only(goal.settings, ['stretch']) };
      store.set({ ...goal, settings: stretched }, 'move');
      return pilot.stop();
    }
    const span = Decimal.fromLog2(from.span.log2 + octaves * eased(zoomed));
    const left = 1 - eased(elapsed / CENTRING_SECONDS);
    const [re, im] = [goal.re.minus(span.times(x * left)), goal.im.minus(span.times(y * left))];
    store.set({ re, im, span, settings, seen: {} }, 'move');
  });
}
