// The work on one view, and when to give it up for a newer view.

/**
 * A draft may finish though the view has moved on, or steady movement would starve the screen. It
 * has this long, and twice as long after each one that ran out of time.
 */
const GRACE_MS = 400;

export class Attempt {
  #controller = new AbortController();
  #isStale = false;
  #isDrafting = true;
  #graceMs;
  #timer = 0;
  ranOut = false;
  signal = this.#controller.signal;

  /** @param {number} graceMs */
  constructor(graceMs = GRACE_MS) {
    this.#graceMs = graceMs;
  }

  next() {
    return new Attempt(this.ranOut ? 2 * this.#graceMs : GRACE_MS);
  }

  abort() {
    clearTimeout(this.#timer);
    this.#controller.abort();
  }

  markStale() {
    if (!this.#isDrafting) return this.abort();
    if (this.#isStale) return;
    this.#isStale = true;
    this.#timer = setTimeout(() => {
      this.ranOut = true;
      this.abort();
    }, this.#graceMs);
  }

  endDraft() {
    this.#isDrafting = false;
    if (this.#isStale) this.abort();
  }

  /**
   * Returns early if the attempt is aborted.
   * @param {number} [ms] By default, only then.
   */
  async pause(ms) {
    if (this.signal.aborted) return;
    await new Promise((resolve) => {
      this.signal.addEventListener('abort', resolve);
      if (ms !== undefined) setTimeout(resolve, ms);
    });
  }
}
