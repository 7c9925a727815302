// What to call a view.

import { Decimal } from './decimal.js';
import { DEFAULT_FORMULA, titleOf } from './formulas.js';
import { PLACES } from './places.js';

/** @import { View } from './view.js' */

/** @param {Decimal} span */
const zoomOf = (span) => Decimal.from(4).over(span).withFigures(2);

/**
 * As in 1,600× or 4.2×10⁵⁰⁰.
 * @param {Decimal} span
 */
export function depthOf(span) {
  const zoom = zoomOf(span);
  if (zoom.magnitude < 7) return `${Number(zoom).toLocaleString('en')}×`;
  return String(zoom).replace(/e(\d+)/, (_, /** @type {string} */ power) =>
    `×10${[...power].map((figure) => '⁰¹²³⁴⁵⁶⁷⁸⁹'[Number(figure)]).join('')}`);
}

/**
 * The gallery's name for the centre, or its first digits.
 * @param {View} view
 */
function whereIs({ re, im, settings: { julia, formula } }) {
  const famous = PLACES.find(({ params }) => params.re === String(re) && params.im === String(im) &&
    params.julia === julia && (params.formula ?? DEFAULT_FORMULA) === (formula ?? DEFAULT_FORMULA));
  const point = julia?.split(',').map((part) => Decimal.from(part)) ?? [re, im];
  const digits = point.map((part) => part.roundedAt(-4)).join(', ');
  const kind = [formula && titleOf(formula), julia && 'Julia set'].filter(Boolean);
  return famous?.name ?? [...kind, digits].join(' ');
}

/** @param {View} view */
export const nameOf = (view) => `${whereIs(view)} at ${depthOf(view.span)}`;

/**
 * The same in characters that suit any file system and shell.
 * @param {View} view
 */
export const fileNameOf = (view) =>
  `mandeld_${whereIs(view).replace(/[^\w.-]+/g, '_').slice(0, 100)}_zoom_${zoomOf(view.span)}`;
