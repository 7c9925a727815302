// Requests to the daemon. URLs are relative, so the viewer works under any base path.

import { toQuery } from '../model/params.js';
import * as silence from './silence.js';
import * as token from './token.js';

/**
 * @import { Params } from '../model/view.js'
 * @typedef {{url: string, status: number, headers: Headers, body: Blob}} Reply
 */

/** Proxies commonly refuse request lines from 4 or 8 KiB up. */
const MAX_QUERY_LENGTH = 2000;

/** More of a reply than this goes into a blob, which the browser may keep on disk. */
const MAX_PIECES = 256;

export const RETRY_MS = 1000;

/** The daemon is away or full, so the same request may succeed later. */
export class Unavailable extends Error {}

/** The daemon cannot accept a parameter, which the message names. */
export class Refused extends Error {}

/** The least that the network has added to a reply. It expires, since laptops change networks. */
export let latencyMs = 0;
let latencyExpiry = 0;
const LATENCY_LIFE_MS = 20_000;

/**
 * How long the daemon worked before it began to reply.
 * @param {Headers} headers
 */
const workMsOf = (headers) => Number(member(headers, 'Server-Timing', 'total;dur') ?? 0);

/**
 * The browser's own timing of a request leaves out the time that this page was busy painting.
 * @param {string} url
 * @param {number} start
 */
const networkMsOf = (url, start) =>
  performance.getEntriesByName(url).find(({ startTime }) => startTime >= start)?.duration;

performance.addEventListener('resourcetimingbufferfull', () => performance.clearResourceTimings());

/** @param {number} ms */
function noteLatency(ms) {
  if (ms > latencyMs && performance.now() < latencyExpiry) return;
  latencyMs = Math.max(0, ms);
  latencyExpiry = performance.now() + LATENCY_LIFE_MS;
}

/**
 * @param {Response} response
 * @param {() => void} hear Called for each piece that arrives.
 */
async function read({ body, headers }, hear) {
  /** @type {BlobPart[]} */
  let pieces = [];
  for (const reader = body?.getReader(); reader;) {
    hear();
    const { done, value } = await reader.read();
    if (done) break;
    if (pieces.push(value) === MAX_PIECES) pieces = [new Blob(pieces)];
  }
  return new Blob(pieces, { type: headers.get('Content-Type') ?? '' });
}

/**
 * One request and the whole of its reply.
 * @param {string} url
 * @param {RequestInit} options
 * @returns {Promise<Reply>}
 */
async function exchange(url, options) {
  const lost = new AbortController();
  const watch = silence.watch(() => lost.abort());
  const signal = AbortSignal.any([lost.signal, ...options.signal ? [options.signal] : []]);
  const start = performance.now();
  try {
    const response = await fetch(url, { ...options, signal });
    const { status, headers } = response;
    noteLatency(performance.now() - start - workMsOf(headers));
    return { url: response.url, status, headers, body: await read(response, watch.hear) };
  } catch (error) {
    // Fetch reports every failure of the network as a TypeError.
    const isAway = error instanceof TypeError || lost.signal.aborted;
    throw isAway ? new Unavailable('The daemon does not answer.') : error;
  } finally {
    watch.end();
  }
}

/**
 * Resolves to a successful reply, after asking for the token if need be.
 * @param {string} path
 * @param {RequestInit} options
 * @returns {Promise<Reply>}
 */
export async function request(path, options = {}) {
  const headers = token.headers();
  const reply = await exchange(`v1/${path}`, { ...options, headers });
  if (reply.status < 300) return reply;
  if (reply.status !== 401) throw await failureOf(reply);
  await token.replace(headers);
  return request(path, options);
}

/** @param {Reply} reply */
const parse = async ({ body }) => JSON.parse(await body.text());

/**
 * @param {string} path
 * @param {RequestInit} [options]
 */
export async function json(path, options) {
  const value = await parse(await request(path, options));
  options?.signal?.throwIfAborted();
  return value;
}

/**
 * Runs an operation: by GET, or by POST if the coordinates are long.
 * @param {string} operation
 * @param {Params} params
 * @param {AbortSignal} [signal]
 */
export function operate(operation, params, signal) {
  const query = toQuery(params);
  return query.length <= MAX_QUERY_LENGTH
    ? request(`${operation}?${query}`, { signal })
    : request(operation, { method: 'POST', body: new URLSearchParams(params), signal });
}

/**
 * The same for an operation that answers in JSON.
 * @param {string} operation
 * @param {Params} params
 * @param {AbortSignal} signal
 */
export async function ask(operation, params, signal) {
  const answer = await parse(await operate(operation, params, signal));
  signal.throwIfAborted();
  return answer;
}

/**
 * @param {Params} params
 * @param {AbortSignal} [signal]
 */
export async function render(params, signal) {
  const start = performance.now();
  const { url, headers, body: file } = await operate('render', params, signal);

  // A reply without a length was made while it was sent, so the link's part cannot be told.
  const ms = (networkMsOf(url, start) ?? performance.now() - start) - latencyMs;
  const daemonMs = headers.has('Content-Length') ? workMsOf(headers) : ms;
  const arrivedAt = performance.now();
  const bitmap = await createImageBitmap(file);
  const decodeMs = performance.now() - arrivedAt;
  const cost = { bytes: file.size, daemonMs, linkMs: ms - daemonMs, decodeMs };
  if (signal?.aborted) {
    bitmap.close();
    throw signal.reason;
  }
  return { bitmap, headers, cost };
}

/**
 * Each pixel's distance to the set, by rows.
 * @param {Params} params
 * @param {AbortSignal} signal
 */
export async function distances(params, signal) {
  const { body } = await operate('render', { ...params, format: 'npy', field: 'distance' }, signal);
  const bytes = Float64Array.BYTES_PER_ELEMENT * Number(params.width) * Number(params.height);
  return new Float64Array(await body.slice(-bytes).arrayBuffer());
}

/**
 * @param {Reply} reply
 * @returns {Promise<Params>}
 */
const paramsIn = async (reply) =>
  Object.fromEntries(Object.entries(await parse(reply)).map(([name, value]) => [name, `${value}`]));

/**
 * The parameters of a picture, with the daemon's choice in place of each `auto`.
 * @param {Params} params
 * @param {AbortSignal} signal
 */
export async function resolve(params, signal) {
  const reply = await operate('resolve', params, signal);
  const resolved = await paramsIn(reply);
  signal.throwIfAborted();
  return { params: resolved, headers: reply.headers };
}

/**
 * Has the daemon read some settings, and draw nothing. It resolves to their usual spelling. They go
 * as JSON, where a space is never taken for a +.
 * @param {Params} settings
 * @param {AbortSignal} signal
 */
export async function check(settings, signal) {
  const params = { ...settings, width: '1', height: '1', iterations: '1', cycle: '1' };
  const body = new Blob([JSON.stringify(params)], { type: 'application/json' });
  const resolved = await paramsIn(await request('resolve', { method: 'POST', body, signal }));
  signal.throwIfAborted();
  return resolved;
}

/**
 * The parameters in a file, and the names of whatever else it holds.
 * @param {'location' | 'palette-file'} kind
 * @param {Blob} file
 * @param {AbortSignal} [signal]
 * @returns {Promise<{params: Params, ignored: string | null}>}
 */
export async function translate(kind, file, signal) {
  const body = new FormData();
  body.append(kind, file);
  const reply = await request('location', { method: 'POST', body, signal });
  return { params: await paramsIn(reply), ignored: reply.headers.get('Mandeld-Ignored') };
}

/**
 * Repeats an action until the daemon is there for it.
 * @template T
 * @param {() => Promise<T>} action
 */
export async function persist(action) {
  for (;;) {
    try {
      return await action();
    } catch (error) {
      if (!(error instanceof Unavailable)) throw error;
      await new Promise((wake) => { setTimeout(wake, RETRY_MS); });
    }
  }
}

/**
 * A member of a header such as `iterations=1000, precision=f64, cycle="1e+20"`.
 * @param {Headers} headers
 * @param {string} header
 * @param {string} key
 */
export function member(headers, header, key) {
  const found = new RegExp(`\\b${key}=(?:"([^"]*)"|([^,;]+))`).exec(headers.get(header) ?? '');
  return found?.[1] ?? found?.[2];
}

/** @param {Reply} reply */
async function failureOf(reply) {
  const { status } = reply;
  const { detail = `The server answered ${status}.` } = await parse(reply).catch(() => ({}));
  if ([502, 503, 504].includes(status)) return new Unavailable(detail);
  return [400, 422].includes(status) ? new Refused(detail) : new Error(detail);
}
