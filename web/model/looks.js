// The settings that colour a picture, and some finished combinations of them.

import { AUTO_CYCLE, only, viewFromParams, without } from './params.js';
import { textsOf } from './typed.js';

/** @import { Params } from './view.js' */

/** These suit any place. */
const PORTABLE = [
  'palette', 'blend', 'phase', 'interior', 'coloring',
  'shading', 'light', 'strength', 'differences', 'slope-power', 'jitter',
];

/** These are fitted to a place's counts. */
const FITTED = ['cycle', 'offset', 'density', 'shift', 'waves', 'quantiles'];

/** The expressions. */
export const TYPED = ['value', 'trap'];

export const LOOK = [...PORTABLE, ...FITTED, ...TYPED, 'curve'];

/** How Kalles Fraktaler's files lay their palette over a picture. They suit no other palette. */
export const MAPPING = [...FITTED, ...TYPED, 'coloring', 'curve', 'blend', 'phase'];

/** @type {Record<string, (value: number) => number>} */
const CURVES = { root: Math.sqrt, linear: (value) => value, log: Math.log1p };

/** @type {{name: string, params: Params}[]} */
export const LOOKS = [
  { name: 'Classic', params: {} },
  { name: 'Ink', params: { palette: 'ffffff', shading: 'distance' } },
  { name: 'Glow', params: { palette: 'ember', coloring: 'distance' } },
  { name: 'Silk', params: { palette: 'orchid', coloring: 'stripes' } },
  { name: 'Metal', params: { palette: 'copper', shading: 'distance,relief' } },
  { name: 'Vivid', params: { palette: 'aurora', coloring: 'histogram' } },
  {
    name: 'Sparks',
    params: { palette: 'copper', coloring: 'trap', trap: 'z^4 - 1/4', cycle: '2' },
  },
  { name: 'Rings', params: { palette: 'ember', coloring: 'trap', trap: 'cabs(z) - 1/2' } },
  {
    name: 'Stalks',
    params: { palette: 'glacier', coloring: 'trap', trap: 'real(z)*imag(z)', cycle: '8' },
  },
  {
    name: 'Webs',
    params: { palette: 'aurora', coloring: 'trap', trap: 'abs(real(z)) + abs(imag(z)) - 1' },
  },
  { name: 'Fronds', params: { palette: 'moss', value: 'log(smooth)/2 + sin(2*arg(z))/16' } },
  { name: 'Roots', params: { coloring: 'root' } },
];

/**
 * A typed value takes the place of any other colouring.
 * @param {Params} settings
 */
export const coloringOf = ({ value, coloring = 'smooth' }) => (value ? 'value' : coloring);

/**
 * Whether the palette is laid over the counts, so that the right cycle depends on the depth.
 * @param {Params} settings
 */
export const followsCounts = (settings) =>
  ['smooth', 'bands', 'stripes'].includes(coloringOf(settings));

/**
 * Why a look cannot be had with a formula, or nothing.
 * @param {Params} look
 * @param {Params} settings Those of the formula.
 */
export function clashOf(look, settings) {
  const lacksRoots = coloringOf(look) === 'root' && !textsOf(settings).converge;
  return lacksRoots ? 'This is for a formula that converges, such as Newton.' : '';
}

/**
 * The part of a look that can go along to another place.
 * @param {Params} settings
 */
export function portable(settings) {
  if (!followsCounts(settings)) return without(only(settings, LOOK), ['quantiles']);
  return only(settings, settings.cycle ? PORTABLE : [...PORTABLE, 'curve']);
}

/**
 * Settings that will suit any depth. A fixed limit would end in black, and a fixed cycle in a flat
 * colour.
 * @param {Params} settings
 * @returns {Params}
 */
export function forAnyDepth(settings) {
  const free = without(settings, ['iterations', 'precision']);
  return settings.cycle ? { ...without(free, LOOK), ...portable(settings) } : free;
}

/** @param {Params} settings */
export const hasFileMapping = ({ blend, waves = 'off', coloring = '' }) =>
  blend === 'sine' || waves !== 'off' || coloring.startsWith('gradient');

/**
 * The changes that return these settings to their defaults.
 * @param {string[]} names
 */
export const defaults = (names) => Object.fromEntries(names.map((name) => [name, '']));

/**
 * The changes that go over to a colouring. The numbers of one kind mean nothing in another.
 * @param {Params} settings
 * @param {Params} chosen Its `coloring` and its expressions.
 * @returns {Params}
 */
export function changesTo(settings, chosen) {
  const isAlike = coloringOf(chosen) === coloringOf(settings) ||
    (followsCounts(chosen) && followsCounts(settings));
  const outdated = isAlike ? [] : ['cycle', 'offset', 'density', 'shift', 'curve', 'quantiles'];
  return { ...defaults([...outdated, ...TYPED, 'coloring']), ...chosen };
}

/**
 * A saved view with the changes of look that were made after it was left.
 * @param {Params} saved
 * @param {Params} settings The present ones.
 * @returns {Params}
 */
export function withLookOf(saved, settings) {
  const [then, now] = [portable(viewFromParams(saved).settings), portable(settings)];
  const changed = LOOK.filter((name) => then[name] !== now[name]);
  const outdated = changed.some((name) => MAPPING.includes(name)) ? [...LOOK, AUTO_CYCLE] : changed;
  return { ...without(saved, outdated), ...only(now, outdated) };
}

/**
 * How far along the palette a count lies, before the offset. NaN for a look that is not so simple.
 * @param {Params} settings
 * @param {number} count
 * @param {number} cycle
 */
export function roundsAt(settings, count, cycle) {
  const { curve = 'root', density = '1', shift = '0' } = settings;
  if (!followsCounts(settings) || !Object.hasOwn(CURVES, curve)) return NaN;
  return Number(density) * CURVES[curve](count + Number(shift)) / CURVES[curve](cycle);
}
