// Local memories as address maps, with each buffer where it lies.

import { html } from "../dom.js";
import { bytes, percent, whole } from "../format.js";

export const drawMemories = (memories) =>
  Object.entries(memories).map(([name, memory]) => {
    const blocks = memory.buffers.map((buffer) => ({
      name: buffer.name,
      kind: `${buffer.role}${buffer.set % 2 ? " second" : ""}`,
      start: buffer.offset_bytes,
      size: buffer.size_bytes,
      placed: true,
    }));
    return drawMemory(name.replace("_", " ").toUpperCase(), memory, blocks, name === "ub");
  });

/** A linted kernel's UB. Buffers whose address is not known follow each other. */
export function drawBudget(budget) {
  let end = 0;
  const blocks = budget.buffers
    .filter((item) => item.buffers && item.buffer_bytes)
    .map((item) => {
      const [start, size] = [item.address ?? end, item.buffers * item.buffer_bytes];
      end = Math.max(end, start + size);
      return { name: item.name, kind: "input", start, size, placed: item.address !== null };
    });
  return drawMemory(`${budget.kernel}${budget.complete ? "" : ", at least"}`, budget, blocks, true);
}

function drawMemory(title, { used_bytes, usable_bytes }, blocks, listed) {
  const end = Math.max(usable_bytes, ...blocks.map((block) => block.start + block.size));
  const span = (start, size) => ({
    left: `${(100 * start) / end}%`,
    width: `${(100 * size) / end}%`,
  });
  const draw = ({ name, kind, start, size }) =>
    html(
      "div",
      { class: `block ${kind}`, style: span(start, size), title: `${name}: ${whole(size)} B` },
      html("span", {}, name),
    );
  const excess = end > usable_bytes && {
    class: "excess",
    style: span(usable_bytes, end - usable_bytes),
  };
  const usage = `${bytes(used_bytes)} of ${bytes(usable_bytes)} (${percent(used_bytes / usable_bytes)})`;
  return html(
    "div",
    { class: "memory" },
    html(
      "p",
      { class: "labels" },
      html("b", {}, title),
      html("span", { class: excess && "error" }, usage),
    ),
    html(
      "div",
      { class: "track", role: "img", "aria-label": `${title}: ${usage}` },
      blocks.map(draw),
      excess && html("div", excess),
    ),
    listed && legend(blocks),
  );
}

function legend(blocks) {
  const entry = ([name, sets]) =>
    html(
      "li",
      {},
      html("i", { class: `swatch ${sets[0].kind}` }),
      html("code", {}, name),
      ` ${sets.length > 1 ? `${sets.length} × ` : ""}${bytes(sets[0].size)}`,
      sets[0].placed && ` at ${sets.map((block) => block.start).join(", ")}`,
    );
  const byName = new Map();
  for (const block of blocks) byName.set(block.name, [...(byName.get(block.name) ?? []), block]);
  return html("ul", { class: "legend" }, [...byName].map(entry));
}
