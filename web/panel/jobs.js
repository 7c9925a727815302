// The daemon's newest jobs, with their progress and what can be done with each.

import { create, element } from '../page/dom.js';
import * as notice from '../page/notice.js';
import * as status from '../picture/status.js';
import * as api from '../server/api.js';
import * as token from '../server/token.js';
import * as panel from './panel.js';

/**
 * @typedef {object} Job
 * @property {string} id
 * @property {string} op
 * @property {'queued' | 'running' | 'done' | 'failed' | 'cancelled'} state
 * @property {number} progress
 * @property {string | null} error
 * @property {string} created
 * @property {number} [bytes]
 */

const SECTION = 'jobs-section';
const LIMIT = 20;
const LIVE_POLL_MS = 500;
const IDLE_POLL_MS = 5000;
const UNITS = ['bytes', 'kB', 'MB', 'GB'];

const list = element('jobs', HTMLElement);

/** @type {Map<string, HTMLElement>} Rows last while their state does, and so keep the focus. */
let rows = new Map();
let polling = new AbortController();
let timer = 0;

/** @param {Job} job */
const isLive = ({ state }) => state === 'queued' || state === 'running';

/**
 * @param {string} operation
 * @param {import('../model/view.js').Params} params
 */
export async function submit(operation, params) {
  await api.request(`jobs/${operation}`, { method: 'POST', body: new URLSearchParams(params) });
  element(SECTION, HTMLDetailsElement).open = true;
  await refresh();
  list.firstElementChild?.scrollIntoView({ block: 'nearest' });
}

/**
 * A link cannot carry the token, so with one the result passes through the page.
 * @param {Job} job
 */
async function download({ id }) {
  const path = `jobs/${id}/result`;
  const link = create('a', { href: `v1/${path}`, download: '' });
  if (token.isSet()) {
    const response = await api.request(path);
    link.download = api.member(response.headers, 'Content-Disposition', 'filename') ?? '';
    link.href = URL.createObjectURL(await status.whileWorking(response.blob()));
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  }
  link.click();
}

/** @param {number} bytes */
function sizeInWords(bytes) {
  const thousands = Math.min(3, Math.floor(Math.log10(bytes || 1) / 3));
  return `${Number((bytes / 1000 ** thousands).toPrecision(3))} ${UNITS[thousands]}`;
}

/**
 * @param {string} label
 * @param {() => Promise<unknown>} action
 */
function createButton(label, action) {
  const onclick = () => action().then(refresh, notice.fail);
  return create('button', { className: 'link', onclick }, label);
}

/** @param {Job} job */
function createRow(job) {
  const { id, op, state, error, created, bytes } = job;
  const time = new Date(created).toLocaleString([], { dateStyle: 'medium', timeStyle: 'short' });
  const outcome = bytes === undefined ? state : sizeInWords(bytes);
  const row = create('li', { title: id },
    create('span', {}, `${op}, ${outcome}`, create('small', {}, time)));
  if (state === 'done') row.append(createButton('Download', () => download(job)));
  if (isLive(job)) {
    row.append(
      createButton('Cancel', () => api.request(`jobs/${id}/cancel`, { method: 'POST' })),
      create('progress', { ariaLabel: `Progress of ${op}` }));
  } else {
    row.append(createButton('Delete', () => api.request(`jobs/${id}`, { method: 'DELETE' })));
  }
  if (state === 'failed') row.append(create('p', {}, String(error)));
  return row;
}

/** @param {Job[]} jobs */
function show(jobs) {
  const previous = rows;
  rows = new Map(jobs.map((job) => {
    const key = `${job.id} ${job.state}`;
    const row = previous.get(key) ?? createRow(job);
    row.querySelector('progress')?.setAttribute('value', String(job.progress));
    return [key, row];
  }));
  for (const [key, row] of previous) {
    if (!rows.has(key)) row.remove();
  }
  [...rows.values()].forEach((row, index) => {
    if (!row.isConnected) list.insertBefore(row, list.children[index]);
  });
}

async function refresh() {
  clearTimeout(timer);
  polling.abort();
  if (!panel.isShowing(SECTION)) return;
  const { signal } = polling = new AbortController();
  try {
    /** @type {{jobs: Job[]}} */
    const { jobs } = await api.persist(() => api.json(`jobs?limit=${LIMIT}`, { signal }));
    show(jobs);
    timer = setTimeout(refresh, jobs.some(isLive) ? LIVE_POLL_MS : IDLE_POLL_MS);
  } catch (error) {
    notice.fail(error);
  }
}

export function start() {
  panel.onToggle(SECTION, refresh);
}
