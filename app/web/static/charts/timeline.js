// The busiest core's first rounds, with a lane for each pipe.

import { html } from "../dom.js";
import { counted, duration, percent, whole } from "../format.js";

const LANES = {
  mte2: { title: "Load", kind: "input" },
  mte1: { title: "To L0", kind: "input" },
  scalar: { title: "Scalar", kind: "temporary" },
  vector: { title: "Compute", kind: "temporary" },
  cube: { title: "Cube", kind: "temporary" },
  mte3: { title: "Store", kind: "output" },
  vector_mte2: { title: "Vector load", kind: "input" },
  vector_mte3: { title: "Vector store", kind: "output" },
};

export function drawTimeline({ bars, rounds, rounds_shown }, estimate) {
  const runningUs = estimate.time_us - estimate.launch_us;
  const endUs = Math.max(...bars.map((bar) => bar.end_us), rounds === rounds_shown ? runningUs : 0);
  const span = (from, to) => ({
    left: `${(100 * from) / endUs}%`,
    width: `${(100 * (to - from)) / endUs}%`,
  });

  function lane([pipe, { title, kind }]) {
    const busyUs = estimate.pipes_us[pipe] ?? 0;
    const draw = ({ round, start_us, end_us, wait_us }) => [
      html(
        "div",
        {
          class: `block ${kind}${round % 2 ? " second" : ""}`,
          style: span(start_us, end_us - wait_us),
        },
        html("span", {}, `${round + 1}`),
      ),
      wait_us > endUs / 500 &&
        html("div", { class: "wait", style: span(end_us - wait_us, end_us) }),
    ];
    const own = bars.filter((bar) => bar.pipe === pipe);
    return (
      busyUs > 0 && [
        html("span", {}, title),
        html("div", { class: "track", "aria-hidden": "true" }, own.map(draw)),
        html("span", { class: "hint" }, `${percent(busyUs / runningUs)} busy`),
      ]
    );
  }
  const ticks = [0, endUs / 2, endUs].map((us) => html("span", {}, duration(us)));
  const shown =
    rounds === rounds_shown
      ? counted(rounds, "round")
      : `the first ${rounds_shown} of ${whole(rounds)} rounds`;
  return [
    wholeTask(estimate),
    html(
      "div",
      { class: "lanes" },
      Object.entries(LANES).map(lane),
      html("span", {}),
      html("p", { class: "labels hint" }, ticks),
    ),
    html(
      "p",
      { class: "hint" },
      `The prediction for ${shown} after the launch. Stripes show waits for memory.`,
    ),
  ];
}

function wholeTask({ launch_us, time_us }) {
  const launch = html("div", {
    class: "block loss",
    style: { width: `${(100 * launch_us) / time_us}%` },
  });
  return html(
    "div",
    { class: "task" },
    html(
      "p",
      { class: "labels hint" },
      html("span", {}, `launch ${duration(launch_us)}`),
      `rounds ${duration(time_us - launch_us)}`,
    ),
    html("div", { class: "track thin" }, launch),
  );
}
