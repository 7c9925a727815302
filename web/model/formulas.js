// The daemon's named formulas, and `formula` as a list of steps.

import { only } from './params.js';

/**
 * @import { Params } from './view.js'
 * @typedef {{title: string, equation: string, view: Params, settings?: Params}} Formula
 *   Only a typed one has settings, and its equation is an expression.
 * @typedef {{name: string, power: number}} Step
 *   The name may be opcodes or an expression, which have no power.
 */

export const DEFAULT_FORMULA = 'mandelbrot';
export const MAX_STEPS = 16;
export const MAX_POWER = 16;

/** @type {Params} The settings that decide an orbit, with their defaults. */
export const PLAIN = { formula: DEFAULT_FORMULA, start: '0', converge: 'off', bailout: '256' };
export const OF_THE_FORMULA = Object.keys(PLAIN);

/** Holds any power or hybrid. */
const ROOMY = { re: '-0.3', im: '0', span: '3.2' };

/** @type {Record<string, Params>} Where Julia sets lie, unless it is within 1.25 of 0. */
const JULIA_VIEWS = {
  lambda: { re: '0.5', span: '1.8' },
  magnet: { re: '0.5', span: '10' },
  sine: { span: '7' },
};

/** @type {Map<string, Formula>} Filled in when the daemon has listed them. */
export const named = new Map();

/**
 * @param {string} formula
 * @returns {Step[]}
 */
export function stepsOf(formula = DEFAULT_FORMULA) {
  return formula.split(',').map((step) => {
    const [name, power = '2'] = step.trim().split(':');
    return { name, power: Number(power) };
  });
}

/** @param {string} text No name or opcode has any of these characters. */
export const isExpression = (text) => /[z()*/^+]/i.test(text);

/**
 * Whether it is more than powers and folds from z = 0 to a bailout, which is all that the daemon
 * can unskew or search for minibrots, and all that the panel joins in a hybrid.
 * @param {Params} settings
 */
export function isTyped(settings) {
  const { formula, start, converge, bailout } = { ...PLAIN, ...settings };
  return isExpression(formula) || !!named.get(formula)?.settings ||
    start !== PLAIN.start || converge !== PLAIN.converge || bailout === 'off';
}

/**
 * The settings of a view's formula, less a bailout that a picture's query only repeats.
 * @param {Params} settings
 */
export function formulaIn(settings) {
  const { bailout } = named.get(settings.formula)?.settings ?? PLAIN;
  return only(settings, OF_THE_FORMULA.filter((name) => name !== 'bailout' ||
    settings.bailout !== bailout));
}

/** @param {string} [formula] */
export const hasFolds = (formula) => stepsOf(formula).some(({ name }) =>
  /abs|burning-ship|perpendicular|celtic|buffalo/.test(name));

/** @param {Step[]} steps */
export const formulaOf = (steps) =>
  steps.map(({ name, power }) => (power === 2 ? name : `${name}:${power}`)).join();

/** @param {string} formula */
export function titleOf(formula = DEFAULT_FORMULA) {
  const [{ name, power }, ...others] = stepsOf(formula);
  if (isExpression(formula)) return 'Typed formula';
  if (others.length > 0) return 'Hybrid';
  const title = named.get(name)?.title ?? name;
  return power === 2 ? title : `${title}, power ${power}`;
}

/**
 * The view of a formula's whole set, the right way up for its first step.
 * @param {string} formula
 * @returns {Params}
 */
export function openingOf(formula = DEFAULT_FORMULA) {
  if (formula === DEFAULT_FORMULA) return {};
  const { flip } = named.get(stepsOf(formula)[0].name)?.view ?? {};
  const { re, im, span } = named.get(formula)?.view ?? ROOMY;
  return { re, im, span, formula, ...flip === 'on' && { flip } };
}

/**
 * The same for its Julia sets.
 * @param {string} formula
 * @returns {Params}
 */
export const juliaOpeningOf = (formula = DEFAULT_FORMULA) =>
  ({ re: '0', im: '0', ...JULIA_VIEWS[formula] });
