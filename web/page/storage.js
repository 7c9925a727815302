// What this browser remembers for this daemon's address.

/**
 * @template T
 * @param {string} name
 * @param {T} fallback
 */
export function stored(name, fallback) {
  const key = `mandeld.${name}`;
  return {
    /** @returns {T} */
    load: () => JSON.parse(localStorage.getItem(key) ?? 'null') ?? fallback,

    /** @param {T} value */
    save: (value) => localStorage.setItem(key, JSON.stringify(value)),
  };
}
