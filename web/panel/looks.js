// Finished looks to click, and the controls that they are made with.

import { defaults, followsCounts, LOOK, LOOKS } from '../model/looks.js';
import * as store from '../model/store.js';
import { create, element } from '../page/dom.js';
import { preview } from './previews.js';

/** @import { Params } from '../model/view.js' */

/** Shows off any look, and is quick. */
const SAMPLE = { re: '-0.16', im: '1.035', span: '0.05', iterations: '300' };

const coloring = element('coloring', HTMLSelectElement);
const curve = element('curve', HTMLSelectElement);
const shadings = element('shading', HTMLElement).querySelectorAll('input');
const light = element('light', HTMLInputElement);
const strength = element('strength', HTMLInputElement);
const interior = element('interior', HTMLInputElement);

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
  select(coloring, settings.coloring);
  select(curve, settings.curve);
  curve.disabled = settings.coloring === 'histogram';
  for (const radio of shadings) radio.checked = radio.value === shading.split(',').sort().join();

  light.valueAsNumber = (Number(settings.light ?? light.defaultValue) % 360 + 360) % 360;
  light.disabled = !/relief|slopes/.test(shading);
  element('light-value', HTMLElement).textContent = `${light.value}°`;
  strength.value = settings.strength ?? strength.defaultValue;
  strength.disabled = shading === 'off';
  element('strength-value', HTMLElement).textContent = strength.valueAsNumber.toFixed(2);
  interior.value = `#${settings.interior?.replace('#', '') ?? '000000'}`;
}

/** @param {{name: string, params: Params}} look */
function addLook({ name, params }) {
  const canvas = create('canvas', { width: 96, height: 96 });
  const onclick = () => store.adjust({ ...defaults(LOOK), ...params }, 'recolour');
  const button = create('button', { onclick }, canvas, create('small', {}, name));
  element('looks', HTMLElement).append(button);
  preview(canvas, { ...SAMPLE, ...params });
  store.subscribe(() => {
    const { settings } = store.view;
    const isShown = LOOK.every((one) => one === 'offset' || settings[one] === params[one]);
    button.ariaPressed = String(isShown);
  });
}

/** The numbers of one way of colouring mean nothing in another. */
function changeColoring() {
  const chosen = { coloring: coloring.value };
  const isAlike = followsCounts(chosen) && followsCounts(store.view.settings);
  const outdated = isAlike ? [] : ['cycle', 'offset', 'density', 'shift', 'curve', 'quantiles'];
  store.adjust({ ...defaults(outdated), ...chosen });
}

export function start() {
  LOOKS.forEach(addLook);
  store.subscribe(refresh);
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
