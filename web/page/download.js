// Hands a file to the browser to save.

import { create } from './dom.js';

/** Browsers do not say when they have finished with a blob's URL. */
const KEEP_MS = 60_000;

/**
 * @param {Blob | string} source Or its URL.
 * @param {string} name By default, as the server says.
 */
export function download(source, name = '') {
  const href = source instanceof Blob ? URL.createObjectURL(source) : source;
  create('a', { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEEP_MS);
}
