// Finished looks to click, and the controls that they are made with.

import { changesTo, clashOf, coloringOf, defaults, LOOK, LOOKS, TYPED } from '../model/looks.js';
import { isOn, only } from '../model/params.js';
import * as store from '../model/store.js';
import { create, element } from '../page/dom.js';
import { preview } from './previews.js';
import { TypedFields } from './typing.js';

/** @import { Params } from '../model/view.js' */

/** Shows off any look, and is quick. */
const SAMPLE = { re: '-0.16', im: '1.035', span: '0.05', iterations: '300' };
const CONVERGING_SAMPLE = { formula: 'newton', re: '0', im: '0', span: '3', iterations: '50' };

/** Jitter is a matter of quality, so it stays when a look is clicked. */
const OF_A_LOOK = LOOK.filter((name) => name !== 'jitter');

const coloring = element('coloring', HTMLSelectElement);
const curve = element('curve', HTMLSelectElement);
const shadings = element('shading', HTMLElement).querySelectorAll('input');
const light = element('light', HTMLInputElement);
const strength = element('strength', HTMLInputElement);
const interior = element('interior', HTMLInputElement);
const jitter = element('jitter', HTMLInputElement);

const expressions = new TypedFields(TYPED, {
  textsOf: (settings) => only(settings, TYPED),
  changesOf: changesFor,
  apply: (changes) => store.adjust(changes),
});

/**
 * A trap is typed for the value to read, or else to colour by.
 * @param {Params} texts
 */
function changesFor(texts) {
  const { settings } = store.view;
  const [value, trap] = [texts.value, texts.trap].map((text) => text.replace(/^\s*off$/i, ''));
  const chosen = !value && (trap ? 'trap' : settings.coloring);
  return changesTo(settings, { value, trap, ...chosen && { coloring: chosen } });
}

/**
 * A file may bring a choice that the list does not offer, which is then its last, hidden option.
 * @param {HTMLSelectElement} list
 * @param {string} value
 */
function select(list, value = list.options[0].value) {
  list.value = value;
  if (list.selectedIndex >= 0) return;
  list.selectedIndex = list.length - 1;
  list.options[list.selectedIndex].text = value;
}

function refresh() {
  const { settings } = store.view;
  const { shading = 'off' } = settings;
  select(coloring, coloringOf(settings));
  for (const option of coloring.options) {
    option.disabled = !!clashOf({ coloring: option.value }, settings);
  }
  select(curve, settings.curve);
  curve.disabled = ['histogram', 'root', 'value'].includes(coloringOf(settings));
  for (const radio of shadings) radio.checked = radio.value === shading.split(',').sort().join();

  light.valueAsNumber = (Number(settings.light ?? light.defaultValue) % 360 + 360) % 360;
  light.disabled = !/relief|slopes/.test(shading);
  element('light-value', HTMLElement).textContent = `${light.value}°`;
  strength.value = settings.strength ?? strength.defaultValue;
  strength.disabled = shading === 'off';
  element('strength-value', HTMLElement).textContent = strength.valueAsNumber.toFixed(2);
  interior.value = `#${settings.interior?.replace('#', '') ?? '000000'}`;
  jitter.checked = isOn(settings.jitter);
}

/** @param {{name: string, params: Params}} look */
function addLook({ name, params }) {
  const canvas = create('canvas', { width: 96, height: 96 });
  const onclick = () => store.adjust({ ...defaults(OF_A_LOOK), ...params }, 'recolour');
  const button = create('button', { onclick }, canvas, create('small', {}, name));
  element('looks', HTMLElement).append(button);
  preview(canvas, { ...params.coloring === 'root' ? CONVERGING_SAMPLE : SAMPLE, ...params });
  store.subscribe(() => {
    const { settings } = store.view;
    const isShown = OF_A_LOOK.every((one) => one === 'offset' || settings[one] === params[one]);
    button.ariaPressed = String(isShown);
    button.title = clashOf(params, settings);
    button.disabled = !!button.title;
  });
}

/** A colouring that needs an expression starts from its field's example. */
function changeColoring() {
  const name = coloring.value;
  const example = TYPED.includes(name) && { [name]: element(name, HTMLInputElement).placeholder };
  const chosen = { ...name !== 'value' && { coloring: name }, ...example };
  store.adjust(changesTo(store.view.settings, chosen));
}

export function start() {
  LOOKS.forEach(addLook);
  store.subscribe(refresh);
  expressions.start();
  jitter.addEventListener('change', () => store.adjust({ jitter: jitter.checked ? 'on' : '' }));
  coloring.addEventListener('change', changeColoring);
  curve.addEventListener('change', () => {
    store.adjust({ ...defaults(['cycle', 'density']), curve: curve.value });
  });
  for (const radio of shadings) {
    radio.addEventListener('change', () => store.adjust({ shading: radio.value }));
  }
  for (const control of [light, strength, interior]) {
    control.addEventListener('input', () => {
      store.adjust({ [control.id]: control.value.replace('#', '') });
    });
  }
}
