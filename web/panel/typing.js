// Fields that take effect as one types. The daemon judges the text first, so one that is half
// written leaves the picture as it is, and gets the daemon's message below its field.

import * as address from '../input/address.js';
import { adjusted } from '../model/params.js';
import * as store from '../model/store.js';
import { create, element } from '../page/dom.js';
import * as notice from '../page/notice.js';
import * as api from '../server/api.js';

/**
 * @import { Params } from '../model/view.js'
 * @typedef {object} Meaning
 * @property {(settings: Params) => Params} textsOf What the fields show, by name.
 * @property {(texts: Params) => Params} changesOf What their texts change in the settings.
 * @property {(changes: Params, resolved: Params) => void} apply Also gets the daemon's spelling.
 */

const PAUSE_MS = 150;

/** Some fields that are judged together, since one may depend on another. */
export class TypedFields {
  #fields;
  #meaning;
  #message = create('p', { className: 'mistake', role: 'status' });
  #check = new AbortController();
  #timer = 0;

  /** What the view's settings last gave the fields, and the texts that stand for the view. */
  #shown = '';
  #accepted = '';
  #isApplying = false;

  /** The changes of one visit to a field share an entry in the history. */
  #visit = {};

  /**
   * @param {string[]} names Of parameters, and of their fields.
   * @param {Meaning} meaning
   */
  constructor(names, meaning) {
    this.#fields = names.map((name) => element(name, HTMLInputElement));
    this.#meaning = meaning;
    this.#message.id = `${names[0]}-mistake`;
  }

  start() {
    store.subscribe((change) => this.#follow(change));
    for (const field of this.#fields) {
      field.setAttribute('aria-errormessage', this.#message.id);
      field.addEventListener('focus', () => { this.#visit = {}; });
      field.addEventListener('input', () => {
        this.#cancel();
        this.#timer = setTimeout(() => this.#submit(field), PAUSE_MS);
      });
      field.addEventListener('change', async () => await this.#submit(field) && this.#fill());
    }
  }

  /** Leading spaces stay, so that the daemon's columns are the field's. */
  #texts() {
    return Object.fromEntries(this.#fields.map(({ id, value }) => [id, value.trimEnd()]));
  }

  #cancel() {
    clearTimeout(this.#timer);
    this.#check.abort();
  }

  /** @param {store.Change} change */
  #follow(change) {
    const before = this.#shown;
    this.#shown = JSON.stringify(this.#meaning.textsOf(store.view.settings));
    if (this.#isApplying) return this.#fill(document.activeElement);
    if (this.#shown === before && change !== 'jump' && change !== 'recolour') return;
    this.#cancel();
    this.#fill();
  }

  /** @param {Element | null} [spared] */
  #fill(spared) {
    const texts = this.#meaning.textsOf(store.view.settings);
    for (const field of this.#fields) {
      if (field !== spared) field.value = texts[field.id] ?? '';
    }
    this.#accepted = JSON.stringify(this.#texts());
    this.#blame(undefined);
  }

  /**
   * @param {HTMLInputElement} edited
   * @returns {Promise<boolean>} Whether the view is now what the fields say.
   */
  async #submit(edited) {
    this.#cancel();
    const { signal } = this.#check = new AbortController();
    const texts = this.#texts();
    try {
      if (JSON.stringify(texts) !== this.#accepted) await this.#apply(texts, signal);
      this.#blame(undefined);
      return true;
    } catch (error) {
      if (!signal.aborted) this.#explain(notice.wordsFor(error), edited);
      return false;
    }
  }

  /**
   * @param {Params} texts
   * @param {AbortSignal} signal
   */
  async #apply(texts, signal) {
    const changes = this.#meaning.changesOf(texts);
    const settings = adjusted(store.view.settings, changes);
    const resolved = await api.persist(() => api.check(settings, signal));
    this.#isApplying = true;
    try {
      address.within(this.#visit, () => this.#meaning.apply(changes, resolved));
    } finally {
      this.#isApplying = false;
    }
  }

  /**
   * A message that has a column gets the text too, with a mark there.
   * @param {string} words
   * @param {HTMLInputElement} edited
   */
  #explain(words, edited) {
    const field = this.#fields.find(({ id }) => words.startsWith(id)) ?? edited;
    const [, column, reason] = /^\w+, column (\d+): (.*)/s.exec(words) ?? [];
    this.#message.textContent = column ? `Column ${column}: ${reason}` : words;
    if (column) this.#message.prepend(excerpt(field.value, Number(column) - 1));
    this.#blame(field);
    if (edited === document.activeElement) this.#message.scrollIntoView({ block: 'nearest' });
  }

  /** @param {HTMLInputElement | undefined} culprit */
  #blame(culprit) {
    for (const field of this.#fields) field.ariaInvalid = String(field === culprit);
    if (!culprit) this.#message.remove();
    else if (culprit.nextSibling !== this.#message) culprit.after(this.#message);
  }
}

/**
 * @param {string} text
 * @param {number} index Of the character to mark, which may be just past the end.
 */
function excerpt(text, index) {
  const reach = 16;
  return create('code', { className: 'number', ariaHidden: 'true' },
    text.slice(Math.max(0, index - reach), index), create('mark', {}, text[index] ?? ' '),
    text.slice(index + 1, index + reach));
}
