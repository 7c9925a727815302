// Tells what becomes of the point under the pointer, and draws its orbit.

import * as marker from '../input/marker.js';
import { Decimal } from '../model/decimal.js';
import { OF_THE_FORMULA } from '../model/formulas.js';
import { autoFrom, limitOf } from '../model/limit.js';
import { only, toQuery } from '../model/params.js';
import * as store from '../model/store.js';
import { textsOf } from '../model/typed.js';
import { pixelAt } from '../model/view.js';
import { create, element } from '../page/dom.js';
import * as notice from '../page/notice.js';
import * as screen from '../picture/screen.js';
import * as tuning from '../picture/tuning.js';
import * as api from '../server/api.js';

/**
 * @import { Params, Point } from '../model/view.js'
 * @typedef {object} Answer
 * @property {number} count
 * @property {number} [smooth]
 * @property {string} [distance]
 * @property {number} [period]
 * @property {[number, number][]} orbit
 */

const ORBIT_POINTS = 200;

/** An orbit ranges over the whole set, so a smaller view shows next to none of it. */
const SHALLOW_LOG2 = -5;

/** A slower answer is given up when the point moves on. */
const PATIENCE_MS = 500;

/** In pixels. Browsers do not draw paths that reach much further. */
const FARTHEST = 1e5;

const box = element('inspect', HTMLInputElement);
const readout = element('inspector', HTMLElement);
const overlay = element('orbit-path', SVGPathElement);

/** @type {{query: string, controller: AbortController, startedAt: number} | undefined} */
let asking;

/** @type {{query: string, points: Point[]}} */
let shown = { query: '', points: [] };

const isShallow = () => store.view.span.log2 > SHALLOW_LOG2;

/** @returns {Params} */
function paramsNow() {
  const { view } = store;
  const { re, im } = marker.point();
  return {
    re: String(re),
    im: String(im),
    iterations: autoFrom(limitOf(tuning.params(view))),
    points: String(isShallow() ? ORBIT_POINTS : 0),
    ...only(view.settings, ['julia', ...OF_THE_FORMULA]),
  };
}

/** @param {Answer} answer */
function wordsFor({ count, smooth, distance, period }) {
  if (period) return ['Inside', `period ${period.toLocaleString('en')}`];
  if (!count) return ['No escape and no cycle was found'];
  return [
    `Count ${count.toLocaleString('en')}`,
    `smooth ${smooth?.toLocaleString('en', { maximumFractionDigits: 2 })}`,
    ...distance ? [`distance ${Decimal.from(distance).withFigures(3)}`] : [],
  ];
}

/** @param {string[]} words */
function say(words) {
  readout.replaceChildren(...words.map((text) => create('span', {}, text)));
}

function drawOrbit() {
  const size = screen.size();
  const pixels = (box.checked && isShallow() ? shown.points : [])
    .map((point) => pixelAt(store.view, point, size));
  const end = pixels.findIndex(({ x, y }) => !(Math.hypot(x, y) < FARTHEST));
  const places = pixels.slice(0, end < 0 ? undefined : end)
    .map(({ x, y }) => `${x.toFixed(1)},${y.toFixed(1)}`);
  overlay.setAttribute('d', places.length > 0 ? `M${places.join('L')}` : '');
}

/**
 * @param {Params} params
 * @param {AbortSignal} signal
 */
async function inspect(params, signal) {
  /** @type {Answer} */
  const answer = await api.persist(() => api.ask('point', params, signal));
  say(wordsFor(answer));

  // The daemon lists the iterates from z₁. The point itself may be z₀.
  const startsHere = params.julia || textsOf(params).start === 'c';
  const orbit = [...startsHere ? [[params.re, params.im]] : [], ...answer.orbit];
  return orbit.map(([re, im]) => ({ re: Decimal.from(re), im: Decimal.from(im) }));
}

/** Asks about one point at a time, and then catches up. */
async function refresh() {
  if (readout.hidden && !box.checked) return;
  readout.hidden = !box.checked;
  drawOrbit();
  if (!box.checked) return asking?.controller.abort();
  const params = paramsNow();
  const query = toQuery(params);
  if (asking) {
    const isSlow = performance.now() - asking.startedAt > PATIENCE_MS;
    if (isSlow && query !== asking.query) asking.controller.abort();
    return;
  }
  if (query === shown.query) return;
  const { controller } = asking =
    { query, controller: new AbortController(), startedAt: performance.now() };
  const waiting = setTimeout(() => {
    say(['Iterating…']);
    shown = { query: '', points: [] };
    refresh();
  }, PATIENCE_MS + 1);
  try {
    shown = { query, points: await inspect(params, controller.signal) };
  } catch (error) {
    if (!controller.signal.aborted) {
      say([notice.wordsFor(error)]);
      shown = { query, points: [] };
    }
  }
  clearTimeout(waiting);
  asking = undefined;
  refresh();
}

export function toggle() {
  box.checked = !box.checked;
  marker.update();
}

export function start() {
  box.addEventListener('change', marker.update);
  marker.subscribe(() => box.checked, refresh);
}
