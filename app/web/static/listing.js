// A kernel's source, with the time beside each costly line and a mark at each finding.

import { button, fill, html } from "./dom.js";
import { worstByLine } from "./findings.js";
import { counted, duration } from "./format.js";

/** Gives a function that scrolls to a path and a line. */
export function showListing(place, files, costs, findings) {
  const named = new Set([...costs, ...findings].map((each) => each.path));
  const shown = [...named].flatMap((path) => files.filter((file) => file.path === path));
  const tabs = shown.map((file) => button(file.path, () => open(file.path)));
  const rows = html("div", { class: "listing", tabindex: 0, role: "region", "aria-label": "Source" });
  const mostUs = Math.max(...costs.map((cost) => cost.us));

  function open(path, line) {
    const file = shown.find((each) => each.path === path);
    if (!file) return;
    tabs.forEach((tab, index) => (tab.ariaPressed = shown[index] === file));
    const own = costs.filter((cost) => cost.path === path);
    const marks = worstByLine(findings.filter((finding) => finding.path === path));
    const row = (text, index) =>
      html(
        "div",
        {},
        drawCosts(
          own.filter((cost) => cost.line === index + 1),
          mostUs,
        ),
        html("b", { class: marks.get(index + 1) }, `${index + 1}`),
        html("code", {}, text),
      );
    fill(rows, file.text.split(/\r\n?|\n/).map(row));
    const target = rows.children[(line ?? own[0]?.line ?? 1) - 1];
    rows.scrollTop = (target?.offsetTop ?? 0) - rows.clientHeight / 2;
    if (line) rows.scrollIntoView({ block: "nearest" });
  }
  fill(place, html("div", { class: "files" }, tabs), rows).parentNode.hidden = !shown.length;
  open(shown[0]?.path);
  return open;
}

function drawCosts(costs, mostUs) {
  const us = Math.max(0, ...costs.map((cost) => cost.us)); // A line's pipes work at the same time.
  const title = costs.map(({ calls, call, pipe }) => `${counted(calls, `${call} call`)} on ${pipe}`);
  const style = { backgroundSize: `${(100 * us) / mostUs}% 100%` };
  return html("span", us ? { class: "cost", title: title.join("; "), style } : {}, us && duration(us));
}
