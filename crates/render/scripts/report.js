// Shows the page that the address names (#KEY/PATH), and handles search, clicks and keys.
// Every figure and sentence was made by pathprof; nothing is computed here.

import { drawGraph } from "./graph.js";

/** @typedef {{id: string, html: string, blocks: number[], next: number | null}} PathPage */
/** @typedef {{html: string, paths: PathPage[], graph: import("./graph.js").Graph}} FunctionPage */

/** A larger graph starts as just the surroundings of the path. */
const MOST_BLOCKS_AT_FIRST = 24;

/** @type {{key: string, page: FunctionPage, path: PathPage} | undefined} */
let shown;

/**
 * @param {string} id
 * @returns {HTMLElement}
 */
function element(id) {
  const found = document.getElementById(id);
  if (!found) throw new Error(`the page has no #${id}`);
  return found;
}

/**
 * @param {string} selector
 * @returns {HTMLElement[]}
 */
function all(selector) {
  return [.../** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll(selector))];
}

/**
 * Makes one of the elements that match the current one, and brings it into view.
 * @param {string} selector
 * @param {(candidate: HTMLElement) => boolean} isCurrent
 */
function choose(selector, isCurrent) {
  for (const candidate of all(selector)) {
    if (candidate.classList.toggle("current", isCurrent(candidate))) {
      candidate.scrollIntoView({ block: "nearest", inline: "nearest" });
    }
  }
}

/**
 * @param {string} packed Base64 of gzip of JSON.
 * @returns {Promise<FunctionPage>}
 */
function unpack(packed) {
  const bytes = Uint8Array.from(atob(packed), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

async function followAddress() {
  const address = location.hash;
  const [key, id] = address.slice(1).split("/");
  const packed = document.getElementById(`packed-${key}`)?.textContent;
  const page = shown?.key === key ? shown.page : packed && (await unpack(packed));
  if (address !== location.hash) return;

  element("overview").hidden = Boolean(page);
  element("function").hidden = !page;
  choose("nav a", (link) => link.getAttribute("href") === (page ? `#${key}` : "#"));
  if (!page) {
    shown = undefined;
    return;
  }
  const isNewFunction = shown?.key !== key;
  if (isNewFunction) {
    element("function").innerHTML = page.html;
    scope().value = page.graph.blocks.length <= MOST_BLOCKS_AT_FIRST ? "whole" : "near";
    scope().addEventListener("change", showGraph);
    element("graph-size").addEventListener("click", resizeGraph);
  }
  const path = page.paths.find((candidate) => candidate.id === id) ?? page.paths[0];
  shown = { key, page, path };
  element("path").innerHTML = path.html;
  if (id && id !== path.id) {
    const warning = Object.assign(document.createElement("p"), { className: "warning" });
    warning.textContent = `Path ${id} is not drawn in this report, so here is the function's hottest.`;
    element("path").prepend(warning);
  }
  choose("#function [data-path]", (row) => row.dataset.path === path.id);
  if (isNewFunction) element("pane").scrollTop = 0;
  showGraph();
}

/** @returns {HTMLSelectElement} */
function scope() {
  return /** @type {HTMLSelectElement} */ (element("graph-scope"));
}

function resizeGraph() {
  const isLarge = all("aside")[0].classList.toggle("large");
  Object.assign(element("graph-size"), { ariaPressed: String(isLarge), textContent: isLarge ? "Shrink" : "Enlarge" });
  showGraph();
}

function showGraph() {
  if (!shown) return;
  const { graph } = shown.page;
  const whole = scope().value === "whole";
  const frame = element("graph");
  frame.replaceChildren(drawGraph(graph, shown.path, whole));
  element("graph-note").textContent = whole && graph.omitted > 0 ? `${graph.omitted} unrun blocks hidden` : "Control flow";
  // The middle of the path is in the column that most of it runs down.
  const { blocks } = shown.path;
  const [first, middle] = [blocks[0], blocks[blocks.length >> 1]].map((block) =>
    frame.querySelector(`[data-block="${block}"]`)?.getBoundingClientRect(),
  );
  const view = frame.getBoundingClientRect();
  if (first && middle) frame.scrollBy(middle.x + middle.width / 2 - view.x - view.width / 2, first.y - view.y - 80);
}

/** @param {string | undefined} block Lights this block in the graph, and its step in the source. */
function chooseBlock(block) {
  choose("#graph [data-block]", (box) => box.dataset.block === block);
  choose("#path [data-step]", (step) => step.dataset.block === block);
}

/**
 * The element before or after the current one.
 * @param {string} selector
 * @param {number} offset
 * @returns {HTMLElement | undefined}
 */
function neighbour(selector, offset) {
  const candidates = all(selector);
  return candidates[candidates.findIndex((candidate) => candidate.matches(".current")) + offset];
}

/** @param {number} offset */
function step(offset) {
  const steps = all("#path [data-step]").sort((one, other) => Number(one.dataset.step) - Number(other.dataset.step));
  const next = steps[steps.findIndex((candidate) => candidate.matches(".current")) + offset];
  if (shown && next) chooseBlock(next.dataset.block);
}

const search = /** @type {HTMLInputElement} */ (element("search"));
const VISIBLE_FUNCTIONS = "#functions a:not([hidden])";

/** @type {Record<string, (() => void) | undefined>} */
const KEYS = {
  j: () => step(1),
  k: () => step(-1),
  n: () => neighbour("main:not([hidden]) [data-path]", 1)?.click(),
  p: () => neighbour("main:not([hidden]) [data-path]", -1)?.click(),
  "]": () => neighbour(VISIBLE_FUNCTIONS, 1)?.click(),
  "[": () => neighbour(VISIBLE_FUNCTIONS, -1)?.click(),
  o: () => element("home").click(),
  "/": () => search.select(),
};

document.addEventListener("keydown", (event) => {
  if (event.target === search) {
    if (event.key === "Enter") all(VISIBLE_FUNCTIONS)[0]?.click();
    if (event.key === "Enter" || event.key === "Escape") search.blur();
    return;
  }
  const action = KEYS[event.key];
  if (action && !event.ctrlKey && !event.metaKey && !(event.altKey && /\w/.test(event.key))) {
    event.preventDefault();
    action();
  }
});

search.addEventListener("input", () => {
  const words = search.value.toLowerCase().split(" ");
  for (const link of all("#functions a")) {
    const text = `${link.firstChild?.textContent} ${link.title}`.toLowerCase();
    link.hidden = !words.every((word) => text.includes(word));
  }
  element("no-match").hidden = all(VISIBLE_FUNCTIONS).length > 0;
});

element("pane").addEventListener("click", ({ target }) => {
  if (!(target instanceof Element) || target.closest("a")) return;
  target.closest("[data-path]")?.querySelector("a")?.click();
  const block = target.closest("[data-block]") ?? target.closest("tr")?.querySelector("[data-block]");
  if (block) chooseBlock(block.getAttribute("data-block") ?? undefined);
});

addEventListener("hashchange", followAddress);
await followAddress();
