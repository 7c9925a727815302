// The daemon's jobs, a page at a time.

import { toQuery } from '../model/params.js';
import { element, showRows } from '../page/dom.js';
import * as notice from '../page/notice.js';
import * as api from '../server/api.js';
import { isLive, JobRow } from './job.js';
import * as panel from './panel.js';

/** @import { Job } from './job.js' */

const SECTION = 'jobs-section';
const PAGE = 10;
const LIVE_POLL_MS = 500;
const IDLE_POLL_MS = 5000;

const list = element('jobs', HTMLElement);
const newer = element('newer-jobs', HTMLButtonElement);
const older = element('older-jobs', HTMLButtonElement);
const trouble = element('jobs-trouble', HTMLElement);

/** @type {Map<string, JobRow>} This page's, and any whose deleting can still be undone. */
const rows = new Map();

/** @type {{jobs: Job[], next: string | null}} */
let page = { jobs: [], next: null };

/** @type {string[]} The last job of each page before this one. */
let trail = [];
let polling = new AbortController();
let timer = 0;

/**
 * @param {string} operation
 * @param {import('../model/view.js').Params} params
 */
export async function submit(operation, params) {
  const body = new URLSearchParams(params);
  const job = await api.json(`jobs/${operation}`, { method: 'POST', body });
  page.jobs = [job, ...page.jobs.filter(({ id }) => id !== job.id)];
  trail = [];
  element(SECTION, HTMLDetailsElement).open = true;
  show();
  list.firstElementChild?.scrollIntoView({ block: 'nearest' });
  notice.flash('The export has started. It is under Jobs.');
  refresh();
}

/** @param {Job} job */
function rowOf(job) {
  const row = rows.get(job.id) ?? new JobRow(job, refresh, () => {
    rows.delete(job.id);
    page.jobs = page.jobs.filter(({ id }) => id !== job.id);
    refresh();
  });
  rows.set(job.id, row);
  row.update(job, trouble.hidden);
  return row;
}

function show() {
  const { jobs, next } = page;
  const shown = jobs.map(rowOf);
  showRows(list, jobs.map(({ id }) => id), (index) => shown[index].element);
  for (const [id, row] of rows) {
    if (!shown.includes(row) && !row.isDeleted) rows.delete(id);
  }
  newer.hidden = trail.length === 0;
  older.hidden = !next;
}

/** @returns {Promise<void>} */
async function refresh() {
  clearTimeout(timer);
  polling.abort();
  if (!panel.isShowing(SECTION)) return;
  const { signal } = polling = new AbortController();
  try {
    const query = toQuery({ limit: String(PAGE), after: trail.at(-1) ?? '' });
    page = await api.json(`jobs?${query}`, { signal });
    trouble.hidden = true;
    if (page.jobs.length === 0 && trail.length > 0) return turnPage(trail.slice(0, -1));
  } catch (error) {
    if (signal.aborted) return;
    trouble.hidden = false;
    trouble.textContent = notice.wordsFor(error);
  }
  show();
  const pauseMs = page.jobs.some(isLive) ? LIVE_POLL_MS : IDLE_POLL_MS;
  timer = setTimeout(refresh, trouble.hidden ? pauseMs : api.RETRY_MS);
}

/** @param {string[]} to */
async function turnPage(to) {
  trail = to;
  await refresh();
  list.firstElementChild?.scrollIntoView({ block: 'nearest' });
}

export function start() {
  panel.onToggle(SECTION, refresh);
  newer.addEventListener('click', () => turnPage(trail.slice(0, -1)));
  older.addEventListener('click', () => turnPage([...new Set([...trail, page.next ?? ''])]));
}
