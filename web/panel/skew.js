// Undoes the skew that formulas with folds have at depth.

import { isTyped } from '../model/formulas.js';
import { paramsOf, sizeParams } from '../model/params.js';
import * as store from '../model/store.js';
import { isSamePlace, stretchOf } from '../model/view.js';
import { element } from '../page/dom.js';
import * as notice from '../page/notice.js';
import * as anchor from '../picture/anchor.js';
import { deviceSize } from '../picture/screen.js';
import * as status from '../picture/status.js';
import * as api from '../server/api.js';

const unskewButton = element('unskew', HTMLButtonElement);
const removeButton = element('unstretch', HTMLButtonElement);

let measuring = new AbortController();

/**
 * The view names the stretch that the daemon chooses, since the pointer needs its numbers.
 * @param {store.Change} change
 */
async function unskew(change) {
  measuring.abort();
  const { signal } = measuring = new AbortController();
  const { view } = store;
  const { params: { stretch } } = await status.whileWorking(api.resolve({
    ...paramsOf(view), ...anchor.params(), ...sizeParams(deviceSize()), stretch: 'auto',
  }, signal));
  if (change === 'repair' || isSamePlace(view, store.view)) store.adjust({ stretch }, change);
}

/** @type {store.Listener} */
function follow(change) {
  const { factor } = stretchOf(store.view);
  unskewButton.hidden = isTyped(store.view.settings);
  removeButton.hidden = factor === 1;
  removeButton.textContent = `Remove ${Number(factor.toPrecision(3))}× stretch`;
  if (change !== 'jump') return;
  measuring.abort();
  if (store.view.settings.stretch !== 'auto') return;
  api.persist(() => unskew('repair')).catch(notice.fail);
}

export function start() {
  store.subscribe(follow);
  unskewButton.addEventListener('click', () => unskew('move').catch(notice.fail));
  removeButton.addEventListener('click', () => store.adjust({ stretch: '' }));
}
