// Places that come from outside: location files, and pasted links or coordinates.

import { fromQuery } from '../model/params.js';
import * as store from '../model/store.js';
import { element } from '../page/dom.js';
import * as notice from '../page/notice.js';
import * as api from '../server/api.js';
import * as travel from './travel.js';

const LINK = /^(?:[^\s#?]*[#?])?(\w+=\S+)$/;
const NUMBER = String.raw`(?:[\d.]+(?:e[+-]?\d+)?)`;

/** As in `-0.75, 0.1` or `-0.75 + 0.1i`. */
const PAIR = new RegExp(
  String.raw`^\(?([+-]?${NUMBER})(?:\s*[,;]\s*|\s+|(?=[+-]))([+-]?)\s*(${NUMBER})i?\)?$`, 'i');

/** @param {Blob} file */
async function openFile(file) {
  const body = new FormData();
  body.append('location', file);
  const params = await api.json('location', { method: 'POST', body });
  delete params.precision; // A PNG records what sufficed for it, which a zoom would soon outgrow.
  travel.open(Object.fromEntries(Object.entries(params).map(([key, value]) => [key, `${value}`])));
}

/** @param {string} text A link, a query, a pair of coordinates or a location file's contents. */
async function openText(text) {
  const query = LINK.exec(text);
  const pair = PAIR.exec(text.replaceAll('−', '-'));
  if (query) {
    travel.open(fromQuery(query[1]));
  } else if (pair) {
    travel.visit({ re: pair[1], im: pair[2] + pair[3], span: String(store.view.span) });
  } else if (text.includes('\n')) {
    await openFile(new Blob([text]));
  } else {
    throw new Error('Paste a link, coordinates such as -0.75, 0.1, or a location file.');
  }
}

/** @param {DataTransfer | null} transfer */
function receive(transfer) {
  const file = transfer?.files[0];
  const text = transfer?.getData('text/plain').trim();
  if (file) openFile(file).catch(notice.fail);
  else if (text) openText(text).catch(notice.fail);
}

/**
 * Fields take what is pasted into them, but a coordinate's takes only a lone number.
 * @param {ClipboardEvent} event
 */
function paste(event) {
  const target = /** @type {Element} */ (event.target);
  const text = event.clipboardData?.getData('text/plain').trim() ?? '';
  const isPlace = target.matches('#re, #im') && (LINK.test(text) || PAIR.test(text));
  if (target.matches('input, textarea') && !isPlace) return;
  event.preventDefault();
  receive(event.clipboardData);
}

function acceptDrops() {
  const { classList } = document.body;
  addEventListener('dragover', (event) => {
    event.preventDefault();
    classList.add('dropping');
  });
  addEventListener('dragleave', () => classList.remove('dropping'));
  addEventListener('drop', (event) => {
    event.preventDefault();
    classList.remove('dropping');
    receive(event.dataTransfer);
  });
}

export function start() {
  acceptDrops();
  addEventListener('paste', paste);

  const chooser = element('file', HTMLInputElement);
  element('open-file', HTMLElement).addEventListener('click', () => chooser.click());
  chooser.addEventListener('change', () => {
    if (chooser.files?.[0]) openFile(chooser.files[0]).catch(notice.fail);
    chooser.value = '';
  });
}
