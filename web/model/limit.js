// `iterations`: a hard limit, or `auto:N`, which starts from N and goes on wherever that would hide
// something.

/** @import { Params } from './view.js' */

/** @param {Params} settings */
export const isHard = ({ iterations = 'auto' }) => !/^auto(:|$)/.test(iterations);

/**
 * The number in either kind, or 0.
 * @param {Params} settings
 */
export const limitOf = ({ iterations = '' }) => Number(iterations.replace('auto:', '')) || 0;

/** @param {number} start Or 0, for the daemon to find one. */
export const autoFrom = (start) => (start ? `auto:${start}` : 'auto');
