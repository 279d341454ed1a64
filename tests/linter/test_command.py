"""The command as CI runs it: statuses, settings, the baseline, fixes and formats."""

import json
import socket
import subprocess
from pathlib import Path

import pytest

from tests.marks import needs

EXAMPLES = Path(__file__).parents[2] / "examples/tilings"
GOOD = """\
version: 1
chip: 910b2  # the build farm's
workload: {op: add, shape: [8192, 8192], dtype: float16}
tiling:
  tile: [1, 8192]  # one row
  cores: 48
  buffers: 2
"""
BROKEN = GOOD.replace("cores: 48", "cores: 64")
SLOW = GOOD.replace("cores: 48", "cores: 4")
KERNEL = """\
#include "kernel_operator.h"
using namespace AscendC;
extern "C" __global__ __aicore__ void load(GM_ADDR x, uint32_t count) {
    TPipe pipe;
    TQue<TPosition::VECIN, 1> queue;
    pipe.InitBuffer(queue, 1, 1024);
    GlobalTensor<half> xGm;
    xGm.SetGlobalBuffer((__gm__ half*)x);
    LocalTensor<half> local = queue.AllocTensor<half>();
    DataCopy(local, xGm, count);
}
"""


def rules(cli, *arguments):
    _, out, err = cli("lint", *arguments, "--format", "json")
    assert out, err
    return [finding["rule"] for finding in json.loads(out)["findings"]]


@pytest.mark.parametrize(
    ("text", "flags", "status"),
    [
        (GOOD, "", 0),
        (GOOD, "--fail-on warning", 0),
        (GOOD, "--fail-on note", 1),
        (BROKEN, "", 1),
        (BROKEN, "--fail-on never", 0),
        (BROKEN, "--ignore too-many-cores", 0),
        (BROKEN, "--select warning", 0),
        (BROKEN, "--ignore error --select too-many-cores", 1),
        (SLOW, "", 0),
        (SLOW, "--fail-on WARNING", 1),
        (SLOW, "--fail-on warning --min-saving 99%", 0),
        (SLOW, "--max-slowdown 20", 1),
        (SLOW, "--max-slowdown 1.2x --select error", 1),
        (SLOW, "--max-slowdown 100x", 0),
        (GOOD, "--max-slowdown 20", 0),
        (GOOD, "--fail-on sometimes", 2),
        (GOOD, "--ignore no-such-rule", 2),
        (GOOD, "--value rows", 2),
        (GOOD, "--baseline absent.json", 2),
        (GOOD, "--config absent.toml", 2),
        ("{", "--fail-on never --ignore all", 2),
    ],
)
def test_exit_status(cli, write, text, flags, status):
    write("ops/a.tiling.yaml", text)
    assert cli("lint", ".", *flags.split())[0] == status


@pytest.mark.parametrize("path", ["absent", "docs", "docs/notes.txt", "*.tiling.json"])
def test_a_path_that_matches_nothing_is_no_pass(cli, write, path):
    write("docs/notes.txt", "")
    write("a.tiling.yaml", GOOD)
    status, _, err = cli("lint", "a.tiling.yaml", path)
    assert status == 2
    assert path in err


def test_a_server_that_cannot_be_reached_is_no_pass(cli, write):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unheard.getsockname()[1]}"
        status, _, err = cli("lint", write("a.tiling.yaml", GOOD), "--server", url)
    assert status == 2
    assert url in err


def test_a_server_gives_the_same_report(cli, write, api, monkeypatch):
    monkeypatch.setattr("httpx.HTTPTransport.handle_request", api._transport.handle_request)
    write("a.tiling.yaml", SLOW)
    write("b.tiling.yaml", BROKEN)
    write("kernel.cpp", KERNEL)
    arguments = ("lint", ".", "--chip", "910b2", "--value", "count=1024", "--format", "json")
    assert cli(*arguments, "--server", "http://testserver") == cli(*arguments)


def test_the_nearest_settings_apply_and_flags_override_them(cli, write):
    write("tilewright.toml", 'chip = "910b4"\nexclude = ["old"]\n[lint]\nselect = ["error"]\n')
    write("lenient/tilewright.toml", 'ignore = "too-many-cores"\n')
    write("a.tiling.yaml", GOOD.replace("chip:", "#"))
    for folder in ("lenient", "old", ".cache"):
        write(f"{folder}/a.tiling.yaml", BROKEN)
    assert rules(cli, ".") == ["too-many-cores"]
    assert [cli("lint", path)[0] for path in ("old", "old/a.tiling.yaml")] == [2, 0]
    assert rules(cli, ".", "--chip", "910b2") == []
    assert rules(cli, "lenient", "--select", "too-many-cores") == ["too-many-cores"]
    write("tilewright.toml", "failon = 'note'")
    assert "failon: unknown key" in cli("lint", ".")[2]


def test_source_takes_values_from_flags_and_settings(cli, write):
    write("kernel.cpp", KERNEL)
    assert "--chip" in cli("lint", ".")[2]
    write("tilewright.toml", 'chip = "910b2"')
    assert "checked 0 of 1 copy; give `count`" in cli("lint", ".")[1]
    write("tilewright.toml", 'chip = "910b2"\n[values]\ncount = 1024')
    status, out, _ = cli("lint", ".")
    assert status == 1
    assert "kernel.cpp:10:5: error[copy-out-of-bounds]" in out
    assert "UB of load" in out
    assert cli("lint", ".", "--value", "count=512")[0] == 0


def test_a_baseline_hides_old_findings_wherever_they_move(cli, write, monkeypatch):
    write("tilewright.toml", 'baseline = "known.json"\nchip = "910b2"\nvalues.count = 1024')
    write("ops/a.tiling.yaml", BROKEN)
    write("ops/kernel.cpp", KERNEL)
    assert cli("lint", ".", "--write-baseline", "known.json")[0] == 0
    write("ops/a.tiling.yaml", "# moved\n" + BROKEN)
    write("ops/kernel.cpp", "// moved\n" + KERNEL)
    monkeypatch.chdir("ops")
    status, out, _ = cli("lint", ".")
    assert status == 0
    assert "The baseline hides 2" in out
    write("ops/a.tiling.yaml", f"{BROKEN}---\n{BROKEN}")
    assert rules(cli, ".") == ["too-many-cores"]


def test_fix_keeps_the_rest_of_the_file_and_is_done_in_one_run(cli, write):
    def saved(text):
        return ("\ufeff" + text.replace("\n", "\r\n")).encode()

    path = write("a.tiling.yaml", saved(BROKEN))
    path.chmod(0o640)
    status, out, _ = cli("lint", path, "--diff")
    assert status == 1
    assert "-  cores: 64\r\n+  cores: 48\r\n" in out
    assert path.read_bytes() == saved(BROKEN)
    for _ in range(2):
        assert cli("lint", path, "--fix", "--fail-on", "warning")[0] == 0
        assert path.read_bytes() == saved(GOOD)
    assert path.stat().st_mode & 0o777 == 0o640
    assert list(path.parent.iterdir()) == [path]
    assert cli("lint", path, "--diff")[:2] == (0, "")


@needs("patch")
@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("one row", "one\u2028#row").encode(),
        lambda text: text.replace("one row", "一行").encode("gbk"),
        lambda text: ("\ufeff" + text.partition("\n")[2] + "version: 1").encode(),
    ],
    ids=["line separator", "GBK", "BOM and no last line end"],
)
def test_patch_applies_the_diff(cli, write, saved):
    path = write("my add.tiling.yaml", saved(BROKEN))
    diff = cli("lint", path.name, "--diff")[1]
    subprocess.run(["patch", "-p0", "--fuzz=0"], input=diff.encode(), check=True)
    assert path.read_bytes() == saved(GOOD)


def test_a_fix_that_would_outdate_copies_is_unsafe(cli, write):
    text = BROKEN + "copies: [{api: DataCopy(count), src: gm, dst: ub, params: {count: 8192}}]\n"
    path = write("a.tiling.yaml", text)
    assert cli("lint", path, "--fix")[0] == 1
    assert path.read_text() == text
    assert cli("lint", path, "--fix", "--unsafe-fixes")[0] == 0


def test_text_marks_the_span_and_keeps_escapes_out(cli, write):
    write("a.tiling.yaml", BROKEN + 'name: "\\e[31m[bold]"\n')
    lines = cli("lint", ".")[1].splitlines()
    assert lines[0].startswith("a.tiling.yaml:6:3: error[too-many-cores] 64 cores")
    assert lines[1:3] == ["    6 |   cores: 64", "      |   ^^^^^^^^^"]
    assert lines[3] == "  entry:  [31m[bold] on ascend910b2"


def test_github_annotations_are_one_escaped_line_each(cli, write):
    write("a,b%.tiling.yaml", BROKEN)
    [line] = cli("lint", ".", "--format", "github")[1].splitlines()
    place = "file=a%2Cb%25.tiling.yaml,line=6,endLine=6,col=3,endColumn=12"
    assert line.startswith(f"::error title=too-many-cores,{place}::64 cores")
    assert line.endswith("%0Aset cores: 48")


def test_sarif_places_each_result_and_describes_its_rule(cli, write):
    write("my ops/a.tiling.yaml", BROKEN)
    log = json.loads(cli("lint", ".", "--format", "sarif")[1])
    [run] = log["runs"]
    [result] = run["results"]
    assert (log["version"], result["level"]) == ("2.1.0", "error")
    assert result["ruleId"] in [rule["id"] for rule in run["tool"]["driver"]["rules"]]
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "my%20ops/a.tiling.yaml"},
        "region": {"startLine": 6, "startColumn": 3, "endLine": 6, "endColumn": 12},
    }
    [replacement] = result["fixes"][0]["artifactChanges"][0]["replacements"]
    assert "cores: 48" in replacement["insertedContent"]["text"]


def test_rule_prints_one_text_or_the_list(cli):
    assert "## Why" in cli("rule", "Small_Transfer")[1]
    assert json.loads(cli("rule", "l2-thrash", "--format", "json")[1])["severity"] == "warning"
    assert "slower-than-best" in cli("rule")[1]
    status, _, err = cli("rule", "bank-conflicz")
    assert status == 2
    assert "did you mean bank-conflict?" in err
