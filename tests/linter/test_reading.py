"""A tiling file as people and editors save it gives the same result, or a message with a place."""

import json

import pytest

YAML = """\
version: 1
chip: 910_9372  # 四十个核
workload: {op: add, shape: [8192, 8192], dtype: float16}
tiling:
  tile: [1, 8192]
  cores: 48
"""
ENTRY = {
    "version": 1,
    "chip": "910_9372",
    "workload": {"op": "add", "shape": [8192, 8192], "dtype": "float16"},
    "tiling": {"tile": [1, 8192], "cores": 48},
}
JSON = json.dumps(ENTRY, indent=2)
SAME = {
    "crlf.yaml": YAML.replace("\n", "\r\n"),
    "cr.yaml": YAML.replace("\n", "\r"),
    "pasted.yaml": YAML.replace(": ", ":\u00a0").replace("  t", "\u3000\u3000t"),
    "bom.yaml": "\ufeff" + YAML,
    "gbk.yaml": YAML.encode("gbk"),
    "markers.yml": f"---\n{YAML}...\n---\n",
    "spellings.yaml": YAML.replace("op: add", "op: AddCustom").replace("float16", "half"),
    "typed.yaml": YAML.replace("[8192, 8192]", "8192×8192").replace("[1, 8192]", "(1, 8192)"),
    "numbers.yaml": YAML.replace("48", "'48'")
    .replace("n: 1", "n: '1'")
    .replace("[1, 8192]", "[1.0, 0x2000]"),
    "tabs.json": json.dumps(ENTRY, indent="\t") + "\n\t\n",
    "compact.json": json.dumps(ENTRY, separators=(",", ":")),
    "emoji.json": json.dumps(ENTRY | {"name": "快 🚀 // not a comment"}),
    "comments.json": "// mine\n" + JSON.replace('"cores": 48', '/* all */ "cores": 48, // yes'),
    "upper.JSON": JSON,
}
REFUSED = {
    "empty.yaml": ("# nothing\n", 1, "is empty"),
    "list.json": ("[]", 1, "expected the keys"),
    "cut.json": (JSON[:-30], None, "not valid JSON"),
    "utf16.json": (JSON.encode("utf-16"), 1, "UTF-8"),
    "tab.yaml": (YAML.replace("  cores", "\tcores"), 6, "tab"),
    "twice.yaml": (YAML + "  cores: 8\n", 7, "given twice"),
    "later.yaml": (YAML.replace("version: 1", "version: 2"), 1, "version"),
    "typo.yaml": (YAML.replace("cores", "core"), 6, "tiling.core: unknown key"),
    "op.yaml": (YAML.replace("dtype", "dtpe"), 3, "workload.dt"),
    "chip.yaml": (YAML.replace("910_9372", "910z"), 2, "not a known chip"),
    "no_chip.yaml": (YAML.replace("chip:", "#"), 1, "chip: is missing"),
    "thousands.yaml": (YAML.replace("[8192, 8192]", "[8,000, 8192]"), 3, "thousands"),
    "quoted.yaml": (YAML.replace("[8192, 8192]", "['8,192', 8192]"), 3, "8,192"),
    "dynamic.yaml": (YAML.replace("[8192, 8192]", "[-1, 8192]"), 3, "dynamic"),
    "backward.yaml": (YAML.replace("[8192, 8192]", "[9..1, 8192]"), 3, "empty"),
    "rank.yaml": (YAML.replace("[1, 8192]", "[8192]"), 5, "give 2 sizes"),
    "conflict.yaml": ("<<<<<<< HEAD\n" + YAML, None, "not valid YAML"),
    "deep.json": ("[" * 100_000, 1, "nest"),
    "nested.json": ("[" * 40 + "]" * 40, 1, "nested deeper than the limit of 32"),
    "aliases.yaml": (
        "a0: &a0 [1]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60)),
        None,
        "limit",
    ),
}


def lint(cli, path):
    status, out, _ = cli("lint", path, "--select", "error", "--format", "json")
    return status, json.loads(out)["findings"]


@pytest.mark.parametrize("name", SAME)
def test_another_way_of_saving_gives_the_same_finding(cli, write, name):
    path = write(name, SAME[name])
    status, [finding] = lint(cli, path)
    assert (status, finding["rule"]) == (1, "too-many-cores")
    line = path.read_bytes().decode("utf-8-sig", "replace").splitlines()[finding["line"] - 1]
    assert line[finding["column"] - 1 :].lstrip('"').startswith("cores")


@pytest.mark.parametrize("name", REFUSED)
def test_what_cannot_be_read_is_refused_with_its_cause(cli, write, name):
    content, line, words = REFUSED[name]
    status, [finding, *_] = lint(cli, write(name, content))
    assert (status, finding["rule"]) == (2, "invalid-file")
    assert words in finding["message"]
    assert finding["line"] == (line or finding["line"])


def test_columns_count_characters(findings):
    text = json.dumps({"name": "中文🚀"} | ENTRY, ensure_ascii=False)
    [finding] = findings(text, "a.tiling.json", select=["error"])
    assert text[finding.column - 1 : finding.end_column - 1] == '"cores": 48'
