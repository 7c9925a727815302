// Chooses the reference orbit's point. Deep frames are quick while it stays the same.

import { pointParam } from '../model/params.js';
import * as store from '../model/store.js';
import { distanceTo, rounded, zoomed } from '../model/view.js';

/** @import { Params, Point } from '../model/view.js' */

/** In heights of the picture. The daemon ignores an anchor that is twice as far. */
const REACH = 32;

/** @type {Point | undefined} */
let anchor;

/** @returns {Params} */
export const params = () => (anchor ? { anchor: pointParam(anchor) } : {});

/**
 * The point that a zoom is heading for stays in view longest, so it makes the best anchor.
 * @type {store.Listener}
 */
function follow(_change, focus) {
  const { view } = store;
  if (anchor && distanceTo(view, anchor) < REACH) return;
  anchor = focus ? rounded(focus, zoomed(view, 1e12)) : { re: view.re, im: view.im };
}

export function start() {
  store.subscribe(follow);
}
