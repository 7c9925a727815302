// Keeps the view in the URL. Each movement after a pause begins an entry in the browser's history,
// at once so that Back never skips one, and brings it up to date when it ends.

import { fromLink, linkTo } from '../model/links.js';
import { paramsOf, toQuery } from '../model/params.js';
import * as store from '../model/store.js';
import * as notice from '../page/notice.js';
import * as tuning from '../picture/tuning.js';
import * as travel from './travel.js';

const PAUSE_MS = 250;

/** The view that the current entry is for, as a query. */
let query = '';

/** @type {import('../model/view.js').Params} The same as it was last seen. */
let seen = {};

/** Runs while a movement goes on. */
let timer = 0;
let isRestoring = false;

export const isRecorded = () => !timer;

function endMovement() {
  clearTimeout(timer);
  timer = 0;
  history.replaceState(null, '', linkTo(seen));
}

/** @type {store.Listener} */
function follow(change) {
  const previous = query;
  query = toQuery(paramsOf(store.view));
  const isStep = query !== previous && !isRestoring && change !== 'amend' && change !== 'repair';
  if (isStep && change === 'jump' && timer) endMovement();
  seen = tuning.snapshot();
  if (isStep) {
    notice.clear('view');
    if (!timer) history.pushState(null, '', linkTo(seen));
    clearTimeout(timer);
    timer = setTimeout(endMovement, PAUSE_MS);
  } else if (!timer && linkTo(seen) !== location.href) {
    endMovement();
  }
}

function restore() {
  clearTimeout(timer);
  timer = 0;
  isRestoring = true;
  try {
    notice.clear('view');
    travel.open(fromLink(location.search, location.hash.slice(1)));
  } catch (error) {
    notice.hold('view', `This link cannot be shown. ${notice.wordsFor(error)}`);
    travel.open(seen);
  }
  isRestoring = false;
}

export function start() {
  store.subscribe(follow);
  restore();
  addEventListener('popstate', restore);
}
