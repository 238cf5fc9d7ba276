// Draws a function's control-flow graph as SVG, with one path lit.

import { BLOCK_HEIGHT, BLOCK_WIDTH, layOut } from "./layout.js";

/** @typedef {import("./layout.js").Point} Point */
/** @typedef {{id: number, place: string, code: string, runs: string, ran: boolean}} Block */
/** @typedef {{from: number, to: number, count: number, back: boolean, title: string}} Edge */
/** @typedef {{blocks: Block[], edges: Edge[], omitted: number}} Graph */
/** @typedef {{blocks: number[], next: number | null}} Route */

/** Near the path, a switch shows only this many of the cases that the path did not take. */
const MOST_SIDE_EXITS = 2;
const MARGIN = 22;

/**
 * @param {Graph} graph
 * @param {Route} route
 * @param {boolean} whole Whether to draw every block, or only those on and next to the route.
 * @returns {SVGElement}
 */
export function drawGraph(graph, route, whole) {
  const stops = route.next === null ? route.blocks : [...route.blocks, route.next];
  const successor = new Map(route.blocks.map((block, index) => [block, stops[index + 1]]));
  /** @type {(edge: Edge) => boolean} */
  const isLit = (edge) => successor.get(edge.from) === edge.to;
  const { blocks, edges } = whole ? graph : surroundings(graph, stops, successor);

  // The whole graph must not move from one path to the next, so only counts weigh on it.
  const hottest = edges.reduce((most, edge) => Math.max(most, edge.count), 1);
  const links = edges.filter((edge) => !edge.back).map((edge) => ({
    ...edge,
    weight: whole ? 1 + 30 * Math.sqrt(edge.count / hottest) : isLit(edge) ? 300 : 1,
  }));
  const { centres, bends } = layOut(blocks.map((block) => block.id), links);
  const points = [...centres.values(), ...[...bends.values()].flat()];
  let [left, right, bottom] = [Infinity, -Infinity, 0];
  for (const { x, y } of points) {
    [left, right, bottom] = [Math.min(left, x), Math.max(right, x), Math.max(bottom, y)];
  }

  /** @type {SVGElement[]} */
  const lines = [];
  for (const edge of [...links, ...edges.filter((edge) => edge.back)]) {
    const [from, to] = [centres.get(edge.from), centres.get(edge.to)];
    if (!from || !to) continue;
    const between = "weight" in edge ? bends.get(/** @type {typeof links[0]} */ (edge)) : undefined;
    const shape = between ? downwards([from, ...between, to]) : backwards(from, to, centres, isLit(edge));
    const kind = isLit(edge) ? "lit" : edge.count > 0 ? "ran" : "cold";
    const width = isLit(edge) ? 3 : 1 + 1.5 * Math.sqrt(edge.count / hottest);
    const attributes = { class: `edge ${kind}`, d: shape, "stroke-width": width, "marker-end": `url(#arrow-${kind})` };
    lines.push(svg("path", attributes, svg("title", {}, edge.title)));
  }
  lines.sort((one, other) => Number(one.matches(".lit")) - Number(other.matches(".lit")));

  const boxes = blocks.map((block) => drawBlock(block, centres.get(block.id) ?? { x: 0, y: 0 }, successor.has(block.id)));
  const [width, height] = [right - left + BLOCK_WIDTH + 2.5 * MARGIN, bottom + BLOCK_HEIGHT + 2 * MARGIN];
  const viewBox = `${left - BLOCK_WIDTH / 2 - 2 * MARGIN} ${-BLOCK_HEIGHT / 2 - MARGIN} ${width} ${height}`;
  const picture = svg("svg", { viewBox, role: "img", "aria-label": "Control-flow graph" }, ...["lit", "ran", "cold"].map(arrow));
  [...lines, ...boxes].forEach((part) => picture.append(part));
  picture.style.setProperty("--width", `${width}px`);
  return picture;
}

/**
 * The route's blocks, and the likeliest ways off it.
 * @param {Graph} graph
 * @param {number[]} stops
 * @param {Map<number, number | undefined>} successor
 * @returns {{blocks: Block[], edges: Edge[]}}
 */
function surroundings(graph, stops, successor) {
  const exits = graph.edges.filter((edge) => successor.has(edge.from));
  const edges = [...Map.groupBy(exits, (edge) => edge.from)].flatMap(([from, ways]) => {
    const others = ways.filter((way) => way.to !== successor.get(from)).sort((one, other) => other.count - one.count);
    const likeliest = others.slice(0, MOST_SIDE_EXITS).filter((way, index) => index === 0 || way.count > 0);
    return [...ways.filter((way) => way.to === successor.get(from)), ...likeliest];
  });
  const kept = new Set([...stops, ...edges.map((edge) => edge.to)]);
  const sideBlocks = new Set(edges.map((edge) => edge.to).filter((block) => !successor.has(block)));
  edges.filter((edge) => edge.back).forEach((edge) => sideBlocks.delete(edge.to));
  const rejoining = graph.edges.filter((edge) => sideBlocks.has(edge.from) && successor.has(edge.to));
  // The head of a loop that is not on the route is drawn below the branch to it.
  const unwound = edges.map((edge) => ({ ...edge, back: edge.back && successor.has(edge.to) }));
  return { blocks: graph.blocks.filter((block) => kept.has(block.id)), edges: [...unwound, ...rejoining] };
}

/**
 * @param {Block} block
 * @param {Point} centre
 * @param {boolean} isLit
 * @returns {SVGElement}
 */
function drawBlock(block, { x, y }, isLit) {
  /** @type {(text: string, most: number) => string} */
  const clip = (text, most) => ([...text].length > most ? `${[...text].slice(0, most - 1).join("")}…` : text);
  const [letters, room] = [[...block.place], 17 - String(block.id).length];
  const place = letters.length > room ? `…${letters.slice(1 - room).join("")}` : block.place;
  return svg(
    "g",
    {
      class: `block ${isLit ? "lit" : block.ran ? "ran" : "cold"}`,
      "data-block": block.id,
      transform: `translate(${x - BLOCK_WIDTH / 2} ${y - BLOCK_HEIGHT / 2})`,
    },
    svg("title", {}, `block ${block.id}, ${block.runs}\n${block.place}  ${block.code}`),
    svg("rect", { width: BLOCK_WIDTH, height: BLOCK_HEIGHT, rx: 6 }),
    svg("text", { class: "place", x: 6, y: 14 }, place),
    svg("text", { class: "place", x: BLOCK_WIDTH - 6, y: 14, "text-anchor": "end" }, `b${block.id}`),
    svg("text", { x: 6, y: 28 }, clip(block.code, 20)),
  );
}

/**
 * A curve from the bottom of one block, through any bends, to the top of another.
 * @param {Point[]} points
 * @returns {string}
 */
function downwards(points) {
  const half = BLOCK_HEIGHT / 2;
  const legs = points.slice(1).map((to, index) => {
    const from = points[index];
    const middle = (from.y + to.y) / 2;
    const isLast = index === points.length - 2;
    const entry = isLast ? to.x + Math.max(-40, Math.min(40, (from.x - to.x) / 3)) : to.x;
    const exit = index === 0 ? from.x + Math.max(-40, Math.min(40, (to.x - from.x) / 3)) : from.x;
    return `${index === 0 ? "M" : "L"}${exit} ${from.y + half}C${exit} ${middle} ${entry} ${middle - 4} ${entry} ${to.y - half - 1}`;
  });
  return legs.join("");
}

/**
 * A back edge, which runs up the left of the blocks that it passes.
 * @param {Point} from
 * @param {Point} to
 * @param {Map<number, Point>} centres
 * @param {boolean} isLit
 * @returns {string}
 */
function backwards(from, to, centres, isLit) {
  const [top, bottom] = [Math.min(from.y, to.y), Math.max(from.y, to.y)];
  let lane = Math.min(from.x, to.x);
  for (const { x, y } of centres.values()) {
    if (y >= top && y <= bottom) lane = Math.min(lane, x);
  }
  lane -= BLOCK_WIDTH / 2 + (isLit ? 30 : 20);
  // It crosses to that lane and back in the gaps between layers, so that it runs behind no block.
  const [exit, entry] = [from.x - BLOCK_WIDTH / 2 + 12, to.x - BLOCK_WIDTH / 2 + 12];
  const [below, above] = [from.y + BLOCK_HEIGHT / 2, to.y - BLOCK_HEIGHT / 2];
  return `M${exit} ${below}v2q0 5 -5 5H${lane + 8}q-8 0 -8 -8V${above - 8}q0 -8 8 -8H${entry - 5}q5 0 5 5v10`;
}

/**
 * @param {string} kind
 * @returns {SVGElement}
 */
function arrow(kind) {
  const size = { markerWidth: 9, markerHeight: 9, markerUnits: "userSpaceOnUse" };
  const attributes = { id: `arrow-${kind}`, class: kind, viewBox: "0 0 10 10", refX: 8, refY: 5, orient: "auto", ...size };
  return svg("marker", attributes, svg("path", { d: "M0 0L10 5L0 10z" }));
}

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {(Node | string)[]} children Strings become text, never markup.
 * @returns {SVGElement}
 */
function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}
