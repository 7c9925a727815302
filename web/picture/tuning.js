// Follows the daemon's `auto` values without letting the colours jump.
//
// Frames name their iterations and cycle; one-pixel requests on the side find what `auto` would
// choose. The cycle eases there, while the offset drifts so that the view's median count keeps its
// colour. At rest the drift joins the view's offset, so that its link gives just this picture.
//
// What `auto` chooses depends on the window's shape. So a place keeps the cycle that it was first
// seen with, through a resize and in its link, until the view moves on.

import { AUTO_CYCLE, PAINT, paramsOf, sizeParams, without } from '../model/params.js';
import * as store from '../model/store.js';
import * as api from '../server/api.js';
import * as anchor from './anchor.js';
import { deviceSize } from './screen.js';

/** @import { Params, View } from '../model/view.js' */

/** The cycle's logarithm closes in with this time constant, but no slower than the minimum. */
const EASING_MS = 300;
const MIN_EASING_PER_MS = 0.0008;
const MAX_STEP_MS = 200;

/** Drafts let the logarithm be this far off, and so join the sharp frame that is already there. */
const TOLERANCE = 0.2;

/** Between probes while the view moves. */
const PROBE_PAUSE_MS = 150;

/** @type {{query: string, iterations: string, cycle: string, median: number} | undefined} */
let probed;
let probedAt = 0;

/** @type {{place: string, cycle: string} | undefined} */
let held;

/** @type {AbortController | undefined} */
let backgroundProbe;

/** @type {string | undefined} That of the latest frame. */
let cycle;
let drift = 0;
let easedAt = 0;

/** @param {View} view */
const hasAuto = ({ settings }) => !settings.iterations || !settings.cycle;

/**
 * What the automatic values depend on, besides the window.
 * @param {View} view
 */
const placeOf = (view) => without(paramsOf(view), [...PAINT, 'cycle']);

/**
 * @param {View} view
 * @param {string | undefined} seenCycle
 */
function hold(view, seenCycle) {
  held = seenCycle ? { place: JSON.stringify(placeOf(view)), cycle: seenCycle } : undefined;
}

/**
 * @param {View} view
 * @param {AbortSignal} signal
 */
async function probe(view, signal) {
  const place = placeOf(view);
  const asked = { ...place, ...sizeParams(deviceSize()), crop: '0,0,1,1', cycle: 'auto' };
  const query = JSON.stringify(asked);
  if (query === probed?.query) return;

  const { bitmap, headers } = await api.render({ ...asked, ...anchor.params() }, signal);
  bitmap.close();
  probed = {
    query,
    iterations: api.member(headers, 'Mandeld-Render', 'iterations') ?? 'auto',
    cycle: held?.place === JSON.stringify(place)
      ? held.cycle
      : api.member(headers, 'Mandeld-Render', 'cycle') ?? 'auto',
    median: Number(api.member(headers, 'Mandeld-Probe', 'median')),
  };
  probedAt = performance.now();
}

/**
 * Resolves when the values are those of this very view.
 * @param {View} view
 * @param {AbortSignal} signal
 */
export async function settle(view, signal) {
  backgroundProbe?.abort();
  if (hasAuto(view)) await probe(view, signal);
}

/**
 * Resolves when there are values for a draft, which may be those of an earlier view.
 * @param {View} view
 * @param {AbortSignal} signal
 */
export async function approximate(view, signal) {
  if (!probed) return settle(view, signal);
  if (!hasAuto(view) || backgroundProbe || performance.now() - probedAt < PROBE_PAUSE_MS) return;
  backgroundProbe = new AbortController();
  probe(view, backgroundProbe.signal)
    .catch(() => { /* The frame fails in the same way, and reports it. */ })
    .finally(() => { backgroundProbe = undefined; });
}

/**
 * How far the cycle's logarithm must go to come within tolerance of the automatic one.
 * @param {View} view
 */
function gapOf(view) {
  const gap = view.settings.cycle ? 0 : Math.log(Number(probed?.cycle) / Number(cycle));
  return Math.abs(gap) > TOLERANCE + 0.01 ? gap - Math.sign(gap) * TOLERANCE : 0;
}

/** @param {View} view */
export const isEasing = (view) => gapOf(view) !== 0;

/**
 * @param {View} view
 * @param {string | undefined} next
 */
function changeCycle(view, next) {
  const power = view.settings.curve === 'linear' ? 1 : 0.5;
  const median = probed?.median ?? 0;
  const shift = (median / Number(cycle)) ** power - (median / Number(next)) ** power;
  if (Number.isFinite(shift)) drift += shift;
  cycle = next;
}

/**
 * Takes one step towards the cycle that the view wants.
 * @param {View} view
 */
export function ease(view) {
  const elapsedMs = Math.min(MAX_STEP_MS, performance.now() - easedAt);
  easedAt = performance.now();
  const gap = gapOf(view);
  const step = Math.max(Math.abs(gap) * -Math.expm1(-elapsedMs / EASING_MS),
    Math.min(Math.abs(gap), elapsedMs * MIN_EASING_PER_MS));
  const eased = gap ? (Number(cycle) * Math.exp(Math.sign(gap) * step)).toPrecision(6) : cycle;
  changeCycle(view, view.settings.cycle ?? eased ?? probed?.cycle);
}

/** @param {View} view */
function driftedOffset({ settings }) {
  if (!drift) return settings.offset ?? '0';
  const offset = Number(settings.offset ?? 0) + drift;
  return String(Number((offset - Math.floor(offset)).toFixed(3)));
}

/**
 * The values that frames have for now.
 * @param {View} view
 * @returns {Params}
 */
export function params(view) {
  return {
    iterations: view.settings.iterations ?? probed?.iterations ?? 'auto',
    cycle: view.settings.cycle ?? cycle ?? probed?.cycle ?? 'auto',
    offset: driftedOffset(view),
  };
}

/**
 * The wanted view as it is now seen, for a link or a bookmark.
 * @returns {Params}
 */
export function snapshot() {
  const { view } = store;
  return {
    ...paramsOf(view),
    ...drift && { offset: driftedOffset(view) },
    ...cycle && !view.settings.cycle && { cycle, [AUTO_CYCLE]: cycle },
  };
}

/** Takes the last step, and writes the drift into the view. */
export function commit() {
  const { view } = store;
  changeCycle(view, view.settings.cycle ?? probed?.cycle);
  if (!view.settings.cycle) hold(view, cycle);
  /** @type {Params} */
  const changes = drift ? { offset: driftedOffset(view) } : {};
  drift = 0;
  store.adjust(changes, 'amend');
}

/** @type {store.Listener} */
function forgetLastPlace(change) {
  if (change !== 'jump' && change !== 'repair') return;
  backgroundProbe?.abort();
  probed = undefined;
  drift = 0;
  const { view } = store;
  const kept = held?.place === JSON.stringify(placeOf(view)) ? held.cycle : undefined;
  cycle = change === 'jump' ? view.autoCycle : kept;
  hold(view, cycle);
}

export function start() {
  store.subscribe(forgetLastPlace);
}
