// The second tab: lint pasted kernel source, or a tiling file.

import { drawBudget } from "./charts/memory.js";
import { button, byId, fill, html, prose } from "./dom.js";
import { Editor } from "./editor.js";
import { DEFAULT_CHIP, LINT_EXAMPLES } from "./examples.js";
import { buildForm, chipField, refusable, setValues } from "./fields.js";
import { listFindings } from "./findings.js";
import { counted } from "./format.js";
import { Refusal, ask, latest } from "./service.js";

const BLANK = { chip: DEFAULT_CHIP, path: "kernel.cpp", values: "" };
const FIELDS = [
  {
    name: "path",
    label: "file name",
    default: BLANK.path,
    hint: "A tiling file ends in .json or .yaml.",
  },
  {
    name: "values",
    wide: true,
    hint: "Known only at run time: `rows=64; length=1..4096; T=half`.",
  },
];

export class LintTab {
  /** Until it has a `source`, the first example is shown. */
  state = { ...BLANK, ...Object.values(LINT_EXAMPLES)[0] };
  #editor = new Editor(byId("source"), byId("gutter"));

  constructor({ chips }, onChange) {
    this.onChange = onChange;
    this.refresh = latest(byId("lint"), (signal) => this.#lint(signal));
    const fields = [{ ...chipField(chips), wide: false }, ...FIELDS];
    buildForm(byId("lint-options"), fields, (name, text) => this.#type(name, text));
    byId("source").oninput = ({ target }) => {
      this.#editor.mark([]);
      this.#type("source", target.value);
    };
    const example = ([name, file]) =>
      button(name, () => this.#go({ chip: this.state.chip, ...file }));
    fill(byId("lint-examples"), Object.entries(LINT_EXAMPLES).map(example));
  }

  show(state) {
    if (state.path || state.source) this.state = { ...BLANK, ...state };
    setValues(byId("lint-options"), this.state);
    byId("source").value = this.state.source ?? "";
    this.refresh.now();
  }

  #go(state) {
    this.show(state);
    this.onChange({ step: true });
  }

  #type(name, text) {
    this.state = { ...this.state, source: byId("source").value, [name]: text };
    this.refresh.soon();
    this.onChange();
  }

  async #lint(signal) {
    const { chip, path, source, values } = this.state;
    if (source === undefined) byId("source").value = await sample(path, signal);
    const files = [{ path: path.trim() || BLANK.path, text: byId("source").value }];
    const report = await refusable(byId("lint-options"), async () =>
      ask("v1/lint", { chip, files, values: readValues(values) }, signal),
    );
    this.#editor.mark(report?.findings ?? []);
    byId("report").hidden = !report || !files[0].text.trim();
    if (!report) return;
    fill(byId("verdict"), verdict(report));
    fill(
      byId("lint-findings"),
      listFindings(report.findings, (each) => this.#actions(each, files[0].text)),
    );
    fill(byId("budgets"), report.budgets.map(drawBudget));
    byId("budget-card").hidden = !report.budgets.length;
  }

  #actions(finding, linted) {
    const { path, line, fix } = finding;
    const apply = () => {
      if (byId("source").value !== linted) return; // The edits' positions are out of date.
      this.#go({ ...this.state, source: this.#editor.edited(fix.edits) });
      this.#editor.select({ line: fix.edits[0].line });
    };
    return [
      line && button(`${path}:${line}`, () => this.#editor.select(finding), { class: "link" }),
      fix && button(`Fix${fix.safety === "safe" ? "" : " (review it)"}: ${fix.title}`, apply),
    ];
  }
}

async function sample(path, signal) {
  if (!Object.values(LINT_EXAMPLES).some((example) => example.path === path)) return "";
  return (await fetch(`assets/samples/${path}`, { signal })).text();
}

/** `a=1, b=2,4; c=1..9`: each value runs up to the next name. */
function readValues(text) {
  const [before, ...pieces] = text.normalize("NFKC").split(/([A-Za-z_][\w.:>-]*)\s*(?<!\.)=/);
  if (before.trim()) throw refusal(`"${before.trim()}" has no name; write it like rows=64`);
  const values = new Map();
  for (let index = 0; index < pieces.length; index += 2) {
    if (values.has(pieces[index]))
      throw refusal(`${pieces[index]} is given twice; list them as 1,2`);
    values.set(pieces[index], pieces[index + 1].replace(/[\s,;]+$/, "").trim());
  }
  return Object.fromEntries(values);
}

const refusal = (msg) => new Refusal([{ loc: ["values"], msg }]);

/** The coverage stands beside the count, so that no findings is not mistaken for a pass. */
function verdict({ findings, coverage, assumptions }) {
  const counts = ["error", "warning", "note"]
    .map((severity) => [findings.filter((each) => each.severity === severity).length, severity])
    .filter(([count]) => count)
    .map(([count, severity]) => counted(count, severity));
  return [
    html("strong", {}, counts.join(", ") || "No findings"),
    coverage && prose(`; ${coverage.summary}`),
    ". ",
    assumptions.join(" "),
  ];
}
