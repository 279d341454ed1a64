// The code for a tiling: the kernel's files, the copies alone, and a tiling file.

import { button, copy, download, fill, html, prose } from "./dom.js";
import { sizes } from "./format.js";
import { ask, unlessRefusal } from "./service.js";

/** `copies` and `cube` are those of the tiling in `request`. */
export async function showCode(place, request, { copies, cube }, signal) {
  const kernel = await ask("v1/kernel", request, signal).catch(unlessRefusal);
  const files = [
    ...(kernel.files ?? []),
    copies.length && { path: "copies.inc", text: copies.map(copySource).join("\n\n") },
    cube && { path: "TCubeTiling.json", text: asJson(cube.tiling) },
    { path: `${request.workload.op}.tiling.json`, text: asJson({ version: 1, ...request }) },
  ].filter(Boolean);
  const open = place.querySelector("[aria-pressed=true]")?.textContent;
  fill(
    place,
    kernel.faults &&
      html("p", { class: "hint" }, "No complete kernel can be generated: ", prose(kernel.message)),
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

function viewer(files, shown) {
  const text = html("pre", { tabindex: 0, role: "region", "aria-label": "Code" });
  const tabs = files.map((file) => button(file.path, () => open(file)));
  function open(file) {
    shown = file;
    tabs.forEach((tab, index) => (tab.ariaPressed = files[index] === file));
    const pieces = file.text.split(/(\/\/.*)/);
    fill(
      text,
      pieces.map((piece, index) => (index % 2 ? html("i", {}, piece) : piece)),
    );
  }
  open(shown);
  const copier = button("Copy", () => copy(shown.text, copier), { class: "primary" });
  const saver = button("Download", () => download(shown.path, shown.text));
  return [html("div", { class: "files" }, tabs, copier, saver), text];
}
