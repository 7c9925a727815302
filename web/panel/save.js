// Saves the place as a file for this or another program.

import { fileNameOf } from '../model/names.js';
import { paramsOf, sizeParams } from '../model/params.js';
import * as store from '../model/store.js';
import { element } from '../page/dom.js';
import { download } from '../page/download.js';
import * as notice from '../page/notice.js';
import { deviceSize } from '../picture/screen.js';
import * as status from '../picture/status.js';
import * as tuning from '../picture/tuning.js';
import * as api from '../server/api.js';

/**
 * What a format cannot hold, but the user did not choose. A warning of that would come every time,
 * and hide a real loss.
 * @param {string} format
 * @param {import('../model/view.js').View} view
 */
function unchosen(format, { settings }) {
  if (format === 'kfr') return ['width', 'height'];
  return format === 'f3' && !settings.cycle ? ['cycle', 'offset', 'quantiles'] : [];
}

/**
 * @param {string} format
 * @param {string} extension
 */
async function save(format, extension) {
  const { view } = store;
  const params = { ...paramsOf(view), ...tuning.params(view), ...sizeParams(deviceSize()), format };
  const reply = await status.whileWorking(api.operate('location', params));

  // Firefox would add .txt to the name of a text.
  download(new Blob([reply.body], { type: 'application/octet-stream' }),
    fileNameOf(view) + extension);
  const ignored = reply.headers.get('Mandeld-Ignored')?.split(', ')
    .filter((name) => !unchosen(format, view).includes(name)).join(', ');
  if (ignored) notice.inform(`Saved without these, which a ${extension} cannot hold: ${ignored}`);
}

export function start() {
  for (const button of element('save-place', HTMLElement).querySelectorAll('button')) {
    button.addEventListener('click', () => save(button.value, button.innerText).catch(notice.fail));
  }
}
