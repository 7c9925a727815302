// Picks a formula, builds a hybrid of several steps, or takes a typed one.

import * as travel from '../input/travel.js';
import * as formulas from '../model/formulas.js';
import { adjusted } from '../model/params.js';
import * as store from '../model/store.js';
import * as typed from '../model/typed.js';
import { create, element, showRows } from '../page/dom.js';
import * as notice from '../page/notice.js';
import * as api from '../server/api.js';
import { preview } from './previews.js';
import { TypedFields } from './typing.js';

/**
 * @import { Formula, Step } from '../model/formulas.js'
 * @import { Params } from '../model/view.js'
 */

const POWERS = Array.from({ length: formulas.MAX_POWER - 1 }, (_, i) => i + 2);

/** A change to a formula can be watched in a view this wide. A deeper one would turn blank. */
const SHALLOW_LOG2 = -10;

const cards = element('formulas', HTMLElement);
const stepList = element('steps', HTMLElement);
const addButton = element('add-step', HTMLButtonElement);
const fields = new TypedFields(formulas.OF_THE_FORMULA, { ...typed, apply: applyTyped });

const presentSteps = () => formulas.stepsOf(store.view.settings.formula);

/** @param {Step[]} steps No place means anything in another formula, so this leaves it. */
const build = (steps) => travel.showWhole({ formula: formulas.formulaOf(steps) });

/**
 * An expression that is a power between folds becomes its name, and so keeps all of the controls.
 * @param {Params} changes
 * @param {Params} resolved
 */
function applyTyped(changes, { formula }) {
  const { view } = store;
  const name = formulas.isExpression(formula) ? changes.formula : formula;
  const chosen = { ...changes, formula: name === formulas.DEFAULT_FORMULA ? '' : name };
  const settings = adjusted(view.settings, { ...chosen, precision: '' });
  const isSameSet = ['formula', 'start'].every((one) => settings[one] === view.settings[one]);
  const staysHere = isSameSet || view.span.log2 > SHALLOW_LOG2;
  if (staysHere) store.set({ ...view, settings, seen: {} }, 'jump');
  else travel.showWhole(settings);
}

/** @param {number} index */
function createRow(index) {
  const label = `step ${index + 1}`;
  const name = create('select', { ariaLabel: `Formula of ${label}` });
  const power = create('select', { ariaLabel: `Power of ${label}`, title: 'Power' },
    ...POWERS.map((value) => create('option', { value: String(value) }, `^${value}`)));
  const remove = create('button', { className: 'link delete', ariaLabel: `Remove ${label}` }, '×');
  remove.addEventListener('click', () => build(presentSteps().toSpliced(index, 1)));
  const onchange = () =>
    build(presentSteps().with(index, { name: name.value, power: Number(power.value) }));
  return create('li', { onchange }, name, power, remove);
}

/**
 * @param {HTMLElement} row
 * @param {Step} step
 */
function fillRow(row, step) {
  const [name, power] = row.querySelectorAll('select');
  const names = [...formulas.named.keys()].filter((formula) => !formulas.isTyped({ formula }));
  const isNamed = names.includes(step.name);
  name.replaceChildren(...[...names, ...isNamed ? [] : [step.name]]
    .map((value) => create('option', { value }, formulas.titleOf(value))));
  name.value = step.name;
  power.value = String(step.power);
  power.hidden = !isNamed;
}

function refresh() {
  const { formula = formulas.DEFAULT_FORMULA } = store.view.settings;
  const steps = presentSteps();
  element('formula-name', HTMLElement).textContent = formulas.titleOf(formula);
  for (const card of cards.querySelectorAll('button')) {
    card.ariaPressed = String(card.value === formula);
  }
  showRows(stepList, steps.map((_, index) => String(index)), createRow)
    .forEach((row, index) => fillRow(row, steps[index]));
  addButton.disabled = steps.length >= formulas.MAX_STEPS;
  stepList.hidden = addButton.hidden = formulas.isTyped(store.view.settings);
}

/**
 * @param {string} name
 * @param {Formula} formula
 */
function addCard(name, { title, equation, view }) {
  const canvas = create('canvas', { width: 176, height: 132 });
  const onclick = () => travel.showWhole({ formula: name });
  cards.append(create('button', { value: name, title: equation, onclick },
    canvas, create('small', {}, title)));
  preview(canvas, { ...view, formula: name, iterations: '200' });
}

async function load() {
  const listed = (await api.json('formulas')).formulas;
  for (const { name, start: first, converge, bailout, ...row } of listed) {
    const formula = { ...row, settings: first && { start: first, converge, bailout } };
    formulas.named.set(name, formula);
    addCard(name, formula);
  }
  travel.followNames();
}

/** Two equal steps would change nothing, so the new one differs from the last. */
function addStep() {
  const steps = presentSteps();
  const isPlain = steps.at(-1)?.name === formulas.DEFAULT_FORMULA;
  build([...steps, { name: isPlain ? 'burning-ship' : formulas.DEFAULT_FORMULA, power: 2 }]);
}

export function start() {
  store.subscribe((change) => change !== 'move' && change !== 'glide' && refresh());
  addButton.addEventListener('click', addStep);
  fields.start();
  api.persist(load).catch(notice.fail);
}
