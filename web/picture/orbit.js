// The reference orbit, which is most of the wait for a deep view's first frame.

import { Decimal } from '../model/decimal.js';
import { OF_THE_FORMULA } from '../model/formulas.js';
import { only } from '../model/params.js';
import * as api from '../server/api.js';
import * as status from './status.js';

/** @import { Params } from '../model/view.js' */

const OF_THE_ORBIT = [
  're', 'im', 'span', 'width', 'height', 'samples', 'anchor', 'julia', ...OF_THE_FORMULA,
  'rotate', 'flip', 'stretch', 'iterations', 'precision', 'shortcuts',
];
const POLL_SECONDS = '0.25';

/** Views of a wider span have few digits, and no orbit worth watching. */
const DEEP_MAGNITUDE = -9;

/**
 * Has the daemon compute the orbit of a frame, or watch it if that is under way.
 * @param {Params} frame
 * @param {AbortSignal} signal
 * @param {(progress: number) => void} [report]
 */
export async function prepare(frame, signal, report) {
  const params = { ...only(frame, OF_THE_ORBIT), wait: POLL_SECONDS };
  for (;;) {
    const { ready, progress } = await api.ask('orbit', params, signal);
    if (ready) return;
    report?.(progress);
  }
}

/**
 * Awaits a request for a frame, and shows the orbit's progress if that is slow.
 * @template T
 * @param {Params} frame
 * @param {Promise<T>} request
 */
export async function watching(frame, request) {
  const watcher = new AbortController();
  const watch = () => Decimal.from(frame.span).magnitude < DEEP_MAGNITUDE &&
    prepare(frame, watcher.signal, status.showOrbit)
      .catch(() => { /* The frame fails in the same way, and reports it. */ })
      .finally(() => status.showOrbit(undefined));
  const timer = setTimeout(watch, status.PATIENCE_MS);
  try {
    return await request;
  } finally {
    clearTimeout(timer);
    watcher.abort();
  }
}
