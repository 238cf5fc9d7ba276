// What every page does: keep its theme, sort its tables, and make each list one tab stop.
// A script that adds content sends the document a "content" event.

const { dataset } = document.documentElement;
const THEME_KEY = "pathprof-theme";
try {
  const stored = localStorage.getItem(THEME_KEY);
  if (stored) dataset.theme = stored;
} catch {
  // A browser may deny storage to a local file. The theme then lasts until the page is left.
}

// The page follows the system's theme until the button chooses the other one.
document.getElementById("theme")?.addEventListener("click", () => {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  dataset.theme = (dataset.theme ?? system) === "dark" ? "light" : "dark";
  try {
    localStorage.setItem(THEME_KEY, dataset.theme);
  } catch {
    // As above.
  }
});

/** @type {Record<string, number | undefined>} */
const UNITS = { ns: 1e-9, "µs": 1e-6, ms: 1e-3, k: 1e3, M: 1e6, G: 1e9, T: 1e12, P: 1e15, E: 1e18 };

/**
 * The value of a cell such as `1,234`, `<0.1%`, `+2.5 ±0.3`, `12 ms` or `3.1e9`.
 * @param {string} text
 * @returns {number} Less than any other if it has none.
 */
function valueOf(text) {
  const [, bound, digits, unit] = text.replaceAll(",", "").match(/([<>]?)([-+]?\d[\d.]*(?:e-?\d+)?) ?([a-zµ]*)/i) ?? [];
  if (!digits) return -Number.MAX_VALUE;
  return Number(digits) * (UNITS[unit] ?? 1) * (bound === "<" ? 0.9999 : bound === ">" ? 1.0001 : 1);
}

/** @param {HTMLTableCellElement} heading Figures go largest first, and a second click reverses. */
function sortBy(heading) {
  const [headings, ...rows] = /** @type {HTMLTableElement} */ (heading.closest("table")).rows;
  const isFigure = heading.matches(".figure");
  const isDescending = heading.ariaSort ? heading.ariaSort === "ascending" : isFigure;
  for (const other of headings.cells) other.ariaSort = null;
  heading.ariaSort = isDescending ? "descending" : "ascending";
  const { compare } = new Intl.Collator("en", { numeric: true });
  const keyed = rows.map((row) => ({ row, text: row.cells[heading.cellIndex]?.textContent ?? "" }));
  keyed.sort((one, other) => {
    const order = isFigure ? valueOf(one.text) - valueOf(other.text) : compare(one.text, other.text);
    return isDescending ? -order : order;
  });
  keyed.forEach(({ row }) => row.parentElement?.append(row));
}

const GROUPS = "main table:not(.drawing table), [data-group]";

/**
 * @param {Element} group
 * @returns {HTMLElement[]}
 */
function itemsOf(group) {
  const selector = ":is(a[href], button):not([hidden], tr[hidden] *)";
  return [.../** @type {NodeListOf<HTMLElement>} */ (group.querySelectorAll(selector))];
}

function prepare() {
  for (const heading of document.querySelectorAll("th:not(:has(button), :empty, .unsorted)")) {
    const button = Object.assign(document.createElement("button"), { type: "button" });
    button.append(...heading.childNodes);
    heading.append(button);
  }
  for (const group of document.querySelectorAll(GROUPS)) {
    const items = itemsOf(group);
    const first = items.find((item) => item.matches("a")) ?? items[0];
    group.querySelectorAll("a, button").forEach((item) => item.setAttribute("tabindex", item === first ? "0" : "-1"));
  }
}

document.addEventListener("content", prepare);
prepare();

document.addEventListener("click", ({ target }) => {
  const heading = target instanceof Element ? target.closest("th") : null;
  if (heading?.querySelector("button")) sortBy(heading);
});

// Inside a group, the arrows move by item and by row.
document.addEventListener("keydown", (event) => {
  const from = event.target;
  const group = from instanceof HTMLElement && from.matches("a, button") && from.closest(GROUPS);
  if (!group || !event.key.startsWith("Arrow") || event.altKey) return;
  const items = itemsOf(group);
  if (event.key === "ArrowUp" || event.key === "ArrowLeft") items.reverse();
  /** @type {(item: Element) => Element} */
  const rowOf = (item) => item.closest("tr") ?? item;
  const isVertical = event.key === "ArrowUp" || event.key === "ArrowDown";
  let next = items.slice(items.indexOf(from) + 1).find((item) => !isVertical || rowOf(item) !== rowOf(from));
  if (next && isVertical) next = itemsOf(rowOf(next))[0] ?? next;
  if (!next) return;
  event.preventDefault();
  items.forEach((item) => (item.tabIndex = item === next ? 0 : -1));
  next.focus();
});
