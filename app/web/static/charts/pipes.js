// The slowest core of a kernel that was read, with a lane for each pipe.

import { html } from "../dom.js";
import { duration, percent } from "../format.js";

const KINDS = { mte2: "input", mte1: "input", mte3: "output", fixpipe: "output" };

export function drawPipes({ timeline, pipes, time_us, launch_us }) {
  const runningUs = time_us - launch_us;
  const calls = timeline.filter((bar) => bar.line);
  const endUs = Math.max(0, ...calls.map((bar) => bar.end_us)) || runningUs;
  const isMixed = new Set(pipes.map((each) => each.core)).size > 1;
  const draw = ({ pipe, call, line, start_us, end_us }) =>
    html(
      "div",
      {
        class: `block ${KINDS[pipe] ?? "temporary"}`,
        style: {
          left: `${(100 * start_us) / endUs}%`,
          width: `${(100 * (end_us - start_us)) / endUs}%`,
        },
        title: `${call}, line ${line}`,
      },
      html("span", {}, `${line}`),
    );
  const lane = ({ core, pipe, busy_us, memory_wait_us }) => [
    html("span", {}, isMixed ? `${core}: ${pipe}` : pipe),
    html(
      "div",
      { class: "track", "aria-hidden": "true" },
      calls.filter((bar) => bar.core === core && bar.pipe === pipe).map(draw),
    ),
    html("span", { class: "hint" }, `${percent((busy_us + memory_wait_us) / runningUs)} busy`),
  ];
  const ticks = [0, endUs / 2, endUs].map((us) => html("span", {}, duration(us)));
  return [
    html(
      "div",
      { class: "lanes" },
      pipes.map(lane),
      html("span", {}),
      html("p", { class: "labels hint" }, ticks),
    ),
    html(
      "p",
      { class: "hint" },
      `A simulation of ${duration(endUs)} of the ${duration(runningUs)} after the launch. `,
      "Each bar is a call, with its line number.",
    ),
  ];
}
