// The tensor cut into tiles, coloured by core. Pointing at a tile, or the arrow keys, describe it.

import { html, svg } from "../dom.js";
import { counted, sizes, whole } from "../format.js";

const MARGIN = { left: 2, top: 20 };
const MAX_HEIGHT = 384;
const MAX_CELL = 64;
const MIN_CELL = 7; // So that a sliver of a tail can still be seen.
const LABEL = { width: 18, height: 13 };
const ARROWS = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };

const sum = (numbers) => numbers.reduce((all, each) => all + each, 0);
const product = (numbers) => numbers.reduce((all, each) => all * each, 1);
// Steps of the golden angle keep neighbouring cores far apart in hue.
const colour = (core) => `oklch(var(--tile-tone) ${(250 + 137.5 * (core ?? 0)) % 360})`;

export function drawTileMap({ tiles: map, workload, tiling }, fullWidth) {
  const width = fullWidth - 2 * MARGIN.left;
  const grid =
    map.view.length > 1 ? layOutGrid(map.rows, width) : layOutWrapped(map.rows[0], width);
  const cells = grid.flat();
  const height = Math.max(...cells.map((cell) => cell.y + cell.height));
  const cursor = svg("rect", { class: "cursor" });
  const readout = html(
    "p",
    { class: "readout", "aria-live": "polite" },
    "Point at a tile, or use the arrow keys.",
  );
  let at = [0, 0];

  function point(row, column) {
    const cell = grid[row]?.[column];
    if (!cell) return;
    at = [row, column];
    for (const [name, value] of Object.entries(box(cell))) cursor.setAttribute(name, value);
    readout.textContent = describeTile(cell.tile, map);
  }
  function onkeydown(event) {
    const step = ARROWS[event.key];
    if (!step) return;
    event.preventDefault();
    point(at[0] + step[0], at[1] + step[1]);
  }
  const square = (cell, row, column) =>
    svg("rect", {
      ...box(cell),
      class: "tile",
      style: { fill: colour(cell.tile.core), "fill-opacity": cell.tile.skipped ? 0.15 : 1 },
      onpointerenter: () => point(row, column),
    });
  const picture = svg(
    "svg",
    {
      width: fullWidth,
      height: height + MARGIN.top + 2,
      viewBox: [-MARGIN.left, -MARGIN.top, fullWidth, height + MARGIN.top + 2].join(" "),
      class: "tile-map",
      tabindex: 0,
      role: "application",
      "aria-label": "Tiles by core. The arrow keys move between tiles.",
      onkeydown,
      onfocus: () => point(...at),
    },
    hatching(),
    svg("text", { y: -7, class: "axis" }, axes(map, workload)),
    grid.map((row, down) => row.map((cell, across) => square(cell, down, across))),
    cells
      .filter((cell) => cell.tile.tail)
      .map((cell) => svg("rect", { ...box(cell), class: "tail" })),
    svg("path", { class: "parts", d: partEdges(grid) }),
    coreLabels(grid, height),
    cursor,
  );
  return [picture, readout, html("p", { class: "hint" }, caption(map, cells, tiling))];
}

const box = ({ x, y, width, height }) => ({ x, y, width, height });

/** Where each of a row of things starts, and its size, in proportion to `lengths`. */
function spread(lengths, room) {
  const total = sum(lengths);
  const shares = lengths.map((length) => Math.max(length / total, MIN_CELL / room));
  const pixels = shares.map((share) => (share * room) / sum(shares));
  return pixels.map((size, index) => ({ start: sum(pixels.slice(0, index)), size }));
}

function layOutGrid(rows, width) {
  const height = Math.min(MAX_HEIGHT, rows.length * MAX_CELL);
  const across = spread(
    rows[0].map((tile) => tile.extent.at(-1)),
    width,
  );
  const down = spread(
    rows.map(([tile]) => product(tile.extent.slice(0, -1))),
    height,
  );
  return rows.map((row, r) =>
    row.map((tile, c) => ({
      tile,
      x: across[c].start,
      width: across[c].size,
      y: down[r].start,
      height: down[r].size,
    })),
  );
}

/** One axis, wrapped like text. */
function layOutWrapped(tiles, width) {
  const perRow = Math.min(tiles.length, 16);
  const rows = Array.from({ length: Math.ceil(tiles.length / perRow) }, (_, row) =>
    tiles.slice(row * perRow, (row + 1) * perRow),
  );
  const longest = Math.max(...tiles.map((tile) => tile.extent[0]));
  const [step, height] = [width / perRow, Math.min(MAX_CELL, MAX_HEIGHT / rows.length)];
  const share = (tile) => Math.max(tile.extent[0] / longest, MIN_CELL / step);
  return rows.map((row, r) =>
    row.map((tile, c) => ({ tile, x: c * step, y: r * height, width: step * share(tile), height })),
  );
}

const hatching = () =>
  svg(
    "pattern",
    {
      id: "hatching",
      width: 5,
      height: 5,
      patternUnits: "userSpaceOnUse",
      patternTransform: "rotate(45)",
    },
    svg("rect", { width: 1.5, height: 5 }),
  );

/** A heavy line before the first tile of each further input. */
function partEdges(grid) {
  const cells = grid.flat();
  const starts = cells.filter((cell, index) => cell.tile.part > cells[index - 1]?.tile.part);
  return starts.map(({ x, y, height }) => `M${x} ${y}v${height}`).join("");
}

/** A core's number, where its patch of tiles starts and no other number is in the way. */
function coreLabels(grid, height) {
  const near = (a, b) => Math.abs(a.x - b.x) < LABEL.width && Math.abs(a.y - b.y) < LABEL.height;
  const starts = grid.flatMap((row, r) =>
    row.filter(({ tile }, c) => {
      const neighbours = [c ? row[c - 1] : grid[r - 1]?.at(-1), grid[r - 1]?.[c]];
      return neighbours.every((other) => other?.tile.core !== tile.core);
    }),
  );
  const labels = [];
  for (const cell of starts) {
    const x = cell.x + Math.max(Math.min(cell.width / 2, 30), 8);
    const y = Math.min(Math.max(cell.y + cell.height / 2, 6), height - 4);
    // On thin stripes, every other number steps aside.
    const places = cell.width > 4 * LABEL.width ? [x, x + LABEL.width] : [x];
    const free = places.find((each) => !labels.some((other) => near({ x: each, y }, other)));
    if (free) labels.push({ x: free, y, core: cell.tile.core });
  }
  return labels.map(({ x, y, core }) => svg("text", { x, y, class: "core" }, `${core ?? "all"}`));
}

function axes({ view }, { op }) {
  if (op === "matmul")
    return `C: ${view[0] > 1 ? `${view[0]} batches of ` : ""}m ${view[1]} ↓  n ${view[2]} →`;
  if (op === "attention") return `Scores: queries ${sizes(view.slice(0, -1))} ↓  keys ${view[4]} →`;
  if (view.length === 1) return `${whole(view[0])} elements, as one wrapped row →`;
  return `${sizes(view.slice(0, -1))} ↓  ${view.at(-1)} →`;
}

function describeTile({ start, extent, core, tail, part, skipped }, map) {
  if (skipped) return `Skipped: the causal mask hides the tile at [${start.join(", ")}]`;
  const who = core === null ? "Every core" : `Core ${core}`;
  const input = map.parts > 1 ? `, from input ${part}` : "";
  return `${who}: ${tail ? "a tail block" : "a tile"} of ${sizes(extent)} at [${start.join(", ")}]${input}`;
}

function caption({ counts, reduced, parts, busy_cores }, cells, tiling) {
  const total = product(counts);
  const grid = counts.filter((count) => count > 1).length > 1 ? ` (${sizes(counts)})` : "";
  const sentences = [
    `${counted(total, "tile")}${grid} on ${counted(busy_cores, "core")}, coloured and numbered by core.`,
    busy_cores < tiling.cores &&
      `${counted(tiling.cores - busy_cores, "core")} launched with no work.`,
    cells.length < total &&
      `${whole(cells.length)} evenly spaced tiles are shown, with the first and the last.`,
    cells.some((cell) => cell.tile.tail) && "Striped tiles are tail blocks.",
    cells.some((cell) => cell.tile.skipped) && "The causal mask skips the pale tiles.",
    parts > 1 && `Thick lines separate the ${whole(parts)} inputs.`,
    reduced.length > 0 &&
      `Each reduction, along axis ${reduced.join(" and ")}, uses ${counted(tiling.reduce_splits, "core")}.`,
    tiling.l2_slices > 1 && `The work is done in ${tiling.l2_slices} L2 slices, one after another.`,
  ];
  return sentences.filter(Boolean).join(" ");
}
