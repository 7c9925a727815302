// Turns the view into a job for a picture or a movie, or into a command.

import { followsCounts } from '../model/looks.js';
import { AUTO_CYCLE, fromQuery, toQuery, without } from '../model/params.js';
import * as store from '../model/store.js';
import { copy } from '../page/clipboard.js';
import { element } from '../page/dom.js';
import * as notice from '../page/notice.js';
import * as precision from '../picture/precision.js';
import * as tuning from '../picture/tuning.js';
import { renderCommand } from '../server/curl.js';
import * as jobs from './jobs.js';

/** @import { Params } from '../model/view.js' */

/** The same export again within this time is a double tap, or a key that repeats. */
const REPEAT_MS = 1000;

const pictureForm = element('picture-form', HTMLFormElement);
const movieForm = element('movie-form', HTMLFormElement);

/**
 * The view, and the form's fields. They are named as the parameters are, but for `file`, which is a
 * query of several.
 * @param {HTMLFormElement} form
 * @returns {Params}
 */
function paramsFrom(form) {
  const { file = '', ...fields } = /** @type {Params} */ (Object.fromEntries(new FormData(form)));
  const view = { ...tuning.snapshot(), ...precision.ofFinished(store.view) };
  return { ...view, ...fields, ...fromQuery(file) };
}

/** Automatic values depend on a picture's shape, so an export takes those of the screen. */
const pictureParams = () =>
  ({ ...without(paramsFrom(pictureForm), [AUTO_CYCLE]), ...tuning.params(store.view) });

/** Automatic colours still follow the depth, and the cycle ends as the screen's. */
function movieParams() {
  const { [AUTO_CYCLE]: seenCycle, ...params } = without(paramsFrom(movieForm), ['quantiles']);
  if (!seenCycle || !followsCounts(params)) return params;
  return { ...params, 'cycle': 'auto', 'last-cycle': seenCycle };
}

/**
 * @param {HTMLFormElement} form
 * @param {string} operation
 * @param {() => Params} paramsNow
 */
function submitAsJob(form, operation, paramsNow) {
  let latest = { query: '', until: 0 };
  form.addEventListener('submit', async (event) => {
    event.preventDefault();
    const params = paramsNow();
    if (toQuery(params) === latest.query && performance.now() < latest.until) return;
    const submission = latest = { query: toQuery(params), until: Infinity };
    await jobs.submit(operation, params).catch(notice.fail);
    submission.until = performance.now() + REPEAT_MS;
  });
}

export function start() {
  submitAsJob(pictureForm, 'render', pictureParams);
  submitAsJob(movieForm, 'movie', movieParams);
  element('copy-curl', HTMLElement).addEventListener('click', () => {
    if (pictureForm.reportValidity()) copy(renderCommand(pictureParams()));
  });
}
