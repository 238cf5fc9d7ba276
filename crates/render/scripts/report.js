// Shows the page that the address names (#KEY/PATH), and handles clicks and keys.
// Every figure and sentence was made by pathprof; nothing is computed here.

import { all, announceContent, choose, element } from "./dom.js";
import { enlarge, isEnlarged, setUpPanel, showGraph, zoomStep } from "./panel.js";
import { VISIBLE_FUNCTIONS, search } from "./search.js";

/** @typedef {{id: string, html: string, blocks: number[], next: number | null}} PathPage */
/** @typedef {{html: string, paths: PathPage[], graph: import("./graph.js").Graph}} FunctionPage */
/** @typedef {{block?: string, row?: string, pane?: number, window?: number}} Selection What Back restores. */

/** @type {{key: string, page: FunctionPage} | undefined} */
let shown;

/**
 * @param {string} packed Base64 of gzip of JSON.
 * @returns {Promise<FunctionPage>}
 */
function unpack(packed) {
  const bytes = Uint8Array.from(atob(packed), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

/** @param {Selection} selection Is stored in the browser's history, with the scroll position. */
function remember(selection) {
  history.replaceState({ ...history.state, ...selection, pane: element("pane").scrollTop, window: scrollY }, "");
}

async function followAddress() {
  const address = location.hash;
  const [key, id] = address.slice(1).split("/");
  const packed = document.getElementById(`packed-${key}`)?.textContent;
  const page = shown?.key === key ? shown.page : packed && (await unpack(packed));
  if (address !== location.hash) return;

  /** @type {Selection} */
  const selection = history.state ?? {};
  const isNewPage = shown?.key !== key;
  const path = page ? (page.paths.find((candidate) => candidate.id === id) ?? page.paths[0]) : undefined;
  let missing = "";
  if (key && !page) missing = "The link names a function that is not in this report, so here is the overview.";
  if (id && path && id !== path.id) missing = `Path ${id} is not drawn in this report, so here is the function's hottest. To draw it, use --path ${key}#${id}.`;
  Object.assign(element("missing"), { textContent: missing, hidden: !missing });
  element("overview").hidden = Boolean(page);
  element("function").hidden = !page;
  choose("nav a", (link) => link.getAttribute("href") === (page ? `#${key}` : "#"));

  shown = page ? { key, page } : undefined;
  if (page && path) {
    if (isNewPage) {
      element("function").innerHTML = page.html;
      setUpPanel(page.graph);
      announceContent();
    }
    element("path").innerHTML = path.html;
    choose("#function [data-path]", (row) => row.dataset.path === path.id);
    showGraph(page.graph, path);
    if (selection.block) chooseBlock(selection.block);
  } else {
    element("function").replaceChildren();
    choose("#overview tr", (row) => row.dataset.row === (selection.row ?? "none"));
  }
  if (selection.pane !== undefined || isNewPage || missing) {
    element("pane").scrollTop = selection.pane ?? 0;
    scrollTo(0, selection.window ?? 0);
  }
  // So that the keys which scroll work at once.
  if (!document.activeElement?.closest("nav, #pane")) element("pane").focus({ preventScroll: true });
}

/** @param {string | undefined} block Lights this block in the graph, and its step in the source. */
function chooseBlock(block) {
  choose("#graph [data-block]", (box) => box.dataset.block === block);
  choose("#path [data-step]", (step) => step.dataset.block === block);
}

/**
 * The element before or after the current one.
 * @param {HTMLElement[]} candidates
 * @param {number} offset
 * @returns {HTMLElement | undefined}
 */
function neighbour(candidates, offset) {
  return candidates[candidates.findIndex((candidate) => candidate.matches(".current")) + offset];
}

/** @param {number} offset */
function step(offset) {
  const steps = all("#path [data-step]").sort((one, other) => Number(one.dataset.step) - Number(other.dataset.step));
  neighbour(steps, offset)?.click();
}

/** @type {Record<string, (() => unknown) | undefined>} */
const KEYS = {
  j: () => step(1),
  k: () => step(-1),
  n: () => neighbour(all("main:not([hidden]) [data-path]"), 1)?.click(),
  p: () => neighbour(all("main:not([hidden]) [data-path]"), -1)?.click(),
  "]": () => neighbour(all(VISIBLE_FUNCTIONS), 1)?.click(),
  "[": () => neighbour(all(VISIBLE_FUNCTIONS), -1)?.click(),
  o: () => element("home").click(),
  "/": () => search.select(),
  g: () => shown && enlarge(!isEnlarged()),
  Escape: () => isEnlarged() && enlarge(false),
  "+": () => shown && zoomStep(1),
  "=": () => shown && zoomStep(1),
  "-": () => shown && zoomStep(-1),
};

document.addEventListener("keydown", (event) => {
  if (event.target === search) {
    if (event.key === "Enter") all(VISIBLE_FUNCTIONS)[0]?.click();
    if (event.key === "Enter" || event.key === "Escape") element("pane").focus({ preventScroll: true });
    return;
  }
  const action = KEYS[event.key];
  if (action && !event.ctrlKey && !event.metaKey && !(event.altKey && /\w/.test(event.key))) {
    event.preventDefault();
    action();
  }
});

document.addEventListener("click", ({ target }) => {
  if (!(target instanceof Element)) return;
  if (target.closest("a")) return remember({ row: target.closest("tr")?.dataset.row });
  target.closest("[data-path]")?.querySelector("a")?.click();
  const box = target.closest("[data-block]") ?? target.closest("tr")?.querySelector("[data-block]");
  const block = box?.getAttribute("data-block");
  if (block) {
    chooseBlock(block);
    remember({ block });
  }
});

// Rows keep these numbers when they are sorted.
all("#overview tr").forEach((row, index) => (row.dataset.row = String(index)));
history.scrollRestoration = "manual";
addEventListener("hashchange", followAddress);
await followAddress();
