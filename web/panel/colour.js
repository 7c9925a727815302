// How the palette is laid over the counts.

import * as store from '../model/store.js';
import { element } from '../page/dom.js';
import * as tuning from '../picture/tuning.js';

/** The slider reaches this many powers of ten either side of the cycle that it was set for. */
const CYCLE_REACH = 2;

const cycle = element('cycle', HTMLInputElement);
const autoCycle = element('auto-cycle', HTMLInputElement);
const offset = element('offset', HTMLInputElement);
const shadings = element('shading', HTMLElement).querySelectorAll('input');

/** The cycle at the middle of the slider. */
let middleCycle = 1;

function refresh() {
  const { settings } = store.view;
  autoCycle.checked = !settings.cycle;
  const position = Math.log10(Number(settings.cycle) / middleCycle);
  const isInReach = Math.abs(position) <= CYCLE_REACH * 1.01;
  if (!isInReach) middleCycle = Number(settings.cycle) || 1;
  cycle.valueAsNumber = isInReach ? position / CYCLE_REACH : 0;
  cycle.ariaValueText = cycle.title = settings.cycle ?? 'auto';

  const turns = Number(settings.offset) || 0;
  offset.valueAsNumber = turns - Math.floor(turns);
  element('offset-value', HTMLElement).textContent = offset.valueAsNumber.toFixed(2);
  for (const radio of shadings) radio.checked = radio.value === (settings.shading ?? 'off');
}

/** @param {number} position From -1 to 1. */
function pinCycle(position) {
  if (!store.view.settings.cycle) middleCycle = Number(tuning.params(store.view).cycle) || 1;
  const value = middleCycle * 10 ** (position * CYCLE_REACH);
  store.adjust({ cycle: String(Number(value.toPrecision(4))) });
}

export function start() {
  store.subscribe(refresh);
  cycle.addEventListener('input', () => pinCycle(cycle.valueAsNumber));
  autoCycle.addEventListener('change', () => {
    if (autoCycle.checked) store.adjust({ cycle: '' });
    else pinCycle(0);
  });
  offset.addEventListener('input', () => store.adjust({ offset: offset.value }));
  for (const radio of shadings) {
    radio.addEventListener('change', () => store.adjust({ shading: radio.value }));
  }
}
