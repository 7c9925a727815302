// Notices requests that will never be answered. A slow frame sends nothing for as long as it takes,
// and a broken connection may never say so. So the daemon is asked, on the side, whether it is
// there and has any request in hand.

import * as token from './token.js';

const CHECK_MS = 3000;
const ANSWER_MS = 8000;

/**
 * @typedef {object} Watch
 * @property {number} heardAt When the request last showed a sign of life.
 * @property {number} busyAt When the daemon last may have been working on it.
 * @property {() => void} giveUp
 */

/** @type {Set<Watch>} */
const watches = new Set();
let timer = 0;

/** Behind a balancer the idle node may be another one, so this grows with each request given up. */
let idlePatienceMs = 8000;

/** @returns {Promise<'silent' | 'idle' | 'busy'>} */
async function askDaemon() {
  const asking = new AbortController();
  const deadline = setTimeout(() => asking.abort(), ANSWER_MS);
  try {
    const response = await fetch('metrics', { headers: token.headers(), signal: asking.signal });
    return /^mandeld_queue_requests 0$/m.test(await response.text()) ? 'idle' : 'busy';
  } catch {
    return 'silent';
  } finally {
    clearTimeout(deadline);
  }
}

async function check() {
  const askedAt = performance.now();
  const isQuiet = (/** @type {Watch} */ one) => askedAt - one.heardAt > CHECK_MS / 2;
  const state = [...watches].some(isQuiet) && await askDaemon();
  const patienceMs = idlePatienceMs;
  for (const one of [...watches].filter(isQuiet)) {
    if (state === 'busy') one.busyAt = askedAt;
    const isLost = state === 'idle' && askedAt - Math.max(one.heardAt, one.busyAt) > patienceMs;
    if (isLost) idlePatienceMs = 2 * patienceMs;
    if (isLost || state === 'silent') one.giveUp();
  }
  timer = watches.size > 0 ? setTimeout(check, CHECK_MS) : 0;
}

/**
 * Watches a request until `end`. `hear` is for each piece of its reply.
 * @param {() => void} giveUp
 */
export function watch(giveUp) {
  const one = { heardAt: performance.now(), busyAt: 0, giveUp };
  watches.add(one);
  timer ||= setTimeout(check, CHECK_MS);
  return {
    hear() { one.heardAt = performance.now(); },
    end() { watches.delete(one); },
  };
}
