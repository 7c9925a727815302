// Finds a minibrot deeper in the view and goes there.

import * as travel from '../input/travel.js';
import { Decimal } from '../model/decimal.js';
import { only, paramsOf, sizeParams, without } from '../model/params.js';
import * as store from '../model/store.js';
import { isSamePlace, ORIENTATION } from '../model/view.js';
import { element } from '../page/dom.js';
import * as notice from '../page/notice.js';
import * as screen from '../picture/screen.js';
import * as status from '../picture/status.js';
import * as api from '../server/api.js';
import * as panel from './panel.js';

const button = element('minibrot', HTMLButtonElement);
const label = button.textContent;

/** @type {AbortController | undefined} */
let search;
let searchedView = store.view;

/** @param {AbortSignal} signal */
async function find(signal) {
  const size = screen.deviceSize();
  const place = only(paramsOf(store.view), ['re', 'im', 'span', 'formula', ...ORIENTATION]);
  const asked = { ...place, ...sizeParams(size), deeper: 'on' };
  const { period, ...found } = await api.ask('minibrot', asked, signal);

  // The span is for the shorter side.
  const span = Decimal.from(found.span).times(Math.max(1, size.height / size.width)).withFigures(4);
  const centre = only(found, ['re', 'im', 'stretch']);
  travel.visit({ ...without(place, ['stretch']), ...centre, span: String(span) });
  panel.uncoverMiddle();
  notice.flash(`A minibrot of period ${Number(period).toLocaleString('en')}`);
}

export async function toggleSearch() {
  if (button.disabled) return;
  if (search) return search.abort();
  search = new AbortController();
  searchedView = store.view;
  button.textContent = 'Stop searching';
  await status.whileWorking(find(search.signal)).catch(notice.fail);
  button.textContent = label;
  search = undefined;
}

export function start() {
  store.subscribe(() => {
    button.disabled = 'julia' in store.view.settings;
    if (!isSamePlace(searchedView, store.view)) search?.abort();
  });
}
