// Finds the minibrot in the view and goes there.

import * as travel from '../input/travel.js';
import { only, paramsOf, sizeParams } from '../model/params.js';
import * as store from '../model/store.js';
import { element } from '../page/dom.js';
import * as notice from '../page/notice.js';
import * as screen from '../picture/screen.js';
import * as status from '../picture/status.js';
import * as api from '../server/api.js';

const button = element('minibrot', HTMLButtonElement);
const label = button.textContent;

/** @type {AbortController | undefined} */
let search;

/** @param {AbortSignal} signal */
async function find(signal) {
  const { re, im, span, ...settings } = paramsOf(store.view);
  const orientation = only(settings, ['rotate', 'flip']);
  const view = { re, im, span, ...orientation, ...sizeParams(screen.deviceSize()) };
  const found = await (await api.operate('minibrot', view, signal)).json();
  travel.visit({ re: `${found.re}`, im: `${found.im}`, span: `${found.span}`, ...orientation });
  notice.flash(`A minibrot of period ${Number(found.period).toLocaleString('en')}`);
}

export async function toggleSearch() {
  if (button.disabled) return;
  if (search) return search.abort();
  search = new AbortController();
  button.textContent = 'Stop searching';
  await status.whileWorking(find(search.signal)).catch(notice.fail);
  button.textContent = label;
  search = undefined;
}

export function start() {
  store.subscribe((change) => {
    button.disabled = 'julia' in store.view.settings;
    if (change === 'jump') search?.abort();
  });
}
