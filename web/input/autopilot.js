// Flies on towards detail by itself. Each octave it surveys the view for a new goal. Where there
// is none, it backs out until there is.

import { bestOf } from '../model/detail.js';
import { forAnyDepth } from '../model/looks.js';
import { paramsOf, sizeParams, toQuery } from '../model/params.js';
import * as store from '../model/store.js';
import { pixelAt, pointAt } from '../model/view.js';
import { element } from '../page/dom.js';
import * as notice from '../page/notice.js';
import * as anchor from '../picture/anchor.js';
import * as precision from '../picture/precision.js';
import * as screen from '../picture/screen.js';
import * as tuning from '../picture/tuning.js';
import * as api from '../server/api.js';
import * as flight from './flight.js';
import * as pilot from './pilot.js';
import * as travel from './travel.js';
import * as way from './way.js';

/** @import { Pixel, Point, View } from '../model/view.js' */

const OCTAVES_PER_SECOND = 1;
const BACKING_OCTAVES_PER_SECOND = 4;
const SURVEY_SAMPLES = 96 * 54;

/** A goal is known to a sample or two, so it holds only this far beyond its survey. */
const TRUSTED_OCTAVES = 2.5;

/** The time constants with which the aim turns to the goal, and comes to the middle. */
const TURNING_SECONDS = 0.4;
const CENTRING_SECONDS = 1.2;

/** Any set fits in this span, so backing out further would find nothing. */
const WIDEST_LOG2 = 3;

const button = element('autopilot', HTMLButtonElement);

/**
 * @param {View} view
 * @param {Point} heading
 * @param {AbortSignal} signal
 */
async function findGoal(view, heading, signal) {
  const shape = screen.deviceSize();
  const height = Math.round(Math.sqrt(SURVEY_SAMPLES * shape.height / shape.width));
  const size = { width: Math.round(SURVEY_SAMPLES / height), height };
  const distances = await api.persist(() => api.distances({
    ...paramsOf(view), ...sizeParams(size), ...anchor.params(), ...precision.ofDraft(view),
    iterations: tuning.params(view).iterations,
  }, signal));
  const best = bestOf({ ...size, distances, view }, pixelAt(view, heading, size));
  return best && pointAt(view, best, size);
}

class Course {
  /** @type {Point | undefined} */
  goal;

  /** @type {Point} What the zoom holds still. It follows the goal, so that turns are smooth. */
  aim = store.view;

  /** The depth of the survey that gave the goal, or found none. */
  surveyedLog2 = NaN;
  isSurveying = false;
  signal = pilot.fly((seconds) => this.#step(seconds));

  async #survey() {
    this.isSurveying = true;
    const { view } = store;
    this.goal = await findGoal(view, this.goal ?? view, this.signal);
    if (!this.goal && view.span.log2 >= WIDEST_LOG2) {
      throw new Error('The autopilot finds no detail here. H shows the whole set.');
    }
    this.surveyedLog2 = view.span.log2;
    this.isSurveying = false;
  }

  /** @param {number} seconds */
  #step(seconds) {
    const settings = forAnyDepth(store.view.settings);
    if (toQuery(settings) !== toQuery(store.view.settings)) {
      store.set({ ...store.view, settings }, 'move');
    }
    const octaves = Math.abs(store.view.span.log2 - this.surveyedLog2);
    if (!(octaves < 1) && !this.isSurveying) {
      this.#survey().catch((error) => {
        if (this.signal.aborted) return;
        pilot.stop();
        notice.fail(error);
      });
    }
    const throttle = Math.min(1, TRUSTED_OCTAVES - octaves);
    if (!(throttle > 0)) return;
    if (this.goal) this.#approach(this.goal, seconds * throttle * flight.headroom(1));
    else this.#backOut(seconds * throttle);
    way.extend();
  }

  /**
   * @param {Point} goal
   * @param {number} seconds
   */
  #approach(goal, seconds) {
    const [view, size] = [store.view, screen.size()];
    const from = toward(pixelAt(view, this.aim, size), pixelAt(view, goal, size),
      seconds / TURNING_SECONDS);
    this.aim = pointAt(view, from, size);
    const to = toward(from, travel.middle(), seconds / CENTRING_SECONDS);
    travel.carry(from, to, 2 ** (OCTAVES_PER_SECOND * seconds), 'move');
  }

  /** @param {number} seconds */
  #backOut(seconds) {
    travel.zoom(2 ** (-BACKING_OCTAVES_PER_SECOND * seconds), undefined, 'move');
    this.aim = store.view;
  }
}

/**
 * @param {Pixel} from
 * @param {Pixel} to
 * @param {number} timeConstants
 */
function toward(from, to, timeConstants) {
  const share = -Math.expm1(-timeConstants);
  return { x: from.x + share * (to.x - from.x), y: from.y + share * (to.y - from.y) };
}

export function toggle() {
  if (pilot.takeInterruption() || button.ariaPressed === 'true') return pilot.stop();
  way.begin();
  button.ariaPressed = 'true';
  new Course().signal.addEventListener('abort', () => { button.ariaPressed = 'false'; });
}
