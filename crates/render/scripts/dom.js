// Finding and marking the report's elements.

/**
 * @param {string} id
 * @returns {HTMLElement}
 */
export function element(id) {
  const found = document.getElementById(id);
  if (!found) throw new Error(`the page has no #${id}`);
  return found;
}

/**
 * @param {string} selector
 * @returns {HTMLElement[]}
 */
export function all(selector) {
  return [.../** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll(selector))];
}

/**
 * Makes one of the elements that match the current one, and brings it into view.
 * @param {string} selector
 * @param {(candidate: HTMLElement) => boolean} isCurrent
 */
export function choose(selector, isCurrent) {
  for (const candidate of all(selector)) {
    if (candidate.classList.toggle("current", isCurrent(candidate))) {
      candidate.scrollIntoView({ block: "nearest", inline: "nearest" });
    }
  }
}

/** Has `page.js` prepare new tables and lists. */
export function announceContent() {
  document.dispatchEvent(new Event("content"));
}
