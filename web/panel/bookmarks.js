// Views that this browser remembers.

import * as travel from '../input/travel.js';
import { paramsOf } from '../model/params.js';
import * as store from '../model/store.js';
import { create, element } from '../page/dom.js';
import * as notice from '../page/notice.js';
import { zoomOf } from './place.js';

/** @typedef {{name: string, params: import('../model/view.js').Params}} Bookmark */

const KEY = 'mandeld.bookmarks';
const nameField = element('bookmark-name', HTMLInputElement);

/** @returns {Bookmark[]} */
const load = () => JSON.parse(localStorage.getItem(KEY) ?? '[]');

/** @param {Bookmark[]} bookmarks */
function save(bookmarks) {
  localStorage.setItem(KEY, JSON.stringify(bookmarks));
  refresh();
}

export function add() {
  const { view } = store;
  const name = nameField.value.trim() ||
    `${view.re.roundedAt(-4)}, ${view.im.roundedAt(-4)} at ${zoomOf(view.span)}`;
  try {
    save([{ name, params: paramsOf(view) }, ...load()]);
    nameField.value = '';
    notice.flash('Bookmarked');
  } catch (error) {
    notice.fail(error);
  }
}

function refresh() {
  element('bookmarks', HTMLElement).replaceChildren(...load().map(({ name, params }, index) =>
    create('li', {},
      create('button', { className: 'link', onclick: () => travel.open(params) }, name),
      create('button', {
        className: 'link',
        ariaLabel: `Remove ${name}`,
        onclick: () => save(load().toSpliced(index, 1)),
      }, '×'))));
}

export function start() {
  element('bookmark-form', HTMLFormElement).addEventListener('submit', (event) => {
    event.preventDefault();
    add();
  });
  addEventListener('storage', refresh);
  refresh();
}
