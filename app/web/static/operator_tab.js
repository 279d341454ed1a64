// The third tab: an operator's kernel files with saved cases, and what `/v1/inspect` says of them.

import { drawBudget } from "./charts/memory.js";
import { drawPipes } from "./charts/pipes.js";
import { button, byId, fill, html, prose } from "./dom.js";
import { DEFAULT_CHIP, OPERATOR_EXAMPLE } from "./examples.js";
import { buildForm, chipField, refusable, setValues } from "./fields.js";
import { describeChecks, listFindings } from "./findings.js";
import { counted, duration, sizes } from "./format.js";
import { showListing } from "./listing.js";
import { readChosen } from "./operator_files.js";
import { ask, fetchSample } from "./service.js";
import { headline } from "./summary.js";
import { Tab } from "./tab.js";
import { showTrouble } from "./trouble.js";
import { VALUES_FIELD, readValues } from "./values.js";

const CASES_FIELD = {
  name: "cases",
  wide: true,
  lines: 6,
  hint: "Each needs `host`. Save them with `tilewright inspect --run-host --save cases.jsonl`.",
};
/** `files` is JSON: a list of `{path, text}`. `shown` is the number of a case. */
const BLANK = { chip: DEFAULT_CHIP, files: "[]", cases: "", values: "", shown: "1" };

export class OperatorTab extends Tab {
  state = BLANK;
  #asked; // The request that #reply answers.
  #reply;

  constructor({ chips }, events) {
    super("operator", events);
    const fields = [chipField(chips), CASES_FIELD, VALUES_FIELD];
    buildForm(byId("operator-options"), fields, (name, text) =>
      this.type(name, { ...this.state, [name]: text }),
    );
    const guarded = (work) => (event) => work(event).catch((error) => showTrouble(error.message));
    for (const id of ["open-folder", "open-files"]) {
      byId(id).onchange = guarded(({ target }) => this.#open(target));
    }
    const example = guarded(() => this.#openExample());
    fill(byId("operator-examples"), button("One buffer", example));
  }

  restore(state) {
    if (state.chip) this.state = { ...BLANK, ...state };
  }

  /** Cases alone leave the files as they are, and the reverse. */
  async #open(input) {
    const { files, cases } = await readChosen([...input.files]);
    input.value = "";
    const opened = {
      ...(files.length && { files: JSON.stringify(files) }),
      ...(cases && { cases }),
    };
    this.go({ ...this.state, ...opened, shown: "1" });
  }

  async #openExample() {
    const [text, cases] = await Promise.all(OPERATOR_EXAMPLE.map((path) => fetchSample(path)));
    this.go({ ...BLANK, files: JSON.stringify([{ path: OPERATOR_EXAMPLE[0], text }]), cases });
  }

  showState() {
    setValues(byId("operator-options"), this.state);
  }

  async answer(signal) {
    const files = JSON.parse(this.state.files);
    const names = files.slice(0, 6).map((file) => file.path.split("/").at(-1));
    fill(byId("opened"), `${counted(files.length, "file")} open. ${names.join(", ")}`);
    const reply =
      files.length > 0 &&
      (await refusable(byId("operator-options"), () => this.#inspect(files, signal)));
    byId("inspection").hidden = !reply;
    if (!reply) return;
    const index = reply.cases[this.state.shown - 1] ? this.state.shown - 1 : 0;
    this.#listCases(reply.cases, index);
    drawCase(reply.cases[index], [...reply.notes, ...reply.assumptions], files);
  }

  async #inspect(files, signal) {
    const { chip, cases: text, values } = this.state;
    const asked = JSON.stringify([chip, this.state.files, text, values]);
    if (asked !== this.#asked) {
      const { cases } = text.trim() ? await ask("web/cases", { text }, signal) : { cases: [] };
      const request = { chip, files, cases, values: readValues(values) };
      this.#reply = await ask("v1/inspect", request, signal);
      this.#asked = asked;
    }
    return this.#reply;
  }

  #listCases(cases, shown) {
    const choice = ({ inputs, findings, estimate }, index) => {
      const errors = findings.filter((each) => each.severity === "error").length;
      const first = [inputs?.[0] ?? []].flat()[0];
      const parts = [
        first ? `${sizes(first.shape)} ${first.dtype}` : `Case ${index + 1}`,
        estimate && duration(estimate.time_us),
        errors && counted(errors, "error"),
      ];
      const choose = () => this.go({ ...this.state, shown: `${index + 1}` });
      return button(parts.filter(Boolean).join(", "), choose, {
        "aria-pressed": `${index === shown}`,
      });
    };
    fill(byId("cases"), cases.map(choice));
  }
}

function drawCase(report, notes, files) {
  const { host, estimate, reason, findings, budgets } = report;
  const refusal = host?.refused && `The host refused this case: ${host.refused}`;
  fill(
    byId("kernel-time"),
    estimate
      ? [headline(estimate), html("p", {}, describeTime(estimate))]
      : html("p", { class: "partial" }, prose(refusal || `No time is predicted: ${reason}.`)),
  );
  const showLine = showListing(byId("listing"), files, estimate?.lines ?? [], findings);
  const link = ({ path, line }) =>
    line && button(`${path}:${line}`, () => showLine(path, line), { class: "link" });
  const unnamed = findings.map(({ entry, ...finding }) => finding); // The case is shown above.
  fill(byId("kernel-verdict"), describeChecks(report, [...notes, ...(estimate?.notes ?? [])]));
  fill(byId("kernel-findings"), listFindings(unnamed, link));
  fill(byId("kernel-budgets"), budgets.map(drawBudget)).parentNode.hidden = !budgets.length;
  fill(byId("kernel-pipes"), estimate && drawPipes(estimate)).parentNode.hidden = !estimate;
}

const describeTime = ({ bottleneck, floor_us }) =>
  `Bottleneck: ${bottleneck.replace("_", " ")}. The launch and moving its bytes need at least ${duration(floor_us)}.`;
