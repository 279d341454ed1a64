// The first tab: recommend a tiling for a workload, and try changes to it.

import { drawRoofline } from "./charts/roofline.js";
import { drawMemories } from "./charts/memory.js";
import { drawTerms } from "./charts/terms.js";
import { drawTileMap } from "./charts/tile_map.js";
import { drawTimeline } from "./charts/timeline.js";
import { showCode } from "./code.js";
import { button, byId, fill, html, prose } from "./dom.js";
import { DEFAULT_CHIP, EXAMPLES } from "./examples.js";
import { refusable } from "./fields.js";
import { listFindings } from "./findings.js";
import { describeWorkload } from "./format.js";
import { ask, unlessRefusal } from "./service.js";
import { listRunnersUp, showTimes } from "./summary.js";
import { Tab } from "./tab.js";
import * as whatIf from "./what_if.js";
import { showWorkloadForm, withOperator, workloadOf } from "./workload_form.js";

export class TileTab extends Tab {
  state = { chip: DEFAULT_CHIP, ...Object.values(EXAMPLES)[0] };
  #asked; // The request that #recommendation answers.
  #recommendation;
  #trial;

  /** `catalog` has the service's operators, tiling fields and chips. */
  constructor(catalog, events) {
    super("tile", events);
    this.catalog = catalog;
    const example = ([name, workload]) =>
      button(name, () => this.go({ chip: this.state.chip, ...workload }));
    fill(byId("tile-examples"), Object.entries(EXAMPLES).map(example));
    byId("reset").onclick = () => {
      this.go(whatIf.withoutEdits(this.state));
      byId("tiling").elements[0].focus();
    };
    byId("to-code").onclick = () => byId("code").parentNode.scrollIntoView();
    addEventListener("resize", () => this.#drawToWidth());
  }

  restore(state) {
    if (state.op) this.state = { chip: DEFAULT_CHIP, dtype: "float16", ...state };
  }

  showState() {
    showWorkloadForm(byId("workload"), this.catalog, this.state, (name, text) => {
      const state = whatIf.withoutEdits(this.state);
      if (name !== "op") return this.type(name, { ...state, [name]: text });
      this.type(name, withOperator(this.catalog.operators, state, text));
      this.showState();
    });
  }

  async answer(signal) {
    const request = await refusable(byId("workload"), () => this.#recommend(signal));
    byId("what-if").hidden = byId("answer").hidden = !this.#recommendation;
    byId("what-if").inert = !request;
    if (request) await this.#try(request, signal);
    else this.#markStale("all");
  }

  async #recommend(signal) {
    const request = {
      chip: this.state.chip,
      workload: workloadOf(this.catalog.operators, this.state),
    };
    if (JSON.stringify(request) === this.#asked) return request;
    this.#recommendation = await ask("v1/recommend", request, signal);
    this.#asked = JSON.stringify(request);
    const best = this.#recommendation.best.tiling;
    whatIf.buildTilingForm(byId("tiling"), this.catalog.tiling, best, (name, text) => {
      this.type(`tiling.${name}`, whatIf.withEdit(this.state, name, text));
    });
    const tryOut = (tiling) => {
      this.go(whatIf.withTiling(this.state, best, tiling));
      byId("summary").scrollIntoView({ block: "nearest" });
    };
    fill(byId("runners-up"), listRunnersUp(this.#recommendation, tryOut));
    return request;
  }

  async #try(request, signal) {
    const { best, chip, assumptions } = this.#recommendation;
    const edited = whatIf.hasEdits(this.state);
    const tiling = whatIf.tilingOf(this.state, best.tiling);
    whatIf.showEdits(byId("tiling"), this.state, best.tiling);
    byId("reset").disabled = !edited;
    const trial = await refusable(byId("tiling"), () =>
      ask("web/trial", { ...request, tiling }, signal),
    );
    showTimes(byId("times"), best, edited && (trial ?? "refused"));
    fill(byId("followers"), trial && whatIf.describeFollowers(tiling, best.tiling, trial.tiling));
    fill(byId("tile-findings"));
    this.#markStale(trial ? "" : "charts");
    if (!trial) return this.#lint({ ...request, tiling }, signal);

    this.#trial = trial;
    fill(byId("read-as"), describeWorkload(trial.workload));
    whatIf.showSettled(byId("tiling"), trial.tiling);
    this.#draw([...assumptions, ...trial.remarks, ...trial.estimate.notes]);
    const resolved = { chip, workload: trial.workload, tiling: trial.tiling };
    await Promise.all([
      this.#lint(resolved, signal),
      showCode(byId("code"), resolved, trial, signal),
    ]);
  }

  /** Pictures of an earlier tiling are dimmed. Its code is removed, since it could be copied. */
  #markStale(parts) {
    byId("answer").dataset.stale = parts;
    if (parts) fill(byId("code"), html("p", {}, "There is no code until the error is corrected."));
  }

  /** "Yours" compares with the best, and what lint refuses to read has its error by a field. */
  async #lint(request, signal) {
    const ignore = ["slower-than-best"];
    const report = await ask("v1/lint", { ...request, ignore }, signal).catch(unlessRefusal);
    fill(byId("tile-findings"), listFindings(report.findings ?? []));
  }

  #draw(notes) {
    const { estimate, timeline } = this.#trial;
    fill(byId("memory"), drawMemories(estimate.memory));
    fill(byId("timeline"), drawTimeline(timeline, estimate));
    fill(byId("terms"), drawTerms(estimate));
    fill(
      byId("notes"),
      [...new Set(notes)].map((note) => html("li", {}, prose(note))),
    );
    this.#drawToWidth();
  }

  /** These are drawn at their real size, so that their text stays legible on a phone. */
  #drawToWidth() {
    const width = byId("tile-map").clientWidth;
    if (!this.#trial || !width) return;
    const best = whatIf.hasEdits(this.state) ? this.#recommendation.best.estimate : null;
    fill(byId("tile-map"), drawTileMap(this.#trial, width));
    fill(byId("roofline"), drawRoofline(this.#trial.estimate, best, width));
  }
}
