// Turns the view into a job for a picture or a movie, or into a command.

import { paramsOf } from '../model/params.js';
import * as store from '../model/store.js';
import { copy } from '../page/clipboard.js';
import { element } from '../page/dom.js';
import * as notice from '../page/notice.js';
import * as tuning from '../picture/tuning.js';
import { renderCommand } from '../server/curl.js';
import * as jobs from './jobs.js';

/** @import { Params } from '../model/view.js' */

const pictureForm = element('picture-form', HTMLFormElement);
const movieForm = element('movie-form', HTMLFormElement);

/**
 * The view, and the form's fields, which are named as the parameters are.
 * @param {HTMLFormElement} form
 * @returns {Params}
 */
function paramsFrom(form) {
  const fields = /** @type {Params} */ (Object.fromEntries(new FormData(form)));
  return { ...paramsOf(store.view), ...fields };
}

/** Automatic values depend on a picture's shape, so an export takes those of the screen. */
const pictureParams = () => ({ ...paramsFrom(pictureForm), ...tuning.params(store.view) });

/**
 * @param {HTMLFormElement} form
 * @param {string} operation
 * @param {() => Params} params
 */
function submitAsJob(form, operation, params) {
  form.addEventListener('submit', (event) => {
    event.preventDefault();
    jobs.submit(operation, params()).catch(notice.fail);
  });
}

export function start() {
  submitAsJob(pictureForm, 'render', pictureParams);
  submitAsJob(movieForm, 'movie', () => paramsFrom(movieForm));
  element('copy-curl', HTMLElement).addEventListener('click', () => {
    if (pictureForm.reportValidity()) copy(renderCommand(pictureParams()));
  });
}
