// Keeps the screen supplied: drafts while the view moves, then sharper frames and a supersampled
// one. Several quick drafts may be under way at once, and one that is overtaken is given up.

import { paramsOf, sizeParams, without } from '../model/params.js';
import * as store from '../model/store.js';
import { distanceTo, zoomed } from '../model/view.js';
import * as notice from '../page/notice.js';
import * as api from '../server/api.js';
import * as anchor from './anchor.js';
import { Attempt } from './attempt.js';
import * as devices from './devices.js';
import * as orbit from './orbit.js';
import * as pace from './pace.js';
import * as precision from './precision.js';
import * as refusal from './refusal.js';
import * as screen from './screen.js';
import * as status from './status.js';
import * as tuning from './tuning.js';

/** @import { Params, View } from '../model/view.js' */

const REST_MS = 120;
const RESTING_SAMPLES = 2;

/** Frames this many times wider than the view keep its edges from showing black as it moves. */
const DRAFT_MARGIN = 1.4;
const SURROUNDINGS = 3;

/** @type {Attempt[]} Those under way, oldest first. All but the last are stale drafts. */
let attempts = [];

/** Whether the view has changed since the last attempt began. */
let isDue = true;
let launchedAt = 0;
let launchTimer = 0;
let previousView = store.view;
let previousRequest = '';

/**
 * What decides a point's colour, but for an automatic limit, which changes hardly any.
 * @param {View} view
 * @param {Params} tuned
 */
function lookOf({ settings }, tuned) {
  const look = { ...settings, ...without(tuned, ['iterations']), rotate: '' };
  return String(Object.entries(look).sort());
}

/**
 * @param {Attempt} attempt
 * @param {View} view
 * @param {pace.Shape} shape
 * @param {{samples?: number, isDraft?: boolean}} options
 */
async function draw(attempt, view, shape, { samples = 1, isDraft = false } = {}) {
  const { signal } = attempt;
  signal.throwIfAborted();
  const { size, quality } = shape;
  const tuned = tuning.params(view);
  /** @type {Params} */
  const params = {
    ...paramsOf(view), ...tuned, ...anchor.params(), ...sizeParams(size), samples: String(samples),
    ...samples > 1 ? precision.ofFinished(view) : precision.ofDraft(view),
    ...quality && { format: 'jpeg', quality: String(quality) },
  };
  if (JSON.stringify(params) === previousRequest) return;

  anchor.prepareNext(params);
  const askedAt = performance.now();
  const { bitmap, headers, cost } =
    await status.whileWorking(orbit.watching(params, api.render(params, signal)));
  const elapsedMs = performance.now() - askedAt;
  for (const overtaken of attempts.slice(0, attempts.indexOf(attempt))) overtaken.abort();
  previousRequest = JSON.stringify(params);
  screen.show({ bitmap, view, look: lookOf(view, tuned) }, isDraft);
  notice.clear('frame');
  if (isDraft ? status.isRead() : view === store.view) {
    status.describeFrame({ size, samples, precision: params.precision, elapsedMs, headers });
  }
  pace.learn(shape, { ...cost, daemonMs: cost.daemonMs / samples ** 2 });
}

/**
 * @param {Attempt} attempt
 * @param {View} view
 */
const draft = (attempt, view) =>
  draw(attempt, view, pace.draft(screen.deviceSize()), { isDraft: true });

/** @param {Attempt} attempt */
async function followMovement(attempt) {
  const { view } = store;
  const growth = view.span.ratio(previousView.span);
  const isPan = growth === 1 && distanceTo(view, previousView) > 0;
  previousView = view;
  previousRequest = '';
  await status.whileWorking(tuning.approximate(view, attempt.signal));

  // A pan keeps its colours until it ends, and with them the sharp frame that it carries along.
  if (!isPan) tuning.ease(view);
  await draft(attempt, isPan || growth > 1 ? zoomed(view, 1 / DRAFT_MARGIN) : view);
  refusal.accept(view);
  attempt.endDraft();
  await attempt.pause(REST_MS);
  attempt.signal.throwIfAborted();
}

/** @param {Attempt} attempt */
async function refine(attempt) {
  await status.whileWorking(tuning.settle(store.view, attempt.signal));

  // Where drafts are slow, detail matters more, and the next frame fades to the new colours.
  while (pace.isFluent && tuning.isEasing(store.view)) {
    tuning.ease(store.view);
    await draft(attempt, store.view);
  }
  attempt.signal.throwIfAborted();
  tuning.commit();

  const { view } = store;
  const full = screen.deviceSize();
  for (const shape of pace.refinements(full)) await draw(attempt, view, shape);
  await draw(attempt, zoomed(view, 1 / SURROUNDINGS), pace.draft(full));
  await devices.known;
  await draw(attempt, view, { size: full }, { samples: RESTING_SAMPLES });
}

/**
 * @param {Attempt} attempt
 * @param {unknown} error
 */
async function recover(attempt, error) {
  attempt.endDraft();
  if (error instanceof api.Unavailable) {
    notice.hold('frame', `${error.message} Trying again…`);
    await attempt.pause(api.RETRY_MS);
    if (!attempt.isStale) isDue = true;
  } else if (!attempt.isStale && !(error instanceof api.Refused && refusal.repair(error.message))) {
    notice.hold('frame', notice.wordsFor(error));
  }
}

/** Starts on the wanted view as soon as there is room for it. */
async function launch() {
  clearTimeout(launchTimer);
  screen.canvas.ariaBusy = String(isDue || attempts.length > 0);
  if (!isDue || attempts.length >= pace.draftsInFlight()) return;

  // Movement comes at the display's rate by itself, and a full wait would just miss some of it.
  const intervalMs = pace.intervalMs();
  const gapMs = intervalMs > screen.refreshMs ? intervalMs : intervalMs / 2;
  const waitMs = launchedAt + gapMs - performance.now();
  if (attempts.length > 0 && waitMs > 0) {
    launchTimer = setTimeout(launch, waitMs);
    return;
  }

  const attempt = new Attempt();
  attempts.push(attempt);
  isDue = false;
  launchedAt = performance.now();
  await followMovement(attempt).then(() => refine(attempt))
    .catch((error) => recover(attempt, error));
  attempts = attempts.filter((other) => other !== attempt);
  launch();
}

/** @type {store.Listener} */
function follow(change) {
  if (change === 'amend') return;
  if (change === 'jump') {
    previousView = store.view;
    pace.beCautious();
  }
  for (const attempt of attempts) {
    if (change === 'jump' || change === 'repair') attempt.abort();
    else attempt.markStale();
  }
  isDue = true;
  queueMicrotask(launch);
}

export function start() {
  previousView = store.view;
  store.subscribe(follow);
  launch();
}
