// Chooses the reference orbit's point. Deep frames are quick while it stays the same, so the next
// one's orbit is prepared in the background while they go on with the old one.

import { pointParam } from '../model/params.js';
import * as store from '../model/store.js';
import { distanceTo, rounded, zoomed } from '../model/view.js';
import * as api from '../server/api.js';
import * as orbit from './orbit.js';

/** @import { Params, Point } from '../model/view.js' */

/** In heights of the picture. The daemon ignores an anchor from 64 on. */
const REACH = 60;

/** From here, a flight takes two seconds to leave the anchor out of reach. */
const DRIFTING = 4;

/** @type {Point | undefined} */
let anchor;

/** @type {{point: Point, preparation?: AbortController} | undefined} */
let next;

/** @returns {Params} */
export const params = () => (anchor ? { anchor: pointParam(anchor) } : {});

/**
 * Starts on the next anchor's orbit, if one is due.
 * @param {Params} frame The latest that was asked for.
 */
export async function prepareNext(frame) {
  if (!next || next.preparation) return;
  const { point } = next;
  const { signal } = next.preparation = new AbortController();
  await api.persist(() => orbit.prepare({ ...frame, anchor: pointParam(point) }, signal))
    .catch(() => { /* Its first frame then computes it, or reports why it cannot. */ });
  if (!signal.aborted) adopt(point);
}

/** @param {Point | undefined} point */
function plan(point) {
  next?.preparation?.abort();
  next = point && { point };
}

/** @param {Point} point */
function adopt(point) {
  anchor = point;
  plan(undefined);
}

/**
 * The point that a zoom is heading for stays in view longest, so it makes the best anchor.
 * @type {store.Listener}
 */
function follow(change, focus) {
  const { view } = store;
  const best = () => (focus ? rounded(focus, zoomed(view, 1e12)) : { re: view.re, im: view.im });
  const distance = anchor ? distanceTo(view, anchor) : Infinity;
  if (change === 'jump' || (next && distanceTo(view, next.point) > distance)) plan(undefined);
  if (distance >= REACH) {
    adopt(next && distanceTo(view, next.point) < REACH ? next.point : best());
  } else if (distance > DRIFTING && !next && (change === 'move' || change === 'glide')) {
    plan(best());
  }
}

export function start() {
  store.subscribe(follow);
}
