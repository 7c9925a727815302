// A movie through several saved views.

import { formulaOf, stepsOf } from './formulas.js';
import { only, paramsOf, viewFromParams, without } from './params.js';
import { textsOf } from './typed.js';
import { isFlipped, rotationOf, stretchOf } from './view.js';

/** @import { Params, View } from './view.js' */

/**
 * No key can change these on the way. Each gives one value for all the spellings of its setting.
 * @type {Record<string, (view: View) => string | boolean>}
 */
const SHARED = {
  formula({ settings }) {
    const formula = formulaOf(stepsOf(settings.formula?.toLowerCase()));
    const texts = textsOf({ ...settings, formula });
    return [texts.formula, texts.start, texts.converge].join(';').replaceAll(' ', '');
  },
  flip: isFlipped,
  stretch(view) {
    const { factor, angle } = stretchOf(view);
    return factor !== 1 && `${factor},${(angle % 180 + 180) % 180}`;
  },
};

/** Even a move on the spot, as to another Julia set, needs time. */
const MIN_OCTAVES = 2;

/**
 * About how far the camera zooms: out until both places are in view, and in again.
 * @param {View} from
 * @param {View} to
 */
function octavesBetween(from, to) {
  const lengths = [from.span, to.span, from.re.minus(to.re), from.im.minus(to.im)];
  const widest = Math.max(...lengths.map(({ log2 }) => log2));
  return Math.max(MIN_OCTAVES, 2 * widest - from.span.log2 - to.span.log2);
}

/**
 * The same rotation as `degrees` that is the shortest turn away from another.
 * @param {number} degrees
 * @param {number} from
 */
const nearestTurn = (degrees, from) => degrees - 360 * Math.round((degrees - from) / 360);

/**
 * What a tour's keys make of the view by its end. A key leaves out what stays as it was.
 * @param {string} keyframes
 * @returns {Params}
 */
export function endOf(keyframes) {
  // As text, numbers keep all their digits.
  const quoted = keyframes.replace(/"[^"]*"|(-?\d[\d.e+-]*)/gi,
    (token, number) => (number ? `"${number}"` : token));
  /** @type {Params} */
  let end = {};
  for (const key of JSON.parse(quoted)) {
    const fields = Object.entries(key).map(([name, value]) => [name, `${value}`]);
    const replaced = 'span' in key || 'zoom' in key ? ['span', 'zoom'] : [];
    end = { ...without(end, replaced), ...Object.fromEntries(fields) };
  }
  return without(end, ['at', 'period']);
}

/**
 * The last stop, with `keyframes` that lead there at about one speed.
 * @param {Params[]} stops
 * @param {number} seconds
 * @returns {Params}
 */
export function tourOf(stops, seconds) {
  if (stops.length < 2) throw new Error('Tick two or more bookmarks, in the order of the tour.');
  const views = stops.map((stop) => viewFromParams(stop));
  const differing = Object.keys(SHARED).find((name) => new Set(views.map(SHARED[name])).size > 1);
  if (differing) throw new Error(`The bookmarks of a tour must have the same ${differing}.`);
  if (new Set(stops.map((stop) => 'julia' in stop)).size > 1) {
    throw new Error('The bookmarks of a tour must all be Julia sets, or none of them.');
  }

  let total = 0;
  const reached = views.map((view, i) => (total += i && octavesBetween(views[i - 1], view)));
  let turned = rotationOf(views[0]);
  const keys = views.map((view, i) => ({
    at: seconds * (reached[i] / total),
    ...only(paramsOf(view), ['re', 'im', 'span', 'julia']),
    rotate: turned = nearestTurn(rotationOf(view), turned),
  }));

  // One stop may need more iterations than the last.
  const last = without(stops[stops.length - 1], ['iterations']);
  return { ...last, keyframes: JSON.stringify(keys) };
}
