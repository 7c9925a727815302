// The section that says where the view is.

import { linkTo } from '../model/links.js';
import { depthOf } from '../model/names.js';
import { paramsOf, viewFromParams } from '../model/params.js';
import * as store from '../model/store.js';
import { rotationOf } from '../model/view.js';
import { copy } from '../page/clipboard.js';
import { element, fill } from '../page/dom.js';
import * as notice from '../page/notice.js';
import * as devices from '../picture/devices.js';
import * as precision from '../picture/precision.js';
import * as tuning from '../picture/tuning.js';

const coordinates = ['re', 'im', 'span'].map((id) => element(id, HTMLInputElement));
const iterations = element('iterations', HTMLInputElement);
const rotate = element('rotate', HTMLInputElement);
const fast = element('fast', HTMLInputElement);

function refresh() {
  const { view } = store;
  const params = paramsOf(view);
  for (const field of coordinates) fill(field, params[field.id]);
  fill(iterations, params.iterations ?? '');
  rotate.valueAsNumber = rotationOf(view) - 360 * Math.round(rotationOf(view) / 360.001);
  element('rotate-value', HTMLElement).textContent = `${Math.round(rotate.valueAsNumber)}°`;
  fast.checked = precision.ofFinished(view).precision === 'fast';
  element('depth', HTMLElement).textContent = depthOf(view.span);
}

/** @param {HTMLInputElement} field */
function applyCoordinate(field) {
  try {
    store.set(viewFromParams({ ...paramsOf(store.view), [field.id]: field.value }), 'jump');
  } catch (error) {
    notice.fail(error);
  }
}

function applyIterations() {
  const limit = iterations.value.trim().replace(/^auto\s*:\s*/i, 'auto:').replace(/^auto$/i, '')
    .replace(/[\s,](?=\d{3}\b)/g, '');
  store.adjust({ iterations: limit });
}

export function start() {
  store.subscribe(refresh);
  for (const field of coordinates) field.addEventListener('change', () => applyCoordinate(field));
  iterations.addEventListener('change', applyIterations);
  rotate.addEventListener('input', () => {
    store.adjust({ rotate: rotate.valueAsNumber ? rotate.value : '' });
  });
  devices.known.then(refresh);
  fast.addEventListener('change', () => {
    precision.choice.save(fast.checked);
    store.adjust({ precision: '' });
  });
  element('copy-link', HTMLElement).addEventListener('click', () => {
    copy(linkTo(tuning.snapshot()));
  });
  element('copy-point', HTMLElement).addEventListener('click', () => {
    copy(`${store.view.re}, ${store.view.im}`);
  });
}
