// Picks a formula, or builds a hybrid of several steps.

import * as travel from '../input/travel.js';
import * as formulas from '../model/formulas.js';
import * as store from '../model/store.js';
import { create, element, showRows } from '../page/dom.js';
import * as notice from '../page/notice.js';
import * as api from '../server/api.js';
import { preview } from './previews.js';

/** @import { Formula, Step } from '../model/formulas.js' */

const POWERS = Array.from({ length: formulas.MAX_POWER - 1 }, (_, i) => i + 2);

const cards = element('formulas', HTMLElement);
const addButton = element('add-step', HTMLButtonElement);

const presentSteps = () => formulas.stepsOf(store.view.settings.formula);

/** @param {Step[]} steps No place means anything in another formula, so this leaves it. */
const build = (steps) => travel.showWhole(formulas.formulaOf(steps));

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
  const isNamed = formulas.named.has(step.name);
  name.replaceChildren(...[...formulas.named.keys(), ...isNamed ? [] : [step.name]]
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
  showRows(element('steps', HTMLElement), steps.map((_, index) => String(index)), createRow)
    .forEach((row, index) => fillRow(row, steps[index]));
  addButton.disabled = steps.length >= formulas.MAX_STEPS;
}

/** @param {Formula} formula */
function addCard({ name, title, equation, view }) {
  const canvas = create('canvas', { width: 176, height: 132 });
  const onclick = () => travel.showWhole(name);
  cards.append(create('button', { value: name, title: equation, onclick },
    canvas, create('small', {}, title)));
  preview(canvas, { ...view, formula: name, iterations: '200' });
}

async function load() {
  for (const formula of (await api.json('formulas')).formulas) {
    if (formula.start) continue; // the cards offer powers and hybrids, which a typed one has not
    formulas.named.set(formula.name, formula);
    addCard(formula);
  }
  refresh();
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
  api.persist(load).catch(notice.fail);
}
