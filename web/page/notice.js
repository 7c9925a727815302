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
export function flash(text, className = '', ms = FLASH_MS) {
  hold('passing', text, className);
  clearTimeout(timer);
  timer = setTimeout(clear, ms, 'passing');
}

/**
 * For what takes longer to read.
 * @param {string} text
 */
export const inform = (text) => flash(text, '', READING_MS);

/**
 * Says why an action failed, unless the user cancelled it.
 * @param {unknown} error
 */
export function fail(error) {
  if (error instanceof DOMException && error.name === 'AbortError') return;
  flash(wordsFor(error), 'problem', READING_MS);
}
