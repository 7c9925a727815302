// Views that this browser remembers.

import * as travel from '../input/travel.js';
import { nameOf } from '../model/names.js';
import * as store from '../model/store.js';
import { create, element, showRows } from '../page/dom.js';
import * as notice from '../page/notice.js';
import { stored } from '../page/storage.js';
import { createDeleteButton } from '../page/undo.js';
import * as tuning from '../picture/tuning.js';

/** @typedef {{name: string, params: import('../model/view.js').Params}} Bookmark */

const bookmarks = stored('bookmarks', /** @type {Bookmark[]} */ ([]));
const nameField = element('bookmark-name', HTMLInputElement);

/** @type {((all: Bookmark[]) => void)[]} */
const listeners = [];

/** @param {(all: Bookmark[]) => void} listener */
export function subscribe(listener) {
  listeners.push(listener);
}

/** @param {Bookmark[]} all */
function save(all) {
  bookmarks.save(all);
  refresh();
}

export function add() {
  const name = nameField.value.trim() || nameOf(store.view);
  try {
    save([{ name, params: tuning.snapshot() }, ...bookmarks.load()]);
    nameField.value = '';
    notice.flash('Bookmarked');
  } catch (error) {
    notice.fail(error);
  }
}

/**
 * Finds it by its contents, since another tab may have changed the list.
 * @param {Bookmark} bookmark
 * @param {HTMLElement} row
 */
function remove(bookmark, row) {
  const all = bookmarks.load();
  const index = all.findIndex((other) => JSON.stringify(other) === JSON.stringify(bookmark));
  row.remove();
  save(all.filter((_, i) => i !== index));
}

/** @param {Bookmark} bookmark */
function createRow(bookmark) {
  const { name, params } = bookmark;
  const row = create('li', {},
    create('button', { className: 'link', onclick: () => travel.open(params) }, name));
  row.append(createDeleteButton(`Remove ${name}`, () => remove(bookmark, row)));
  return row;
}

function refresh() {
  const all = bookmarks.load();
  showRows(element('bookmarks', HTMLElement), all.map((bookmark) => JSON.stringify(bookmark)),
    (index) => createRow(all[index]));
  for (const listener of listeners) listener(all);
}

export function start() {
  element('bookmark-form', HTMLFormElement).addEventListener('submit', (event) => {
    event.preventDefault();
    add();
  });
  addEventListener('storage', refresh);
  refresh();
}
