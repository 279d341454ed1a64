// The roofline, on logarithmic axes.

import { html, svg } from "../dom.js";
import { compact, percent, rounded } from "../format.js";

const HEIGHT = 330;
const MARGIN = { left: 48, right: 16, top: 24, bottom: 38 };
const WORK = {
  "GB/s": "bytes moved",
  "elements/s": "elements",
  "updates/s": "updates",
  TFLOPS: "FLOP",
};

/** A scale over whole powers of ten that holds `values`, with its ticks. */
function logScale(values, from, to) {
  const low = Math.floor(Math.log10(Math.min(...values) / 1.5));
  const high = Math.ceil(Math.log10(Math.max(...values) * 1.5));
  const at = (value) => from + ((Math.log10(value) - low) / (high - low)) * (to - from);
  const stride = Math.ceil((high - low) / 6);
  const powers = Array.from(
    { length: Math.floor((high - low) / stride) + 1 },
    (_, n) => low + n * stride,
  );
  return { at, least: 10 ** low, most: 10 ** high, ticks: powers.map((power) => 10 ** power) };
}

/** `best` is a second estimate to mark, or null. */
export function drawRoofline(estimate, best, width) {
  const {
    work_per_byte: work,
    memory_roof,
    compute_roof,
    bound,
    share_of_roof,
  } = estimate.roofline;
  const { value, unit } = estimate.throughput;
  const slope = memory_roof / work;
  const ridge = compute_roof ? compute_roof / slope : work;
  const [right, bottom] = [width - MARGIN.right, HEIGHT - MARGIN.bottom];
  const x = logScale([work / 2, work * 2, ridge / 2, ridge * 2], MARGIN.left, right);
  const roofAt = (each) => Math.min(slope * each, compute_roof ?? Infinity);
  const y = logScale(
    [value, best?.throughput.value ?? value, roofAt(x.least), roofAt(x.most)],
    bottom,
    MARGIN.top,
  );
  const roof = [x.least, ridge, x.most].map((each) => `${x.at(each)},${y.at(roofAt(each))}`);
  const text = (left, top, anchor, words, kind = "axis") =>
    svg("text", { x: left, y: top, "text-anchor": anchor, class: kind }, words);

  function dot({ throughput, roofline }, kind, name, side) {
    const [cx, cy] = [x.at(roofline.work_per_byte), y.at(throughput.value)];
    const label = text(cx + 8 * side, cy + 16, side > 0 ? "start" : "end", name, "name");
    return [svg("circle", { cx, cy, r: 5.5, class: `dot ${kind}` }), label];
  }
  const rate = (amount) =>
    unit.includes("s/s") ? `${compact(amount)} ${unit}` : `${rounded(amount)} ${unit}`;
  const summary = `${rate(value)}: ${percent(share_of_roof)} of the ${bound} limit of ${rate(roofAt(work))}.`;
  const picture = svg(
    "svg",
    { width, height: HEIGHT, role: "img", "aria-label": summary },
    x.ticks.map((tick) => [
      svg("path", { class: "grid", d: `M${x.at(tick)} ${MARGIN.top}V${bottom}` }),
      text(x.at(tick), bottom + 15, "middle", compact(tick)),
    ]),
    y.ticks.map((tick) => [
      svg("path", { class: "grid", d: `M${MARGIN.left} ${y.at(tick)}H${right}` }),
      text(MARGIN.left - 6, y.at(tick) + 4, "end", compact(tick)),
    ]),
    text(0, 11, "start", unit),
    text((MARGIN.left + right) / 2, HEIGHT - 4, "middle", `${WORK[unit]} per operand byte`),
    svg("polyline", { class: "roof", points: roof.join(" ") }),
    compute_roof &&
      text(right - 4, y.at(compute_roof) - 7, "end", `compute: ${rate(compute_roof)}`),
    best && dot(best, "best", "best", -1),
    dot(estimate, best ? "yours" : "best", best ? "yours" : "best", 1),
  );
  return [picture, html("p", { class: "hint" }, summary)];
}
