"""Compile a table's header into a host program, and read its answers as tilings."""

import json
import re
import subprocess

FLAGS = ["-std=c++11", "-Wall", "-Wextra", "-Wshadow", "-Wconversion", "-pedantic", "-Werror"]
TRAPS = ["-fsanitize=undefined", "-fsanitize-undefined-trap-on-error"]
MAIN = """
#include "table.h"
#include "table.h"
#include <stdio.h>
void Print(const char *key, long long value) { printf("\\"%%s\\": %%lld, ", key, value); }
template <int N> void Print(const char *key, const int64_t (&values)[N]) {
    printf("\\"%%s\\": [", key);
    for (int i = 0; i < N; ++i) printf("%%s%%lld", i ? ", " : "", (long long)values[i]);
    printf("], ");
}
int main() {
    for (long long sizes[%(count)d];;) {
        for (long long &size : sizes) if (scanf("%%lld", &size) != 1) return 0;
        %(namespace)s::Tiling tiling;
        if (!%(namespace)s::Choose(%(arguments)s, tiling)) { puts("null"); continue; }
        printf("{");
        %(prints)s
        puts("\\"end\\": 0}");
    }
}
"""


def answers(reply, shapes, directory):
    """What the compiled header chooses for each shape: a tiling, or None if it is out of range."""
    struct = re.search(r"^struct Tiling \{(.*?)^\};", reply.header, re.S | re.M)[1]
    members = re.findall(r"^    (?:int|int64_t|bool) (\w+)", struct, re.M)
    main = MAIN % {
        "count": len(reply.sizes),
        "namespace": reply.namespace,
        "arguments": ", ".join(f"sizes[{index}]" for index in range(len(reply.sizes))),
        "prints": " ".join(f'Print("{member}", tiling.{member});' for member in members),
    }
    (directory / "table.h").write_text(reply.header)
    (directory / "main.cpp").write_text(main)
    subprocess.run(["g++", *FLAGS, *TRAPS, "main.cpp", "-o", "host"], cwd=directory, check=True)
    lines = "".join(" ".join(map(str, shape)) + "\n" for shape in shapes)
    printed = subprocess.check_output([directory / "host"], input=lines, text=True)
    return [tiling and _as_tiling(tiling) for tiling in map(json.loads, printed.splitlines())]


def _as_tiling(members):
    del members["end"], members["bucket"]
    members["core_order"] = "staggered" if members.pop("staggered") else "same"
    members["l2_bypass"] = bool(members["l2_bypass"])
    if "nddma" in members:
        members["transpose"] = "nddma" if members.pop("nddma") else "vector"
    offsets = members.pop("ub_offsets", [])[: members.pop("ub_offset_count", 0)]
    return members | ({"ub_offsets": offsets} if offsets else {})
