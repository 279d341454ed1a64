import assert from "node:assert/strict";
import { test } from "node:test";
import {
  buildFiles,
  type Disk,
  isSourceOf,
  kindOf,
  operatorAbove,
  sourcesUnder,
  withIncludes,
} from "../src/sources";

function diskOf(files: Record<string, string>): Disk {
  return {
    root: "/w",
    read: async (path) => files[path],
    async list(folder) {
      const below = Object.keys(files).filter((path) => path.startsWith(`${folder}/`));
      const parts = below.map((path) => path.slice(folder.length + 1).split("/"));
      const kinds = new Map(parts.map(([name = "", ...rest]) => [name, rest.length > 0]));
      return [...kinds].map(([name, isFolder]) => ({ name, isFolder }));
    },
  };
}

test("only Ascend C and tiling files are sent", () => {
  assert.equal(
    kindOf("/w/add.asc", () => "__aicore__ void f();"),
    "kernel",
  );
  assert.equal(
    kindOf("/w/Add.Tiling.YAML", () => ""),
    "tiling",
  );
  assert.equal(
    kindOf("/w/main.cpp", () => "int main() {}"),
    undefined,
  );
  assert.equal(
    kindOf("/w/notes.json", () => '"AscendC"'),
    undefined,
  );
});

test("includes are followed once each, and never out of the workspace", async () => {
  const disk = diskOf({
    "/w/op/a.h": '#include "b.h"\n#include "../../w2/other.h"\n#include "key.pem"',
    "/w/common/b.h": '#include "../op/a.h"',
    "/w/op/key.pem": "",
    "/w2/other.h": "",
  });
  const found = await withIncludes(disk, new Map([["/w/op/k.cpp", '#include "a.h"']]));
  assert.deepEqual([...found.keys()], ["/w/op/k.cpp", "/w/op/a.h", "/w/common/b.h"]);
});

test("an operator's kernel comes with headers from other operators and include folders", async () => {
  const disk = diskOf({
    "/w/CMakeLists.txt": "",
    "/w/nn/add/op_kernel/add.cpp": '#include "../norm/base.h"\n#include <far.inc>',
    "/w/nn/add/op_kernel/arch35/add.h": "",
    "/w/nn/add/op_kernel/tests/main.cpp": "",
    "/w/math/norm/op_kernel/base.h": "",
    "/w/third/far.inc": "",
  });
  const own = await sourcesUnder(disk, "/w/nn/add/op_kernel");
  assert.deepEqual(
    [...(await withIncludes(disk, own, ["/w/third"])).keys()],
    [
      "/w/nn/add/op_kernel/add.cpp",
      "/w/nn/add/op_kernel/arch35/add.h",
      "/w/math/norm/op_kernel/base.h",
      "/w/third/far.inc",
    ],
  );
  assert.equal(await operatorAbove(disk, "/w/nn/add/op_kernel/arch35/add.h"), "/w/nn/add");
  assert.equal(await operatorAbove(disk, "/w/nn/add/cases.jsonl"), "/w/nn/add");
  assert.equal(await operatorAbove(disk, "/w/third/far.inc"), undefined);
  assert.ok(isSourceOf("/w/nn/add/op_host/add.cpp", "/w/nn/add"));
  assert.ok(!isSourceOf("/w/nn/add/op_kernel/tests/main.cpp", "/w/nn/add"));
  assert.ok(!isSourceOf("/w/nn/add2/op_kernel/add.cpp", "/w/nn/add"));
});

test("a build file is sent only if it mentions auto-sync", async () => {
  const disk = diskOf({
    "/CMakeLists.txt": "--cce-auto-sync=on",
    "/w/CMakeLists.txt": "project(ops)",
    "/w/add/op_host/CMakeLists.txt": "--cce-auto-sync=off",
    "/w/scripts/kernel/binary_config/ascendc_config.json": '[{"auto_sync": false}]',
  });
  assert.deepEqual(
    [...(await buildFiles(disk, ["/w/add/op_kernel/add.cpp"])).keys()],
    ["/w/add/op_host/CMakeLists.txt", "/w/scripts/kernel/binary_config/ascendc_config.json"],
  );
});
