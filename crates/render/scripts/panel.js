// The panel that holds the control-flow graph: its scope, size and zoom.

import { all, element } from "./dom.js";
import { drawGraph } from "./graph.js";

/** A larger graph starts as just the surroundings of the path. */
const MOST_BLOCKS_AT_FIRST = 24;
const ZOOM_STEP = 1.3;

/** @type {{graph: import("./graph.js").Graph, route: import("./graph.js").Route} | undefined} */
let drawn;

/** @returns {HTMLSelectElement} */
function scope() {
  return /** @type {HTMLSelectElement} */ (element("graph-scope"));
}

/** @param {import("./graph.js").Graph} graph That of a function whose page has just been shown. */
export function setUpPanel(graph) {
  scope().value = graph.blocks.length <= MOST_BLOCKS_AT_FIRST ? "whole" : "near";
  scope().addEventListener("change", () => drawn && showGraph(drawn.graph, drawn.route));
  element("graph-size").addEventListener("click", () => enlarge(!isEnlarged()));
  element("graph-open").addEventListener("click", () => enlarge(true));
  element("zoom-in").addEventListener("click", () => zoom(ZOOM_STEP));
  element("zoom-out").addEventListener("click", () => zoom(1 / ZOOM_STEP));
  element("graph").addEventListener("wheel", (event) => {
    if (!event.ctrlKey) return;
    event.preventDefault();
    zoom(ZOOM_STEP ** -Math.max(-1, Math.min(1, event.deltaY / 50)));
  });
}

/**
 * @param {import("./graph.js").Graph} graph
 * @param {import("./graph.js").Route} route
 */
export function showGraph(graph, route) {
  drawn = { graph, route };
  const whole = scope().value === "whole";
  element("graph").replaceChildren(drawGraph(graph, route, whole));
  element("graph-note").textContent = whole && graph.omitted > 0 ? `${graph.omitted} unrun blocks hidden` : "Control flow";
  showStart();
}

/** Scrolls to the chosen block, or else to the path's first. */
function showStart() {
  const frame = element("graph");
  const block = frame.querySelector(".current") ?? frame.querySelector(`[data-block="${drawn?.route.blocks[0]}"]`);
  const [box, view] = [block?.getBoundingClientRect(), frame.getBoundingClientRect()];
  if (box) frame.scrollBy(box.x + box.width / 2 - view.x - view.width / 2, box.y - view.y - 80);
}

/** @returns {boolean} */
export function isEnlarged() {
  return all("aside.large").length > 0;
}

/** @param {boolean} isLarge */
export function enlarge(isLarge) {
  all("aside")[0].classList.toggle("large", isLarge);
  Object.assign(element("graph-size"), { ariaPressed: String(isLarge), textContent: isLarge ? "Shrink" : "Enlarge" });
  element(isLarge ? "graph" : "pane").focus({ preventScroll: true });
  showStart();
}

/** @param {number} factor What is in the middle of the panel stays there. */
export function zoom(factor) {
  const [frame, picture] = [element("graph"), all("#graph svg")[0]];
  const [before, view] = [picture.getBoundingClientRect(), frame.getBoundingClientRect()];
  const natural = parseFloat(picture.style.getPropertyValue("--width"));
  const scale = Math.max(0.02, Math.min(4, (factor * before.width) / natural));
  frame.style.setProperty("--zoom", String(scale));
  frame.classList.add("zoomed");
  const after = picture.getBoundingClientRect();
  const [x, y, growth] = [view.x + view.width / 2, view.y + view.height / 2, after.width / before.width];
  frame.scrollBy(after.x + (x - before.x) * growth - x, after.y + (y - before.y) * growth - y);
}

/** @param {number} direction 1 or -1. */
export function zoomStep(direction) {
  zoom(ZOOM_STEP ** direction);
}
