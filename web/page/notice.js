// Messages above the picture. Each topic has at most one.

import { create, element } from './dom.js';

const FLASH_MS = 3000;
const READING_MS = 10000;

const list = element('notices', HTMLElement);

/** @type {Map<string, HTMLElement>} */
const shown = new Map();
let timer = 0;

/** @param {unknown} error */
export const wordsFor = (error) => (error instanceof Error ? error.message : String(error));

/**
 * Shows a problem until its topic is cleared.
 * @param {string} topic
 * @param {string} text
 */
export function hold(topic, text, className = 'problem') {
  if (shown.get(topic)?.textContent === text) return;
  clear(topic);
  shown.set(topic, list.appendChild(create('p', { className: `glass ${className}` }, text)));
}

/** @param {string} topic */
export function clear(topic) {
  shown.get(topic)?.remove();
  shown.delete(topic);
}

/** @param {string} text */
export function flash(text, ms = FLASH_MS) {
  hold('passing', text, '');
  clearTimeout(timer);
  timer = setTimeout(clear, ms, 'passing');
}

/**
 * For what takes longer to read.
 * @param {string} text
 */
export const inform = (text) => flash(text, READING_MS);

/**
 * Says why an action failed, unless the user cancelled it. That stays until the next action.
 * @param {unknown} error
 */
export function fail(error) {
  if (error instanceof DOMException && error.name === 'AbortError') return;
  clear('passing');
  hold('failure', wordsFor(error));
}

export const clearFailure = () => clear('failure');

// These run before the action itself, which may fail in its turn. A press comes before the change
// of the field that it leaves.
for (const type of ['change', 'submit', 'paste', 'drop']) {
  addEventListener(type, clearFailure, { capture: true });
}
for (const type of ['pointerdown', 'keydown']) {
  addEventListener(type, ({ target }) => {
    if (target instanceof Element && target.closest('button, canvas')) clearFailure();
  }, { capture: true });
}
