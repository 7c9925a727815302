// The daemon's named formulas, and `formula` as a list of steps.

/**
 * @import { Params } from './view.js'
 * @typedef {{name: string, title: string, equation: string, view: Params, start?: string}} Formula
 * @typedef {{name: string, power: number}} Step The name may be opcodes, which have no power.
 */

export const DEFAULT_FORMULA = 'mandelbrot';
export const MAX_STEPS = 16;
export const MAX_POWER = 16;

/** Holds any power or hybrid. */
const ROOMY = { re: '-0.3', im: '0', span: '3.2' };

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

/** @param {string} [formula] */
export const hasFolds = (formula) => stepsOf(formula).some(({ name }) =>
  (named.has(name) ? !['mandelbrot', 'tricorn'].includes(name) : name.includes('abs')));

/** @param {Step[]} steps */
export const formulaOf = (steps) =>
  steps.map(({ name, power }) => (power === 2 ? name : `${name}:${power}`)).join();

/** @param {string} formula */
export function titleOf(formula = DEFAULT_FORMULA) {
  const [{ name, power }, ...others] = stepsOf(formula);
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
