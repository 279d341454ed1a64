// The second tab: lint pasted kernel source, or a tiling file.

import { drawBudget } from "./charts/memory.js";
import { button, byId, fill } from "./dom.js";
import { Editor } from "./editor.js";
import { DEFAULT_CHIP, LINT_EXAMPLES } from "./examples.js";
import { buildForm, chipField, refusable, setValues } from "./fields.js";
import { describeChecks, listFindings } from "./findings.js";
import { ask, fetchSample } from "./service.js";
import { Tab } from "./tab.js";
import { VALUES_FIELD, readValues } from "./values.js";

const BLANK = { chip: DEFAULT_CHIP, path: "kernel.cpp", values: "" };
const PATH_FIELD = { name: "path", label: "file name", default: BLANK.path };

export class LintTab extends Tab {
  /** Until it has a `source`, the example with its `path` is shown. */
  state = { ...BLANK, ...Object.values(LINT_EXAMPLES)[0] };
  #editor = new Editor(byId("source"), byId("gutter"));

  constructor({ chips }, events) {
    super("lint", events);
    const fields = [{ ...chipField(chips), wide: false }, PATH_FIELD, VALUES_FIELD];
    buildForm(byId("lint-options"), fields, (name, text) => this.#edit(name, text));
    byId("source").oninput = ({ target }) => {
      this.#editor.mark([]);
      this.#edit("source", target.value);
    };
    const example = ([name, file]) =>
      button(name, () => this.go({ chip: this.state.chip, ...file }));
    fill(byId("lint-examples"), Object.entries(LINT_EXAMPLES).map(example));
  }

  restore(state) {
    if (state.path || state.source) this.state = { ...BLANK, ...state };
  }

  showState() {
    setValues(byId("lint-options"), this.state);
    this.#editor.text = this.state.source ?? "";
  }

  #edit(name, text) {
    this.type(name, { ...this.state, source: this.#editor.text, [name]: text });
  }

  async answer(signal) {
    const { chip, path, values } = this.state;
    if (this.state.source === undefined) {
      const isExample = Object.values(LINT_EXAMPLES).some((example) => example.path === path);
      this.#editor.text = isExample ? await fetchSample(path, signal) : "";
    }
    const files = [{ path: path.trim() || BLANK.path, text: this.#editor.text }];
    const report = await refusable(byId("lint-options"), async () =>
      ask("v1/lint", { chip, files, values: readValues(values) }, signal),
    );
    this.#editor.mark(report?.findings ?? []);
    byId("report").hidden = !report || !files[0].text.trim();
    if (!report) return;
    fill(byId("verdict"), describeChecks(report, report.assumptions));
    fill(
      byId("lint-findings"),
      listFindings(report.findings, (each) => this.#actions(each)),
    );
    fill(byId("budgets"), report.budgets.map(drawBudget));
    byId("budget-card").hidden = !report.budgets.length;
  }

  #actions(finding) {
    const { path, line, fix } = finding;
    const apply = () => this.#editor.apply(fix.edits);
    return [
      line && button(`${path}:${line}`, () => this.#editor.select(finding), { class: "link" }),
      fix && button(`Fix${fix.safety === "safe" ? "" : " (review it)"}: ${fix.title}`, apply),
    ];
  }
}
