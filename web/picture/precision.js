// Chooses between `precision=fast`, all in f32, and the daemon's exact arithmetic. A view that
// names a precision has it in every frame.

import { stored } from '../page/storage.js';

/** @import { Params, View } from '../model/view.js' */

/** Data-centre cards take twice as long for f64, and others 32 or 64 times. */
const SLOW_F64_RATIO = 8;

/** The user's say on finished frames, if any. */
export const choice = stored('fast', /** @type {boolean | null} */ (null));

let isSlowAtF64 = false;

/** @param {{kind: string, f64_ratio: number}[]} devices */
export function suit(devices) {
  isSlowAtF64 = devices.some(({ kind, f64_ratio: ratio }) =>
    kind === 'cuda' && ratio >= SLOW_F64_RATIO);
}

const isFast = () => choice.load() ?? isSlowAtF64;

/**
 * For any frame that a better one will follow.
 * @param {View} view
 * @returns {Params}
 */
export const ofDraft = ({ settings }) => ({ precision: settings.precision ?? 'fast' });

/**
 * @param {View} view
 * @returns {Params}
 */
export const ofFinished = ({ settings }) =>
  ({ precision: settings.precision ?? (isFast() ? 'fast' : 'auto') });
