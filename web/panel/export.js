// Turns the view into a job for a picture or a movie, or into a command.

import * as way from '../input/way.js';
import { followsCounts } from '../model/looks.js';
import { AUTO_CYCLE, fromQuery, paramsOf, toQuery } from '../model/params.js';
import * as store from '../model/store.js';
import { tourOf } from '../model/tour.js';
import { copy } from '../page/clipboard.js';
import { element } from '../page/dom.js';
import * as notice from '../page/notice.js';
import * as precision from '../picture/precision.js';
import * as tuning from '../picture/tuning.js';
import { renderCommand } from '../server/curl.js';
import * as jobs from './jobs.js';
import * as tour from './tour.js';

/** @import { Params } from '../model/view.js' */

/** The same export again within this time is a double tap, or a key that repeats. */
const REPEAT_MS = 1000;

const SMOOTH = { samples: '2' };

const pictureForm = element('picture-form', HTMLFormElement);
const movieForm = element('movie-form', HTMLFormElement);
const pictureFile = element('picture-file', HTMLSelectElement);
const tourList = element('tour', HTMLElement);
const path = element('movie-path', HTMLSelectElement);
const pace = element('pace', HTMLSelectElement);

/**
 * A form's fields are named as the parameters are, but for `query`, which holds several.
 * @param {HTMLFormElement} form
 * @returns {Params}
 */
function fieldsOf(form) {
  const { query = '', ...fields } = /** @type {Params} */ (Object.fromEntries(new FormData(form)));
  return { ...fields, ...fromQuery(query) };
}

/** Automatic values depend on a picture's shape, so an export takes those of the screen. */
function pictureParams() {
  const { view } = store;
  const shown = { ...paramsOf(view), ...tuning.params(view), ...precision.ofFinished(view) };
  return { ...shown, ...fieldsOf(pictureForm) };
}

/**
 * Automatic colours still follow the depth, and end as they were seen.
 * @param {Params} saved
 */
function endingIn(saved) {
  const { [AUTO_CYCLE]: wasAuto, quantiles, ...params } = saved;
  if (quantiles) params['last-quantiles'] = quantiles;
  if (!wasAuto || !followsCounts(params)) return params;
  return { ...params, 'cycle': 'auto', 'last-cycle': params.cycle };
}

function stopsOfPath() {
  if (path.value === 'tour') return tour.stops();
  if (way.stops().length === 0) throw new Error('Let the autopilot fly first: press A.');
  return way.stops();
}

/** @returns {Params} */
function movieParams() {
  // A format's value may have more parameters after it.
  const { format, ...chosen } = fieldsOf(movieForm);
  const fields = {
    ...precision.ofFinished(store.view), ...chosen, ...fromQuery(`format=${format}`),
  };

  // Only a straight zoom can be resampled, and only if its stretch does not follow a skew.
  const { resample, ...plain } = fields;
  const calm = { ...plain, ...resample && SMOOTH };
  if (path.value === 'zoom') {
    const last = endingIn(tuning.snapshot());
    return { ...last, ...last.formula && last.stretch ? calm : fields };
  }
  const { seconds, ...rest } = /** @type {Params} */ (calm);
  return { ...endingIn(tourOf(stopsOfPath(), Number(seconds))), ...rest };
}

function followFile() {
  element('transparent', HTMLInputElement).disabled = pictureFile.value === 'format=jpeg';
}

function followPath() {
  tourList.hidden = path.value !== 'tour';
  pace.disabled = path.value === 'zoom';
  element('ease', HTMLInputElement).disabled = !pace.disabled && pace.value !== 'steady';
}

/**
 * @param {HTMLFormElement} form
 * @param {string} operation
 * @param {() => Params} paramsNow
 */
function submitAsJob(form, operation, paramsNow) {
  let latest = { query: '', until: 0 };
  const submit = async () => {
    const params = paramsNow();
    if (toQuery(params) === latest.query && performance.now() < latest.until) return;
    const submission = latest = { query: toQuery(params), until: Infinity };
    await jobs.submit(operation, params).finally(() => {
      submission.until = performance.now() + REPEAT_MS;
    });
  };
  form.addEventListener('submit', (event) => {
    event.preventDefault();
    submit().catch(notice.fail);
  });
}

export function start() {
  submitAsJob(pictureForm, 'render', pictureParams);
  submitAsJob(movieForm, 'movie', movieParams);
  pictureFile.addEventListener('change', followFile);
  followFile();
  path.addEventListener('change', followPath);
  pace.addEventListener('change', followPath);
  followPath();
  element('copy-curl', HTMLElement).addEventListener('click', () => {
    if (pictureForm.reportValidity()) copy(renderCommand(pictureParams()));
  });
}
