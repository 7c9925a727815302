// Where in a view there is detail that a zoom will not soon use up.

import { hasFolds } from './formulas.js';

/**
 * @import { Pixel, Size, View } from './view.js'
 * @typedef {Size & {distances: Float64Array, view: View}} Survey
 *   The distances are each sample's to the set, in samples; NaN inside it.
 */

/** The set has an edge within two of these distances, so a zoom there cannot go flat. */
const AT_THE_EDGE = 0.5;

/** How far around a sample its surroundings reach. */
const REACH = 4;

/** The share of edge in the best surroundings. Less is a bare thread, and more is noise. */
const BEST_SHARE = 0.75;

/** Beside the interior the picture turns black, and counts grow so fast that frames turn slow. */
const INTERIOR_WEIGHT = 1;

/**
 * But the spirals all begin in the valleys between bulbs, so wide views seek some interior.
 * Not so with folds, where it borders on noise.
 */
const VALLEY_LOG2 = -7;
const VALLEY_SHARE = 0.4;

/** Surroundings with less open ground than this are noise, which may go on at every depth. */
const LEAST_OPEN_SHARE = 0.08;

/** Against turning, for each height of the picture. */
const TURN_WEIGHT = 0.4;

/** So that no two flights are the same, and none circles in on one spiral for ever. */
const CHANCE = 0.2;

/**
 * @param {Survey} survey
 * @param {Pixel} sample
 * @param {number} soughtInside
 */
function meritOf({ distances, width }, { x, y }, soughtInside) {
  let [edge, inside] = [0, 0];
  for (let row = y - REACH; row <= y + REACH; row++) {
    const middle = row * width + x;
    for (const distance of distances.subarray(middle - REACH, middle + REACH + 1)) {
      if (Number.isNaN(distance)) inside++;
      else if (distance < AT_THE_EDGE) edge++;
    }
  }
  const area = (2 * REACH + 1) ** 2;
  if (area - edge - inside < LEAST_OPEN_SHARE * area) return -Infinity;
  return -Math.abs(edge / area - BEST_SHARE) -
    INTERIOR_WEIGHT * Math.abs(inside / area - soughtInside);
}

/**
 * The centre of the best sample to head for, if any will do.
 * @param {Survey} survey
 * @param {Pixel} heading
 * @returns {Pixel | undefined}
 */
export function bestOf(survey, heading) {
  const { distances, width, height, view } = survey;
  const seeksValley = view.span.log2 > VALLEY_LOG2 && !hasFolds(view.settings.formula);
  let best;
  let bestScore = -Infinity;
  for (let y = REACH; y < height - REACH; y++) {
    for (let x = REACH; x < width - REACH; x++) {
      if (!(distances[y * width + x] < AT_THE_EDGE)) continue;
      const turn = Math.hypot(x - heading.x, y - heading.y) / Math.min(width, height);
      const merit = meritOf(survey, { x, y }, seeksValley ? VALLEY_SHARE : 0);
      const score = merit - TURN_WEIGHT * turn + CHANCE * Math.random();
      if (score > bestScore) [best, bestScore] = [{ x: x + 0.5, y: y + 0.5 }, score];
    }
  }
  return best;
}
