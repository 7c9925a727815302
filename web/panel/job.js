// One job's row: what it shows, how far it is, and what can be done with it.

import * as travel from '../input/travel.js';
import { fileNameOf, nameOf } from '../model/names.js';
import { paramsOf, toQuery, viewFromParams, without } from '../model/params.js';
import { endOf } from '../model/tour.js';
import { create } from '../page/dom.js';
import { download } from '../page/download.js';
import * as notice from '../page/notice.js';
import { createDeleteButton, isCovered } from '../page/undo.js';
import * as status from '../picture/status.js';
import * as api from '../server/api.js';
import * as token from '../server/token.js';
import { preview } from './previews.js';

/**
 * @import { Params } from '../model/view.js'
 * @typedef {object} Job
 * @property {string} id
 * @property {string} op
 * @property {'queued' | 'running' | 'done' | 'failed' | 'cancelled'} state
 * @property {number} progress
 * @property {string | null} error
 * @property {string} created
 * @property {number} [bytes]
 */

const UNITS = ['bytes', 'kB', 'MB', 'GB'];

/** @type {Record<string, string>} The operations that have a view. */
const KINDS = { render: 'Picture', movie: 'Movie' };

/** @type {Record<string, string>} */
const DEFAULT_FORMATS = { render: 'png', movie: 'y4m' };

/** These describe a movie, and not its last view. */
const OF_THE_MOVIE = [
  'from-span', 'last-cycle', 'last-quantiles', 'seconds', 'fps', 'frames', 'crf',
  'ease', 'hold', 'spin', 'drift', 'keyframes', 'resample', 'pace', 'codec', 'encoder', 'bits',
];

/** @param {Job} job */
export const isLive = ({ state }) => state === 'queued' || state === 'running';

/** @param {number} bytes */
function sizeInWords(bytes) {
  const thousands = Math.min(3, Math.floor(Math.log10(bytes || 1) / 3));
  return `${Number((bytes / 1000 ** thousands).toPrecision(3))} ${UNITS[thousands]}`;
}

/**
 * The view of a picture, or the last of a movie.
 * @param {Params} params
 */
function viewOf(params) {
  const { 'last-cycle': cycle = 'auto', 'last-quantiles': quantiles, keyframes = '[]' } = params;
  const end = endOf(keyframes);
  const named = without(params, [...OF_THE_MOVIE, 'precision', ...end.span ? ['zoom'] : []]);
  const colours = { ...cycle !== 'auto' && { cycle }, ...quantiles && { quantiles } };
  return viewFromParams({ ...named, ...end, ...colours });
}

export class JobRow {
  #picture = create('canvas', { width: 128, height: 96 });
  #place = create('button', { className: 'place', disabled: true }, this.#picture);
  #title = create('b');
  #kind = create('span');
  #file = create('span');
  #outcome = create('span', { className: 'outcome' });
  #action = create('button', { className: 'link action' });
  #progress = create('progress');
  #error = create('p');
  #delete = createDeleteButton('Delete', () => this.#remove());
  #fileName = '';
  #job;
  #onChange;
  #onRemove;
  #described;

  /**
   * @param {Job} job
   * @param {() => void} onChange
   * @param {() => void} onRemove
   */
  constructor(job, onChange, onRemove) {
    this.#onRemove = onRemove;
    this.#job = job;
    this.#onChange = onChange;
    this.#title.textContent = this.#place.ariaLabel = KINDS[job.op] ?? job.op;
    this.#progress.ariaLabel = `Progress of ${job.op}`;
    this.#action.onclick = () => (isLive(this.#job) ? this.#cancel() : this.#download())
      .catch(notice.fail);
    const time = new Date(job.created)
      .toLocaleString([], { dateStyle: 'short', timeStyle: 'short' });
    this.element = create('li', { title: job.id }, this.#place, this.#title,
      create('small', {}, this.#kind, this.#outcome,
        create('span', {}, this.#file, time)),
      this.#action, this.#delete, this.#progress, this.#error);
    this.#described = api.persist(() => this.#describe())
      .catch(() => { /* It was deleted, or its view is one that the viewer cannot read. */ });
  }

  get isDeleted() {
    return isCovered(this.element);
  }

  /**
   * @param {Job} job
   * @param {boolean} isCurrent False while the daemon is away.
   */
  update(job, isCurrent) {
    const { state, bytes, progress, error } = this.#job = job;
    const outcome = bytes === undefined ? state : sizeInWords(bytes);
    this.#outcome.textContent = isLive(job) && !isCurrent ? 'waiting for the daemon' : outcome;
    this.#action.textContent = isLive(job) ? 'Cancel' : 'Download';
    this.#action.hidden = !isLive(job) && state !== 'done';
    this.#delete.hidden = isLive(job);
    this.#progress.hidden = !isLive(job) || !isCurrent;
    this.#progress.value = progress;
    this.#error.hidden = state !== 'failed';
    this.#error.textContent = error;
  }

  async #describe() {
    const { id, op } = this.#job;
    if (!(op in KINDS)) return;
    /** @type {{params: Params}} */
    const { params } = await api.json(`jobs/${id}/params`);
    if (Object.keys(params).length === 0) return;
    const { width = '1920', height = '1080', format = DEFAULT_FORMATS[op], bits = '8' } = params;
    this.#file.textContent = `${format.toUpperCase()}${bits === '8' ? '' : `, ${bits} bits`}`;
    const view = viewOf(params);
    this.#title.textContent = this.#title.title = nameOf(view);
    this.#kind.textContent = `${params.keyframes ? 'Tour' : KINDS[op]} ${width}×${height}`;
    this.#fileName = `${fileNameOf(view)}${bits === '8' ? '' : `_${bits}bit`}_${width}x${height}`;
    this.#place.ariaLabel = this.#place.title = `Go to ${nameOf(view)}`;
    this.#place.disabled = false;
    this.#place.onclick = () => travel.open(paramsOf(view));
    preview(this.#picture, paramsOf(view));
  }

  async #cancel() {
    await api.request(`jobs/${this.#job.id}/cancel`, { method: 'POST' });
    this.#onChange();
  }

  /** If that fails, the row comes back with the next list. */
  async #remove() {
    await api.request(`jobs/${this.#job.id}`, { method: 'DELETE', keepalive: true })
      .catch(notice.fail);
    this.element.remove();
    this.#onRemove();
  }

  /** A link cannot carry the token, so with one the result passes through the page. */
  async #download() {
    // A link that fails does so in silence.
    await api.request(`jobs/${this.#job.id}`);
    await this.#described;
    const query = this.#fileName && `?${toQuery({ name: this.#fileName })}`;
    const path = `jobs/${this.#job.id}/result${query}`;
    if (!token.isSet()) return download(`v1/${path}`);
    const { body, headers } = await status.whileWorking(api.request(path));
    download(body, api.member(headers, 'Content-Disposition', 'filename'));
  }
}
