// Opens and closes the call tree's rows, and draws the same rows as a flame graph.

import { all, announceContent, element } from "./dom.js";

/** @typedef {{row: HTMLElement, depth: number, share: number, start: number, parent?: Call, isOpen: boolean}} Call */

const ROW_HEIGHT = 20;
/** A frame is drawn if it has this much of the graph's width. */
const THINNEST = 0.002;
/** At first, a row is open if it has a callee with this share. */
const OPEN_SHARE = 0.03;

/** @returns {Call[]} */
function readCalls() {
  /** @type {Call[]} */
  const chain = [];
  return all("#call-tree [data-depth]").map((row) => {
    const [depth, share] = [Number(row.dataset.depth), Number(row.dataset.share)];
    const [parent, before] = [chain[depth - 1], chain[depth]];
    const call = { row, depth, share, parent, start: before ? before.start + before.share : (parent?.start ?? 0), isOpen: false };
    if (parent && share >= OPEN_SHARE) parent.isOpen = true;
    chain.splice(depth, Infinity, call);
    return call;
  });
}

const calls = readCalls();

function showTree() {
  for (const { row, parent, isOpen } of calls) {
    row.hidden = Boolean(parent && (parent.row.hidden || !parent.isOpen));
    row.querySelector("button")?.setAttribute("aria-expanded", String(isOpen));
  }
}

/** @param {Call} [focus] The frame that fills the width, with its callers above it. */
function showFlame(focus) {
  const [start, share] = focus ? [focus.start, focus.share] : [0, 1];
  const shown = calls.flatMap((call) => {
    const left = Math.max(0, (call.start - start) / share);
    const width = Math.min(1, (call.start + call.share - start) / share) - left;
    return width >= THINNEST ? [{ call, left, width }] : [];
  });
  const frames = shown.map(({ call, left, width }) => {
    const name = /** @type {HTMLElement} */ (call.row.querySelector(".callee"));
    const frame = Object.assign(document.createElement("a"), { textContent: name.textContent, title: name.title, className: call.row.className });
    frame.href = name.getAttribute("href") ?? "#";
    Object.assign(frame.style, { left: `${100 * left}%`, width: `${100 * width}%`, top: `${call.depth * ROW_HEIGHT}px` });
    frame.addEventListener("click", (event) => {
      if (element("flame-zoom").ariaPressed !== "true") return;
      event.preventDefault();
      showFlame(call);
    });
    return frame;
  });
  element("flame").replaceChildren(...frames);
  element("flame").style.height = `${ROW_HEIGHT * (1 + Math.max(0, ...shown.map(({ call }) => call.depth)))}px`;
  element("flame-reset").hidden = !focus;
  announceContent();
}

if (calls.length > 0) {
  for (const call of calls) {
    call.row.querySelector("button")?.addEventListener("click", () => {
      call.isOpen = !call.isOpen;
      showTree();
    });
  }
  const toggle = element("flame-zoom");
  toggle.addEventListener("click", () => (toggle.ariaPressed = String(toggle.ariaPressed !== "true")));
  element("flame-reset").addEventListener("click", () => showFlame());
  showTree();
  showFlame();
}
