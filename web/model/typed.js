// A formula as the texts of its fields, and back.

import { DEFAULT_FORMULA, MAX_POWER, named, OF_THE_FORMULA, PLAIN, stepsOf } from './formulas.js';
import { only } from './params.js';

/** @import { Params } from './view.js' */

/** @type {Record<string, string>} The powers between folds, as expressions to start from. */
const SPELLINGS = {
  'mandelbrot': 'z^P + c',
  'burning-ship': 'abs(z)^P + c',
  'tricorn': 'conj(z)^P + c',
  'perpendicular': '(abs(real(z)) - i*imag(z))^P + c',
  'celtic': 'abs(real(z^P)) + i*imag(z^P) + c',
  'buffalo': 'abs(z^P) + c',
};

/** @param {string} text */
const bare = (text) => text.replace(/\s/g, '').toLowerCase();

/**
 * A hybrid and opcodes stay as they are.
 * @param {string} formula
 */
function expressionOf(formula) {
  const [{ name, power }, ...others] = stepsOf(formula);
  const isSpelt = others.length === 0 && Object.hasOwn(SPELLINGS, name);
  return isSpelt ? SPELLINGS[name].replaceAll('P', String(power)) : formula;
}

/**
 * A name is spelt out, with the settings that it brings.
 * @param {Params} settings
 * @returns {Params}
 */
export function textsOf(settings) {
  const { formula = DEFAULT_FORMULA } = settings;
  const row = named.get(formula);
  const given = { ...row?.settings, ...only(settings, OF_THE_FORMULA) };
  const telling = Object.entries(given).filter(([name, text]) => text !== PLAIN[name]);
  const expression = row?.settings ? row.equation : expressionOf(formula);
  return { ...Object.fromEntries(telling), formula: expression };
}

/**
 * The name that a text spells out, or else the text.
 * @param {string} text
 */
function nameFor(text) {
  const power = Number(/\^(\d+)/.exec(bare(text))?.[1] ?? 2);
  if (power < 2 || power > MAX_POWER) return text;
  const names = [...named].map(([name, { settings }]) =>
    (settings || power === 2 ? name : `${name}:${power}`));
  return names.find((formula) => bare(textsOf({ formula }).formula) === bare(text)) ?? text;
}

/**
 * The least that says the same as these texts. What can go unsaid is empty. A name brings its own
 * settings, in place of the last formula's.
 * @param {Params} texts
 * @returns {Params}
 */
export function changesOf(texts) {
  const isName = named.has(bare(texts.formula).replace(/:\d+$/, ''));
  const spelt = isName ? textsOf({ formula: bare(texts.formula) }) : texts;
  const formula = nameFor(spelt.formula);
  const implied = { ...PLAIN, ...named.get(formula)?.settings };
  return Object.fromEntries(OF_THE_FORMULA.map((name) => {
    const text = (name === 'formula' ? formula : spelt[name]) || PLAIN[name];
    if (bare(text) === implied[name]) return [name, ''];
    return [name, bare(text) === 'off' ? 'off' : text];
  }));
}
