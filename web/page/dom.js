// Typed access to the page. Text only ever enters it as text.

/**
 * @template {Element} T
 * @param {string} id
 * @param {new () => T} type
 */
export function element(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new TypeError(`The page has no ${type.name} #${id}.`);
  return found;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {NoInfer<Partial<HTMLElementTagNameMap[Tag]>>} properties
 * @param {(Node | string)[]} children
 */
export function create(tag, properties = {}, ...children) {
  const created = document.createElement(tag);
  Object.assign(created, properties);
  created.append(...children);
  return created;
}

/**
 * Shows a value in a field, unless the user is halfway through typing another.
 * @param {HTMLInputElement} field
 * @param {string} value
 */
export function fill(field, value) {
  if (field !== document.activeElement || field.value === field.dataset.filled) field.value = value;
  field.dataset.filled = value;
}

/**
 * Puts a bitmap on a canvas, which takes it over.
 * @param {HTMLCanvasElement} canvas
 * @param {ImageBitmap} bitmap
 */
export function display(canvas, bitmap) {
  canvas.getContext('bitmaprenderer')?.transferFromImageBitmap(bitmap);
}

/**
 * Gives a list one row for each key, in order. Rows last while their keys do, and keep the focus.
 * @param {HTMLElement} list
 * @param {string[]} keys
 * @param {(index: number) => HTMLElement} createRow
 */
export function showRows(list, keys, createRow) {
  const unused = /** @type {HTMLElement[]} */ ([...list.children]);
  const rows = keys.map((key, i) => {
    const found = unused.findIndex((row) => row.dataset.key === key);
    return found < 0 ? createRow(i) : unused.splice(found, 1)[0];
  });
  for (const row of unused) row.remove();
  rows.forEach((row, i) => {
    row.dataset.key = keys[i];
    if (list.children[i] !== row) list.insertBefore(row, list.children[i]);
  });
  return rows;
}
