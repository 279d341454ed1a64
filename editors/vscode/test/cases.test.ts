import assert from "node:assert/strict";
import { test } from "node:test";
import { caseSummary, readCases, toJson } from "../src/cases";
import { caseFlags, searchFlags } from "../src/flags";
import type { CaseRun } from "../src/operator";
import { tilingValuesAt } from "../src/tiling";
import { caseParts, lineTimes, optimizationText } from "../src/words";

const CASE = '{"inputs":[{"shape":[8,16],"dtype":"half"},null],"attrs":{"mode":"a#[b"}}';

test("a file of cases is read in each form that the command reads", () => {
  const report = `${CASE.slice(0, -1)},"findings":[],"coverage":{}}`;
  for (const text of [
    `\uFEFF# shapes\r\n${CASE} // small\r\n\r\n${CASE}\r\n`,
    `${CASE},\n${CASE},`,
    JSON.stringify(JSON.parse(`[${CASE},${CASE}]`), null, 2),
    `{"id": 1, "case": ${CASE}}\n{"cases": [\n${report}\n]}`,
  ]) {
    const found = readCases(text, "cases.jsonl").map(({ call }) => toJson(call));
    assert.deepEqual(found, [CASE, CASE]);
  }
  assert.equal(caseSummary(readCases(CASE, "")[0]!.call), "half[8,16], none");
});

test("a file that is not cases names its line", () => {
  assert.throws(() => readCases(`${CASE}\n\n{"inputs": [`, "a.jsonl"), /a.jsonl:3 is not a case/);
  assert.throws(() => readCases('{"chip": "910b2"}', "runs.jsonl"), /runs.jsonl:1 is not a case/);
  assert.throws(() => readCases("{\0}\0", "a.jsonl"), /save it as UTF-8/);
  assert.throws(() => readCases("# none yet", "a.jsonl"), /contains no cases/);
});

test("a shape is read as users type it", () => {
  const inputs = (typed: string) => caseFlags(typed).map((each) => each.replace("--input=", ""));
  assert.deepEqual(inputs("8,16:half, 16：half"), ["8,16:half", "16:half"]);
  assert.deepEqual(inputs("(8, 16) 8 x 16 half none 16 fp32"), [
    "(8, 16):half",
    "8 x 16:half",
    "none",
    "16:fp32",
  ]);
  assert.deepEqual(inputs("8, 16:fp16 x=4:fp16 half[8, 16] '4:half; 2:half'"), [
    "8, 16:fp16",
    "x=4:fp16",
    "half[8, 16]",
    "4:half; 2:half",
  ]);
  assert.deepEqual(inputs("--attr axis=-1 8 --output=8 half"), [
    "--attr=axis=-1",
    "8:half",
    "--output=8:half",
  ]);
  assert.throws(() => caseFlags("half"), /does not follow a shape/);
  assert.throws(() => caseFlags("8:half --attr"), /needs a value/);
});

test("a prompt cannot make the command write a file", () => {
  assert.throws(() => caseFlags("8:half --save a.jsonl"), /--save cannot be given/);
  assert.throws(() => searchFlags("--apply"), /--apply cannot be given/);
  assert.deepEqual(searchFlags("A=1,2 B=8..48:8 --trials 6"), [
    "--vary=A=1,2",
    "--vary=B=8..48:8",
    "--trials=6",
  ]);
  assert.deepEqual(searchFlags(" "), []);
});

test("a hover finds the field that is meant, and not a variable of its name", () => {
  const host = {
    tiling_key: 3,
    tiling_data: { rows: 64, main: { size: 8 }, tail: { size: 2 }, parts: [{ end: 5 }] },
    approximate: ["tiling_data.tail"],
  };
  const at = (before: string, word: string, path = "k.cpp") =>
    tilingValuesAt(host, path, before, word).map((e) => e.text + (e.isApproximate ? "?" : ""));
  assert.deepEqual(at("n = tiling->", "rows"), ["64"]);
  assert.deepEqual(at("tiling.", "set_rows"), ["64"]);
  assert.deepEqual(at("t.tail.", "size"), ["2?"]);
  assert.deepEqual(at("part.", "size"), ["8", "2?"]);
  assert.deepEqual(at("t.parts[i].", "end"), ["5"]);
  assert.deepEqual(at("TILING_DATA_FIELD_DEF(uint32_t, ", "rows"), ["64"]);
  assert.deepEqual(at("    uint32_t ", "rows", "k_tiling.h"), ["64"]);
  assert.deepEqual(at("if (", "TILING_KEY_IS"), ["3"]);
  for (const before of ["    uint32_t ", "n = ", "this->"])
    assert.deepEqual(at(before, "rows"), []);
});

test("a case that is stale or not fully checked says so beside its time", () => {
  const line = { path: "k.cpp", call: "DataCopy", pipe: "mte2", calls: 4 };
  const lines = [
    { ...line, line: 3, us: 12.34 },
    { ...line, line: 3, us: 1, pipe: "scalar" },
    { ...line, line: 4, us: 0.1 },
  ];
  const estimate = { time_us: 20, lines, unpriced: [] } as unknown as CaseRun["estimate"];
  const { call } = readCases(CASE, "")[0]!;
  const fresh: CaseRun = {
    call,
    notes: [],
    isSaved: false,
    isStale: false,
    estimate,
    reason: null,
  };
  const coverage = { copies_seen: 2, copies_checked: 2, missing_values: [], summary: "" };
  const words = (inCase: CaseRun, change: object) =>
    caseParts(inCase, { coverage: { ...coverage, ...change } }).slice(0, -1);
  assert.deepEqual(words(fresh, { complete: true }), ["20.0 us"]);
  assert.deepEqual(words({ ...fresh, isStale: true }, {}), ["20.0 us", "stale", "partly checked"]);
  assert.deepEqual(words({ ...fresh, estimate: null }, { copies_checked: 0 }), [
    "no time",
    "not checked",
  ]);
  const labels = lineTimes({ ...fresh, isStale: true }, "k.cpp").map(({ label }) => label);
  assert.deepEqual(labels, ["stale: 12.3 us on mte2, 1.00 us on scalar"]);
});

test("a search that found nothing feasible does not read as good news", () => {
  const current = { time_us: 5, infeasible: "buffer-overflow" };
  const reply = { current, best: current, diff: "", warnings: ["a\nb"], notes: [] };
  assert.match(optimizationText(reply), /^# No feasible.*buffer-overflow\n# Warning: a b\n$/);
});
