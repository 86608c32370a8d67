// The addresses of the views, which are in the hash of the URL.
/** @param {string} name @param {string[]} rest */
export const serverHref = (name, ...rest) => `#${["servers", name, ...rest].map(encodeURIComponent).join("/")}`;

/** The parts of the address's hash, decoded. */
export function currentRoute() {
  try {
    return location.hash.slice(1).split("/").map(decodeURIComponent);
  } catch {
    return [];
  }
}
