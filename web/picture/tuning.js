// Follows the daemon's `auto` values without letting the colours jump.
//
// Frames name their iterations and cycle; requests to `resolve` on the side find what `auto` would
// choose. The cycle eases there, while the offset drifts so that the view's median count keeps its
// colour. At rest the drift joins the view's offset, so that its link gives just this picture.
//
// What `auto` chooses depends on the window's shape. So a place keeps the colours that it was first
// seen with, through a resize and in its link, until the view moves on.

import { autoFrom, isHard, limitOf } from '../model/limit.js';
import { coloringOf, LOOK, roundsAt, TYPED } from '../model/looks.js';
import { AUTO_CYCLE, only, paramsOf, PASSING, sizeParams, without } from '../model/params.js';
import * as store from '../model/store.js';
import * as api from '../server/api.js';
import * as anchor from './anchor.js';
import * as orbit from './orbit.js';
import * as precision from './precision.js';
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

/**
 * @type {{query: string, limit: number, colours: Params, median: number} | undefined}
 *   The colours are the cycle, and a histogram's quantiles.
 */
let probed;
let probedAt = 0;

/** @type {{place: string, colours: Params}} */
let held = { place: '', colours: {} };

/** An `auto:N` that the user gave stands as it is at this span. At others, N may rise. */
let given = { iterations: '', span: store.view.span };

/** What the cycle is a measure of. */
let scale = '';

/** @type {AbortController | undefined} */
let backgroundProbe;

/** @type {string | undefined} That of the latest frame. */
let cycle;
let drift = 0;
let easedAt = 0;

/** @param {View} view */
const isHistogram = ({ settings }) => coloringOf(settings) === 'histogram';

/** @param {View} view */
const isLimitGiven = ({ settings }) =>
  isHard(settings) || (!!settings.iterations && given.span === store.view.span);

/** @param {View} view */
const hasAuto = (view) => !isLimitGiven(view) || !view.settings.cycle || isHistogram(view);

/**
 * What the automatic values depend on, besides the window.
 * @param {View} view
 * @returns {Params}
 */
const placeOf = (view) => ({
  ...without(paramsOf(view), [...LOOK, ...isHard(view.settings) ? [] : ['iterations']]),
  ...only(view.settings, ['coloring', 'curve', 'quantiles', ...TYPED]),
});

/**
 * @param {View} view
 * @param {Params} colours
 */
function hold(view, colours) {
  held = { place: JSON.stringify(placeOf(view)), colours };
}

/**
 * @param {View} view
 * @returns {Params}
 */
const heldFor = (view) => (held.place === JSON.stringify(placeOf(view)) ? held.colours : {});

/**
 * @param {View} view
 * @param {AbortSignal} signal
 */
async function probe(view, signal) {
  const asked = { ...placeOf(view), ...sizeParams(deviceSize()), cycle: 'auto' };
  const query = JSON.stringify(asked);
  if (query === probed?.query) return;

  const frame = { ...asked, ...anchor.params(), ...precision.ofFinished(view) };
  const { params: resolved, headers } = await orbit.watching(frame, api.resolve(frame, signal));
  probed = {
    query,
    limit: limitOf(resolved),
    colours: {
      ...only(resolved, isHistogram(view) ? ['cycle', 'quantiles'] : ['cycle']),
      ...heldFor(view),
    },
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
  const gap = view.settings.cycle ? 0 : Math.log(Number(probed?.colours.cycle) / Number(cycle));
  return Math.abs(gap) > TOLERANCE + 0.01 ? gap - Math.sign(gap) * TOLERANCE : 0;
}

/** @param {View} view */
export const isEasing = (view) => gapOf(view) !== 0;

/**
 * @param {View} view
 * @param {string | undefined} next
 */
function changeCycle(view, next) {
  const median = probed?.median ?? 0;
  const shift = roundsAt(view.settings, median, Number(cycle)) -
    roundsAt(view.settings, median, Number(next));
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
  changeCycle(view, view.settings.cycle ?? eased ?? probed?.colours.cycle);
}

/** @param {View} view */
function driftedOffset({ settings }) {
  if (!drift) return settings.offset ?? '0';
  const offset = Number(settings.offset ?? 0) + drift;
  return String(Number((offset - Math.floor(offset)).toFixed(3)));
}

/** @param {View} view */
const iterationsOf = (view) => (isLimitGiven(view)
  ? view.settings.iterations
  : autoFrom(Math.max(limitOf(view.settings), probed?.limit ?? 0)));

/** @param {View} view */
const raisedLimit = (view) => view.settings.iterations && { iterations: iterationsOf(view) };

/**
 * The values that frames have for now.
 * @param {View} view
 * @returns {Params}
 */
export function params(view) {
  return {
    iterations: iterationsOf(view),
    cycle: view.settings.cycle ?? cycle ?? probed?.colours.cycle ?? 'auto',
    offset: driftedOffset(view),
    ...only(probed?.colours ?? heldFor(view), ['quantiles']),
  };
}

/**
 * The wanted view as it is now seen, for a link or a bookmark. If its colours have yet to settle,
 * they settle in the same way when it is opened.
 * @returns {Params}
 */
export function snapshot() {
  const { view } = store;
  const settled = heldFor(view);
  const mark = cycle === settled.cycle ? '' : PASSING;
  return {
    ...paramsOf(view),
    ...raisedLimit(view),
    ...only(settled, ['quantiles']),
    ...drift && { offset: driftedOffset(view) },
    ...cycle && !view.settings.cycle && { cycle, [AUTO_CYCLE]: mark + cycle },
  };
}

/** Takes the last step, and writes the drift and any higher limit into the view. */
export function commit() {
  const { view } = store;
  changeCycle(view, view.settings.cycle ?? probed?.colours.cycle);
  if (probed && hasAuto(view)) hold(view, probed.colours);
  const changes = { ...raisedLimit(view), ...drift && { offset: driftedOffset(view) } };
  drift = 0;
  store.adjust(changes, 'amend');
}

/** @type {store.Listener} */
function forgetWhatIsUnrelated(change) {
  const { view } = store;
  const previousScale = scale;
  scale = ['coloring', 'curve', ...TYPED].map((name) => view.settings[name]).join();
  if (!['jump', 'recolour', 'repair'].includes(change) && scale === previousScale) return;
  backgroundProbe?.abort();
  probed = undefined;
  drift = 0;
  const { [AUTO_CYCLE]: mark, ...colours } = change === 'jump' ? view.seen : heldFor(view);
  hold(view, mark?.startsWith(PASSING) ? without(colours, ['cycle']) : colours);
  cycle = view.settings.cycle ?? colours.cycle;
}

/** @type {store.Listener} */
function noteGivenLimit(change) {
  const { span, settings: { iterations = '' } } = store.view;
  const isGiven = change === 'jump' || (change !== 'amend' && iterations !== given.iterations);
  given = { iterations, span: isGiven ? span : given.span };
}

export function start() {
  store.subscribe(noteGivenLimit);
  store.subscribe(forgetWhatIsUnrelated);
}
