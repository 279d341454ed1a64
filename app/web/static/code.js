// The code for a tiling: the kernel's files, the copies alone, and a tiling file.

import { button, copy, fill, html, prose } from "./dom.js";
import { sizes } from "./format.js";
import { ask, unlessRefusal } from "./service.js";

/** `best` is the recommended option, if that is the tiling in `request`. */
export async function showCode(place, request, best, signal) {
  const kernel = await ask("v1/kernel", request, signal).catch(unlessRefusal);
  const files = [
    ...(kernel.files ?? []),
    best && { path: "copies", text: best.copies.map(copySource).join("\n\n") },
    best?.cube && { path: "TCubeTiling", text: asJson(best.cube.tiling) },
    { path: `${request.workload.op}.tiling.json`, text: asJson({ version: 1, ...request }) },
  ].filter(Boolean);
  const open = place.querySelector("[aria-pressed=true]")?.textContent;
  fill(
    place,
    kernel.faults && html("p", { class: "hint" }, "No whole kernel: ", prose(kernel.message)),
    viewer(files, files.find((file) => file.path === open) ?? files[0]),
  );
}

const copySource = ({ operand, extent, start, source }) =>
  `// ${operand}: the tile of ${sizes(extent)} at [${start.join(", ")}]\n${source.ascend_c}`;

/** Indented, with each list of numbers on one line. */
const asJson = (value) =>
  JSON.stringify(value, null, 2).replace(/\[\n[\d\s,-]+\]/g, (list) =>
    list.replace(/\s+/g, "").replaceAll(",", ", "),
  );

function viewer(files, first) {
  const text = html("pre", { tabindex: 0, role: "region", "aria-label": "Code" });
  const tabs = files.map((file) => button(file.path, () => open(file)));
  function open(file) {
    tabs.forEach((tab, index) => (tab.ariaPressed = files[index] === file));
    const pieces = file.text.split(/(\/\/.*)/);
    fill(
      text,
      pieces.map((piece, index) => (index % 2 ? html("i", {}, piece) : piece)),
    );
  }
  open(first);
  const copier = button("Copy", () => copy(text.textContent, copier), { class: "primary" });
  return [html("div", { class: "files" }, tabs, copier), text];
}
