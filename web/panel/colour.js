// How the palette is laid over the counts.

import * as store from '../model/store.js';
import { element, fill } from '../page/dom.js';
import * as tuning from '../picture/tuning.js';

/** The slider reaches this many powers of ten either side of its middle. */
const CYCLE_REACH = 2;

const cycle = element('cycle', HTMLInputElement);
const cycleField = element('cycle-value', HTMLInputElement);
const autoCycle = element('auto-cycle', HTMLInputElement);
const offset = element('offset', HTMLInputElement);

/** The cycle at the middle of the slider, and the latest that the slider itself chose. */
let middleCycle = 1;
let slidCycle = '';

const shownCycle = () => tuning.params(store.view).cycle;

function refresh() {
  const { settings } = store.view;
  for (const control of [cycle, cycleField, autoCycle]) control.disabled = 'value' in settings;
  autoCycle.checked = !settings.cycle;
  if (settings.cycle !== slidCycle) centreCycle();
  cycle.ariaValueText = shownCycle();
  fill(cycleField, String(Number(Number(shownCycle()).toPrecision(4)) || ''));

  const turns = Number(settings.offset) || 0;
  offset.valueAsNumber = turns - Math.floor(turns);
  element('offset-value', HTMLElement).textContent = offset.valueAsNumber.toFixed(2);
}

function centreCycle() {
  middleCycle = Number(shownCycle()) || 1;
  cycle.valueAsNumber = 0;
}

function slideCycle() {
  const value = middleCycle * 10 ** (cycle.valueAsNumber * CYCLE_REACH);
  slidCycle = String(Number(value.toPrecision(4)));
  store.adjust({ cycle: slidCycle });
}

export function start() {
  store.subscribe(refresh);
  cycle.addEventListener('input', slideCycle);
  cycle.addEventListener('change', () => Math.abs(cycle.valueAsNumber) === 1 && centreCycle());
  cycleField.addEventListener('change', () => {
    store.adjust({ cycle: cycleField.value.trim().replace(/^auto$/i, '') });
  });
  autoCycle.addEventListener('change', () => {
    store.adjust({ cycle: autoCycle.checked ? '' : String(middleCycle) });
  });
  offset.addEventListener('input', () => store.adjust({ offset: offset.value }));
}
