// The work on one view, and when to give it up for a newer view.

import * as api from '../server/api.js';
import * as pace from './pace.js';

/**
 * A draft may finish though the view has moved on, or steady movement would starve the screen. It
 * has this long, and twice as long after each one that ran out of time.
 */
const GRACE_MS = 400;

let graceMs = GRACE_MS;

export class Attempt {
  #controller = new AbortController();
  #isDrafting = true;
  #timer = 0;
  isStale = false;
  signal = this.#controller.signal;

  abort() {
    clearTimeout(this.#timer);
    this.isStale = true;
    this.#controller.abort();
  }

  markStale() {
    if (!this.#isDrafting) return this.abort();
    if (this.isStale) return;
    this.isStale = true;
    const allowedMs = graceMs;
    this.#timer = setTimeout(() => {
      graceMs = 2 * allowedMs;
      pace.beCautious();
      this.abort();
    }, allowedMs + api.latencyMs);
  }

  endDraft() {
    if (!this.signal.aborted) graceMs = GRACE_MS;
    this.#isDrafting = false;
    if (this.isStale) this.abort();
  }

  /**
   * Returns early if the attempt is aborted.
   * @param {number} ms
   */
  async pause(ms) {
    if (this.signal.aborted) return;
    await new Promise((resolve) => {
      this.signal.addEventListener('abort', resolve);
      setTimeout(resolve, ms);
    });
  }
}
