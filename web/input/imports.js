// What comes from outside: location and palette files, and pasted links or coordinates.

import { isAmbiguous, parseLink, parsePoint } from '../model/links.js';
import { paramsOf, without } from '../model/params.js';
import * as store from '../model/store.js';
import { element } from '../page/dom.js';
import * as notice from '../page/notice.js';
import * as api from '../server/api.js';
import { takesText } from './focus.js';
import * as travel from './travel.js';

const PALETTE_FILE = /\.(map|kfp|gpl|ugr|upr)$/i;

/**
 * @param {Blob} file
 * @param {'location' | 'palette-file'} kind A palette brings its colours to the present place.
 */
async function openFile(file, kind) {
  // Or else the upload fails just as if the daemon were away.
  await file.slice(0, 1).arrayBuffer().catch(() => {
    throw new Error('That file cannot be read.');
  });
  const { params, ignored } = await api.translate(kind, file);

  // A picture records the precision that sufficed for it, which a zoom would soon outgrow.
  if (kind === 'location') travel.open(without(params, ['precision']));
  else store.adoptPalette(params);
  if (ignored) notice.inform(`Opened without these, which mandeld cannot show: ${ignored}`);
}

/**
 * rust-fractal writes both places and palettes as TOML.
 * @param {File} file
 */
async function openEither(file) {
  const toml = /\.toml$/i.test(file.name) ? await file.text().catch(() => '') : '';
  const isPalette = PALETTE_FILE.test(file.name) ||
    (/^\s*palette\s*=/m.test(toml) && !/^\s*real\s*=/m.test(toml));
  await openFile(file, isPalette ? 'palette-file' : 'location');
}

/** @param {string} text A link, a query, a pair of coordinates or a location file's contents. */
async function openText(text) {
  const point = parsePoint(text);
  const link = parseLink(text);
  if (point) {
    travel.open({ ...paramsOf(store.view), ...point });
  } else if (link) {
    travel.open(link);
  } else if (text.includes('\n')) {
    await openFile(new Blob([text]), 'location');
  } else if (isAmbiguous(text)) {
    throw new Error('That may be one number with a decimal comma. Write a point as -0.75, 0.1.');
  } else {
    throw new Error("That is no place. Paste a viewer's link, a point such as -0.75, 0.1, " +
      'or a location file.');
  }
}

/** @param {DataTransfer | null} transfer */
async function receive(transfer) {
  if (!transfer) return;
  if ([...transfer.items].some((item) => item.webkitGetAsEntry()?.isDirectory)) {
    throw new Error('That is a folder. Drop one of the files in it.');
  }
  const text = transfer.getData('text/plain').trim();
  const [file] = transfer.files;
  if (file) await openEither(file);
  else if (text) await openText(text);
}

/**
 * Text fields take what is pasted into them, but a coordinate's takes only a lone number.
 * @param {ClipboardEvent} event
 */
function paste(event) {
  const target = /** @type {Element} */ (event.target);
  const text = event.clipboardData?.getData('text/plain').trim() ?? '';
  const isPlace = target.matches('#re, #im') && (parsePoint(text) ?? parseLink(text));
  if (takesText(target) && !isPlace) return;
  event.preventDefault();
  receive(event.clipboardData).catch(notice.fail);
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
    receive(event.dataTransfer).catch(notice.fail);
  });
}

/**
 * @param {string} name Of a button `open-NAME` and its hidden field `NAME`.
 * @param {(file: File) => Promise<void>} open
 */
function offerChooser(name, open) {
  const chooser = element(name, HTMLInputElement);
  element(`open-${name}`, HTMLElement).addEventListener('click', () => chooser.click());
  chooser.addEventListener('change', () => {
    if (chooser.files?.[0]) open(chooser.files[0]).catch(notice.fail);
    chooser.value = '';
  });
}

export function start() {
  acceptDrops();
  addEventListener('paste', paste);
  offerChooser('file', openEither);
  offerChooser('palette-file', (file) => openFile(file, 'palette-file'));
}
