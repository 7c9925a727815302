// Deleting that can be undone. The row keeps its place meanwhile, so none slides under the pointer.

import { create } from './dom.js';

const UNDO_MS = 8000;

/** @type {Set<() => void>} */
const pending = new Set();

/**
 * A row's × button.
 * @param {string} label
 * @param {() => void} remove Called when the time is up, or the page is left.
 */
export function createDeleteButton(label, remove) {
  const button = create('button',
    { className: 'link delete', ariaLabel: label, title: label }, '×');
  button.addEventListener('click', () => {
    const undo = create('button', { className: 'link' }, 'Undo');
    const cover = create('div', { className: 'deleted' }, create('span', {}, 'Deleted'), undo);
    const end = () => {
      clearTimeout(timer);
      pending.delete(finish);
    };
    const finish = () => {
      end();
      undo.hidden = true;
      remove();
    };
    const timer = setTimeout(finish, UNDO_MS);
    pending.add(finish);
    undo.addEventListener('click', () => {
      end();
      const hadFocus = document.activeElement === undo;
      cover.remove();
      if (hadFocus) button.focus();
    });
    const hadFocus = document.activeElement === button;
    button.closest('li')?.append(cover);
    if (hadFocus) undo.focus();
  });
  return button;
}

/**
 * Whether a row's × has been pressed, and that has not been undone.
 * @param {Element} row
 */
export const isCovered = (row) => row.querySelector('.deleted') !== null;

addEventListener('pagehide', () => pending.forEach((finish) => finish()));
