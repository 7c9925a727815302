// Keeps the screen supplied: drafts while the view moves, then sharper frames and a supersampled
// one. One frame is asked for at a time, so none can overtake another.

import { paramsOf, sizeParams } from '../model/params.js';
import * as store from '../model/store.js';
import { distanceTo, zoomed } from '../model/view.js';
import * as notice from '../page/notice.js';
import * as api from '../server/api.js';
import * as anchor from './anchor.js';
import { Attempt } from './attempt.js';
import * as pace from './pace.js';
import * as screen from './screen.js';
import * as status from './status.js';
import * as tuning from './tuning.js';

/** @import { Params, Size, View } from '../model/view.js' */

const REST_MS = 120;
const RESTING_SAMPLES = 2;

/** Frames this many times wider than the view keep its edges from showing black as it moves. */
const DRAFT_MARGIN = 1.4;
const SURROUNDINGS = 3;

let attempt = new Attempt();
let previousView = store.view;
let previousRequest = '';

/**
 * What decides a point's colour, but for an automatic limit, which changes hardly any.
 * @param {View} view
 * @param {Params} tuned
 */
function lookOf({ settings }, { cycle, offset }) {
  return String(Object.entries({ ...settings, cycle, offset, rotate: '' }).sort());
}

/**
 * @param {View} view
 * @param {Size} size
 * @param {{samples?: number, isDraft?: boolean}} options
 */
async function draw(view, size, { samples = 1, isDraft = false } = {}) {
  const { signal } = attempt;
  signal.throwIfAborted();
  const tuned = tuning.params(view);
  const params = {
    ...paramsOf(view), ...tuned, ...anchor.params(), ...sizeParams(size), samples: String(samples),
  };
  if (JSON.stringify(params) === previousRequest) return;

  const askedAt = performance.now();
  const { bitmap, headers } = await status.whileWorking(api.render(params, signal));
  const elapsedMs = performance.now() - askedAt;
  previousRequest = JSON.stringify(params);
  screen.show({ bitmap, view, look: lookOf(view, tuned) }, isDraft);
  notice.clear('frame');
  if (isDraft || view === store.view) status.describeFrame({ size, samples, elapsedMs, headers });
  if (samples === 1) pace.learn(size, elapsedMs);
}

/** @param {View} view */
const draft = (view) => draw(view, pace.draftSize(screen.deviceSize()), { isDraft: true });

async function followMovement() {
  const { view } = store;
  const growth = view.span.ratio(previousView.span);
  const isPan = growth === 1 && distanceTo(view, previousView) > 0;
  previousView = view;
  await status.whileWorking(tuning.approximate(view, attempt.signal));

  // A pan keeps its colours until it ends, and with them the sharp frame that it carries along.
  if (!isPan) tuning.ease(view);
  await draft(isPan || growth > 1 ? zoomed(view, 1 / DRAFT_MARGIN) : view);
  attempt.endDraft();
  await attempt.pause(REST_MS);
  attempt.signal.throwIfAborted();
}

async function refine() {
  await status.whileWorking(tuning.settle(store.view, attempt.signal));
  while (tuning.isEasing(store.view)) {
    tuning.ease(store.view);
    await draft(store.view);
  }
  attempt.signal.throwIfAborted();
  tuning.commit();

  const { view } = store;
  const full = screen.deviceSize();
  for (const size of pace.refinements(full)) await draw(view, size);
  await draw(zoomed(view, 1 / SURROUNDINGS), pace.draftSize(full));
  await draw(view, full, { samples: RESTING_SAMPLES });
}

/**
 * @param {unknown} error
 * @returns {number | undefined} How long to wait before trying the same view again, if at all.
 */
function report(error) {
  attempt.endDraft();
  if (error instanceof api.Unavailable) {
    notice.hold('frame', `${error.message} Trying again…`);
    return api.RETRY_MS;
  }
  if (!attempt.signal.aborted) notice.hold('frame', notice.wordsFor(error));
  return undefined;
}

async function run() {
  for (;;) {
    screen.canvas.ariaBusy = 'true';
    previousRequest = '';
    const retryMs = await followMovement().then(refine).then(() => undefined, report);
    screen.canvas.ariaBusy = String(attempt.signal.aborted || retryMs !== undefined);
    await attempt.pause(retryMs);
    if (attempt.ranOut) pace.beCautious();
    attempt = attempt.next();
  }
}

export function start() {
  previousView = store.view;
  store.subscribe((change) => {
    if (change === 'jump') {
      previousView = store.view;
      tuning.reset();
      pace.beCautious();
      attempt.abort();
    } else if (change !== 'amend') {
      attempt.markStale();
    }
  });
  run();
}
