// Keeps the view in the URL. Each movement after a pause begins an entry in the browser's history,
// at once so that Back never skips one, and brings it up to date when it ends.

import { fromLink, linkTo } from '../model/links.js';
import { paramsOf, toQuery } from '../model/params.js';
import * as store from '../model/store.js';
import * as notice from '../page/notice.js';
import * as tuning from '../picture/tuning.js';
import * as travel from './travel.js';

const PAUSE_MS = 250;

/** A long movement is written down this often, so that a reload loses little of it. */
const RECORD_MS = 2000;

/** The view that the current entry is for, as a query. */
let query = '';

/** @type {import('../model/view.js').Params} The same as it was last seen. */
let seen = {};

/** Runs while a movement goes on. */
let timer = 0;
let recordedAt = 0;
let isRestoring = false;

/** @type {object | undefined} The gesture that is moving the view at this moment. */
let acting;

/** @type {object | undefined} The one that made the current entry. */
let author;

/**
 * Runs a step of a gesture whose steps share one entry, however long it pauses between them.
 * @param {object} gesture
 * @param {() => void} step
 */
export function within(gesture, step) {
  acting = gesture;
  try {
    step();
  } finally {
    acting = undefined;
  }
}

export const isRecorded = () => !timer;

function record() {
  recordedAt = performance.now();
  history.replaceState(null, '', linkTo(seen));
}

function endMovement() {
  clearTimeout(timer);
  timer = 0;
  record();
}

/** @type {store.Listener} */
function follow(change) {
  const previous = query;
  query = toQuery(paramsOf(store.view));
  const isStep = query !== previous && !isRestoring && change !== 'amend' && change !== 'repair';
  const isResumed = acting !== undefined && acting === author;
  if (isStep && timer && !isResumed && (acting || author || change === 'jump')) endMovement();
  seen = tuning.snapshot();
  if (isStep) {
    notice.clearFailure();
    if (!timer && !isResumed) history.pushState(null, '', linkTo(seen));
    else if (performance.now() > recordedAt + RECORD_MS) record();
    author = acting;
    clearTimeout(timer);
    timer = setTimeout(endMovement, PAUSE_MS);
  } else if (!timer && linkTo(seen) !== location.href) {
    endMovement();
  }
}

function restore() {
  clearTimeout(timer);
  timer = 0;
  author = undefined;
  isRestoring = true;
  try {
    notice.clearFailure();
    travel.open(fromLink(location.search, location.hash.slice(1)));
  } catch (error) {
    notice.fail(`This link cannot be shown. ${notice.wordsFor(error)}`);
    travel.open(seen);
  }
  isRestoring = false;
}

export function start() {
  store.subscribe(follow);
  restore();
  addEventListener('popstate', restore);
}
