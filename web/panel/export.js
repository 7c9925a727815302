// Turns the view into a job for a picture or a movie, or into a command.

import { AUTO_CYCLE, toQuery, without } from '../model/params.js';
import * as store from '../model/store.js';
import { copy } from '../page/clipboard.js';
import { element } from '../page/dom.js';
import * as notice from '../page/notice.js';
import * as tuning from '../picture/tuning.js';
import { renderCommand } from '../server/curl.js';
import * as jobs from './jobs.js';

/** @import { Params } from '../model/view.js' */

/** The same export again within this time is a double tap, or a key that repeats. */
const REPEAT_MS = 1000;

const pictureForm = element('picture-form', HTMLFormElement);
const movieForm = element('movie-form', HTMLFormElement);

/**
 * The view, and the form's fields, which are named as the parameters are.
 * @param {HTMLFormElement} form
 * @returns {Params}
 */
function paramsFrom(form) {
  const fields = /** @type {Params} */ (Object.fromEntries(new FormData(form)));
  return { ...tuning.snapshot(), ...fields };
}

/** Automatic values depend on a picture's shape, so an export takes those of the screen. */
const pictureParams = () =>
  ({ ...without(paramsFrom(pictureForm), [AUTO_CYCLE]), ...tuning.params(store.view) });

/** An automatic cycle still follows the depth, and ends as the screen's. */
function movieParams() {
  const { [AUTO_CYCLE]: seenCycle, ...params } = paramsFrom(movieForm);
  return seenCycle ? { ...params, 'cycle': 'auto', 'last-cycle': seenCycle } : params;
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
