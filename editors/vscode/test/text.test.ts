import assert from "node:assert/strict";
import { test } from "node:test";
import { coordinates, linesOf } from "../src/spans";
import { copyMarkdown, statusParts } from "../src/words";
import { readWorkload } from "../src/workload";

test("columns in characters become UTF-16 units, with any line ends", () => {
  const lines = linesOf("a\r\n/* 搬运😀 */ Copy();\n");
  assert.deepEqual(
    coordinates(lines, { line: 2, column: 11, end_line: 2, end_column: 15 }),
    [1, 11, 1, 15],
  );
  assert.deepEqual(coordinates(lines, { line: 2 }), [1, 0, 1, 18]);
  assert.deepEqual(coordinates(lines, { line: null }), [0, 0, 0, 1]);
});

test("a workload is read as users type it", () => {
  const add = { op: "add", shape: "8,16", dtype: "fp16" };
  for (const line of [
    "add 8,16 fp16",
    " add fp16 8， 16",
    "add DTYPE = fp16 shape='8,16'",
    JSON.stringify(add),
  ]) {
    assert.deepEqual(readWorkload(line), add);
  }
  assert.deepEqual(readWorkload('fused (8, 16) half formula="s = x * 2; y = s"'), {
    op: "fused",
    shape: "(8,16)",
    dtype: "half",
    formula: "s = x * 2; y = s",
  });
  assert.throws(() => readWorkload("fused 8 half formula=x + y"), /quote a value/);
});

test("a hover shows what is unknown, and keeps markup as text", () => {
  const span = { path: "k.cpp", line: 1, column: 1, end_line: 1, end_column: 2 };
  const fields = [{ name: "[a](b)|", value: [4, null], unit: "bytes" }];
  const call = {
    ...span,
    api: "DataCopy",
    src: "gm",
    dst: "ub",
    fields,
    moved_bytes: null,
    checked: false,
  };
  const markdown = copyMarkdown(call);
  assert.ok(markdown.includes(String.raw`| \[a\]\(b\)\| | **\[4\, unknown\]** | &emsp;bytes |`));
  assert.match(markdown, /an unknown size[^]*Not fully checked/);
});

test("the status bar shows the fullest kernel, and marks a lower bound", () => {
  const budget = { kernel: "k", path: "k.cpp", line: 1, usable_bytes: 188160, buffers: [] };
  const parts = statusParts({
    coverage: { copies_seen: 3, copies_checked: 1, missing_values: [], summary: "" },
    budgets: [
      { ...budget, used_bytes: 32, complete: true },
      { ...budget, used_bytes: 32768, complete: false },
    ],
  });
  assert.deepEqual(parts, ["1/3 copies", "UB ≥ 32/183.8 KiB"]);
});
