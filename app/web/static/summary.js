// Predicted times: the best beside the user's, and the tilings that lost.

import { button, fill, html, prose } from "./dom.js";
import { against, describeTiling, duration, percent } from "./format.js";

const EVIDENCE = {
  measured: "supported by measured runs",
  inferred: "inferred from similar runs",
  none: "no measurements: a rough guide",
};

/** `yours` is a trial, "refused", or false while nothing has been changed. */
export function showTimes(place, best, yours) {
  fill(place, time("best", "Best", best, prose(best.why)), yourTime(yours, best));
}

function yourTime(yours, best) {
  if (yours?.estimate) {
    const { time_us, bottleneck } = yours.estimate;
    const verdict = html("strong", {}, against(time_us, best.estimate.time_us));
    return time("yours", "Yours", yours, [
      verdict,
      `. Bottleneck: ${bottleneck.replace("_", " ")}.`,
      Boolean(yours.tiling.l2_bypass) !== Boolean(best.tiling.l2_bypass) &&
        " Only one of the two bypasses L2, which defers write-back. Compare the sustained times too.",
    ]);
  }
  const words = yours
    ? html("p", { class: "error" }, "This tiling cannot run. The reason is next to the field.")
    : html("p", { class: "hint" }, "Change the tile, cores or buffers under “What if” to compare.");
  return html("div", { id: "yours", class: "time empty" }, html("h3", {}, "Yours"), words);
}

/** A predicted time, with its interval and its evidence. */
export function headline({ time_us, interval_us, evidence }) {
  const [low, high] = interval_us.map(duration);
  return html(
    "p",
    { class: "headline" },
    html("b", {}, duration(time_us)),
    html(
      "span",
      { title: "This range should contain 80% of measured times" },
      `likely ${low} to ${high}`,
    ),
    html("span", { class: `badge ${evidence}` }, EVIDENCE[evidence]),
  );
}

function time(id, title, { tiling, estimate }, verdict) {
  return html(
    "div",
    { id, class: "time" },
    html("h3", {}, title, html("span", {}, describeTiling(tiling))),
    headline(estimate),
    html(
      "p",
      { class: "sustained" },
      html("b", {}, duration(estimate.sustained_us)),
      " sustained, for consecutive calls on new data.",
    ),
    html(
      "p",
      {},
      verdict,
      ` It reaches ${percent(estimate.roofline.share_of_roof)} of the roofline limit.`,
    ),
  );
}

export function listRunnersUp({ best, alternatives, baseline }, tryOut) {
  const row = ({ tiling, estimate, why }, name) =>
    html(
      "li",
      {},
      html(
        "b",
        {},
        duration(estimate.time_us),
        html("small", {}, against(estimate.time_us, best.estimate.time_us)),
      ),
      html("div", {}, name, describeTiling(tiling), html("p", { class: "hint" }, prose(why))),
      button("Try", () => tryOut(tiling), { "aria-label": `Try ${name}${describeTiling(tiling)}` }),
    );
  const rows = [...alternatives.map((option) => row(option, "")), row(baseline, "Rule of thumb: ")];
  return html("ul", { class: "options" }, rows);
}
