// Places a control-flow graph in layers, in the manner of Sugiyama, Tagawa and Toda.
// Heavy edges pull hardest, so the hot route comes out straight.

/** @typedef {{from: number, to: number, weight: number}} Link A forward edge. */
/** @typedef {{x: number, y: number}} Point */
/** @typedef {{to: Spot, weight: number}} Tie */
/** @typedef {Point & {width: number, above: Tie[], below: Tie[]}} Spot A block, or a bend in a long edge. */

export const BLOCK_WIDTH = 132;
export const BLOCK_HEIGHT = 36;
const LAYER_HEIGHT = 62;
const GAP = 12;
const SWEEPS = 12;

/**
 * @param {number[]} blocks
 * @param {Link[]} links
 * @returns {{centres: Map<number, Point>, bends: Map<Link, Point[]>}}
 */
export function layOut(blocks, links) {
  /** @type {Spot[][]} */
  const layers = [];
  /** @type {(layer: number, width: number) => Spot} */
  const addSpot = (layer, width) => {
    const spots = (layers[layer] ??= []);
    const spot = { x: spots.length, y: layer * LAYER_HEIGHT, width, above: [], below: [] };
    spots.push(spot);
    return spot;
  };
  const depths = depthsOf(blocks, links);
  const centres = new Map(blocks.map((block) => [block, addSpot(depths.get(block) ?? 0, BLOCK_WIDTH)]));

  /** @type {Map<Link, Point[]>} */
  const bends = new Map();
  for (const link of links) {
    const [from, to] = [centres.get(link.from), centres.get(link.to)];
    if (!from || !to || to.y <= from.y) continue;
    const between = [];
    for (let layer = from.y / LAYER_HEIGHT + 1; layer < to.y / LAYER_HEIGHT; layer++) {
      between.push(addSpot(layer, 0));
    }
    [from, ...between, to].reduce((upper, lower) => {
      // The middle of a long edge should stay straight even if the edge is cold.
      const weight = link.weight * (upper.width + lower.width === 0 ? 4 : 1);
      upper.below.push({ to: lower, weight });
      lower.above.push({ to: upper, weight });
      return lower;
    });
    bends.set(link, between);
  }

  layers.forEach((spots) => spread(spots, spots.map(() => ({ x: 0, weight: 1 }))));
  for (let sweep = 0; sweep < SWEEPS; sweep++) {
    const downwards = sweep % 2 === 0;
    for (const spots of downwards ? layers : layers.toReversed()) {
      const mayReorder = sweep < SWEEPS / 2;
      /** @type {(spot: Spot) => {x: number, weight: number}} */
      const wish = (spot) => {
        const ties = downwards ? spot.above : spot.below;
        return pull(spot, mayReorder || sweep === SWEEPS - 2 ? ties : [...spot.above, ...spot.below]);
      };
      if (mayReorder) spots.sort((one, other) => wish(one).x - wish(other).x);
      spread(spots, spots.map(wish));
    }
  }
  return { centres, bends };
}

/**
 * The length of the longest way to each block.
 * @param {number[]} blocks
 * @param {Link[]} links
 * @returns {Map<number, number>}
 */
function depthsOf(blocks, links) {
  const outgoing = Map.groupBy(links, (link) => link.from);
  const waiting = new Map([...Map.groupBy(links, (link) => link.to)].map(([block, into]) => [block, into.length]));
  const ready = blocks.filter((block) => !waiting.has(block));
  const depths = new Map(ready.map((block) => [block, 0]));
  const settled = new Map(depths);
  for (const block of ready) {
    for (const { to } of outgoing.get(block) ?? []) {
      const depth = Math.max(depths.get(to) ?? 0, (depths.get(block) ?? 0) + 1);
      depths.set(to, depth);
      waiting.set(to, (waiting.get(to) ?? 1) - 1);
      if (waiting.get(to) === 0) {
        ready.push(to);
        settled.set(to, depth);
      }
    }
  }
  return settled;
}

/**
 * Where a spot's ties would have it, and how strongly.
 * @param {Spot} spot
 * @param {Tie[]} ties
 * @returns {{x: number, weight: number}}
 */
function pull(spot, ties) {
  const weight = ties.reduce((sum, tie) => sum + tie.weight, 0);
  if (weight === 0) return { x: spot.x, weight: 0.01 };
  return { x: ties.reduce((sum, tie) => sum + tie.to.x * tie.weight, 0) / weight, weight };
}

/**
 * Moves a layer's spots as near their wishes as their order and widths allow, by pooling the
 * neighbours that would overlap.
 * @param {Spot[]} spots
 * @param {{x: number, weight: number}[]} wishes
 */
function spread(spots, wishes) {
  /** @type {{x: number, weight: number, size: number}[]} */
  const pools = [];
  let edge = 0;
  const offsets = spots.map((spot) => (edge += spot.width + GAP) - spot.width / 2);
  wishes.forEach((wish, index) => {
    const pool = { x: wish.x - offsets[index], weight: wish.weight, size: 1 };
    for (let last = pools.at(-1); last && last.x > pool.x; last = pools.at(-1)) {
      pool.x = (pool.x * pool.weight + last.x * last.weight) / (pool.weight + last.weight);
      pool.weight += last.weight;
      pool.size += last.size;
      pools.pop();
    }
    pools.push(pool);
  });
  const bases = pools.flatMap((pool) => Array.from({ length: pool.size }, () => pool.x));
  spots.forEach((spot, index) => (spot.x = bases[index] + offsets[index]));
}
