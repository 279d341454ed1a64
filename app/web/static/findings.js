// Findings and coverage, as all tabs show them.

import { html, prose } from "./dom.js";
import { counted, duration } from "./format.js";

const SEVERITIES = ["error", "warning", "note"];
const MOST_GAPS = 8;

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
        finding.entry && html("span", {}, finding.entry),
        finding.saving_us && html("span", {}, `saves ${duration(finding.saving_us)}`),
        actionsOf(finding),
      ),
      html("p", {}, prose(finding.message)),
      finding.help && html("p", { class: "hint" }, prose(finding.help)),
    );
  return findings.length > 0 && html("ul", { class: "findings" }, findings.map(item));
}

/** The CSS class of each line that has a finding. */
export function worstByLine(findings) {
  const worstFirst = SEVERITIES.flatMap((each) => findings.filter((f) => f.severity === each));
  return new Map(worstFirst.reverse().map(({ line, severity }) => [line, `is-${severity}`]));
}

/** The count of findings with the coverage, so that what was not checked never looks like a pass. */
export function describeChecks({ findings, coverage }, notes) {
  const counts = SEVERITIES.map((each) => [findings.filter((f) => f.severity === each).length, each])
    .filter(([count]) => count)
    .map(([count, severity]) => counted(count, severity));
  const isWhole = !coverage || (coverage.complete && coverage.copies_checked > 0);
  const none = coverage?.copies_checked ? "Only a part was checked" : "Nothing was checked";
  const gaps = (coverage?.gaps ?? [])
    .slice(0, MOST_GAPS)
    .map(({ path, line, reason }) => `${path}:${line}: ${reason}`);
  return [
    html(
      "p",
      {},
      html(
        "strong",
        { class: !isWhole && "partial" },
        counts.join(", ") || (isWhole ? "No findings" : none),
      ),
      coverage && prose(`; ${coverage.summary}`),
      ".",
    ),
    html(
      "ul",
      { class: "hint" },
      [...notes, ...gaps].map((each) => html("li", {}, prose(each))),
    ),
  ];
}
