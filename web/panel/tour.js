// Chooses the bookmarks of a tour, in the order in which they are ticked.

import { create, element, showRows } from '../page/dom.js';
import * as bookmarks from './bookmarks.js';

/** @type {Map<Element, bookmarks.Bookmark>} */
const ticked = new Map();

export const stops = () => [...ticked.values()].map(({ params }) => params);

const list = element('tour', HTMLElement);

function renumber() {
  for (const row of ticked.keys()) {
    if (!row.isConnected) ticked.delete(row);
  }
  const order = [...ticked.keys()];
  for (const row of list.children) {
    row.setAttribute('data-stop', ticked.has(row) ? String(order.indexOf(row) + 1) : '');
  }
}

/** @param {bookmarks.Bookmark} bookmark */
function createRow(bookmark) {
  const box = create('input', { type: 'checkbox' });
  const row = create('li', {}, create('label', { className: 'check' }, box, bookmark.name));
  box.addEventListener('change', () => {
    if (box.checked) ticked.set(row, bookmark);
    else ticked.delete(row);
    renumber();
  });
  return row;
}

export function start() {
  bookmarks.subscribe((all) => {
    showRows(list, all.map((bookmark) => JSON.stringify(bookmark)), (i) => createRow(all[i]));
    renumber();
  });
}
