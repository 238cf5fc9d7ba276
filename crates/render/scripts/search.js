// Narrows the list of functions to those whose name, file or folder has every word, best first.

import { all, announceContent, element } from "./dom.js";

export const search = /** @type {HTMLInputElement} */ (element("search"));
export const VISIBLE_FUNCTIONS = "#functions a:not([hidden])";

const hottestFirst = all("#functions a");

/**
 * @param {HTMLElement} link
 * @param {string} wanted
 * @returns {number} Lower is better.
 */
function distance(link, wanted) {
  const name = link.firstChild?.textContent?.toLowerCase() ?? "";
  const matches = [name === wanted, name.endsWith(`::${wanted}`), name.startsWith(wanted), name.includes(wanted), true];
  return matches.indexOf(true);
}

search.addEventListener("input", () => {
  const wanted = search.value.toLowerCase().trim();
  for (const link of hottestFirst) {
    const text = `${link.firstChild?.textContent} ${link.title}`.toLowerCase();
    link.hidden = !wanted.split(" ").every((word) => text.includes(word));
  }
  const ordered = hottestFirst.toSorted((one, other) => distance(one, wanted) - distance(other, wanted));
  ordered.forEach((link) => link.parentElement?.append(link));
  element("functions").scrollTop = 0;
  element("no-match").hidden = all(VISIBLE_FUNCTIONS).length > 0;
  announceContent();
});
