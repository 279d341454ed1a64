// The six terms, each as a share of the predicted time.

import { html, prose } from "../dom.js";
import { duration, percent } from "../format.js";

const TITLES = {
  gm_bandwidth: "GM bandwidth (minimum)",
  l2: "L2 misses",
  alignment: "Alignment",
  address_conflicts: "Address conflicts",
  bank_conflicts: "Bank conflicts",
  overlap: "Missing overlap",
};

export function drawTerms({ terms, time_us }) {
  const row = ([name, { us: exactUs, note }]) => {
    const us = Number(exactUs.toFixed(2)); // As the note has it.
    const kind = name === "gm_bandwidth" ? "input" : "loss";
    const bar = html("div", {
      class: `block ${kind}`,
      style: { width: `${(100 * us) / time_us}%` },
    });
    return html(
      "li",
      {},
      html(
        "p",
        { class: "labels" },
        html("b", {}, TITLES[name]),
        `${duration(us)} (${percent(us / time_us)})`,
      ),
      html("div", { class: "track thin" }, us > 0 && bar),
      html("p", { class: "hint" }, prose(note)),
    );
  };
  return [
    html("ul", { class: "terms" }, Object.entries(terms).map(row)),
    html(
      "p",
      { class: "hint" },
      "Each bar after the first is the time saved if only that effect were ideal. They do not add up.",
    ),
  ];
}
