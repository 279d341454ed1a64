// Lint findings, as both tabs list them.

import { html, prose } from "./dom.js";
import { duration } from "./format.js";

/** `actionsOf(finding)` may give buttons for a finding. */
export function listFindings(findings, actionsOf = () => []) {
  const item = (finding) =>
    html(
      "li",
      { class: `finding is-${finding.severity}` },
      html(
        "div",
        { class: "about" },
        html("b", {}, finding.severity),
        html("code", {}, finding.rule),
        finding.saving_us && html("span", {}, `saves ${duration(finding.saving_us)}`),
        actionsOf(finding),
      ),
      html("p", {}, prose(finding.message)),
      finding.help && html("p", { class: "hint" }, prose(finding.help)),
    );
  return findings.length > 0 && html("ul", { class: "findings" }, findings.map(item));
}
