"""A cached result of an operator is used only while its host, cases and ranges are the same."""

import json
from pathlib import Path

import pytest

from tests.marks import needs
from tilewright.host.process import Process
from tilewright.tasks import Runner

X = {"shape": [6, 64], "dtype": "float16"}
CALL = {"inputs": [X, {"shape": [6], "dtype": "int32"}], "outputs": [X], "attrs": {"mode": "a"}}


@pytest.fixture
def lint(cli, operator, monkeypatch, tmp_path):
    """Gives the command's result, and the number of operators and of cases that were checked."""
    monkeypatch.delenv("TILEWRIGHT_NO_CACHE")
    monkeypatch.setattr("tilewright.cache_folders.results_folder", lambda _: tmp_path / ".results")
    operator.ranges.write_text("version: 1\nchip: 910b2\ncases: cases.jsonl\n")
    ran, outcome = [], Runner._outcome
    monkeypatch.setattr(Runner, "_outcome", lambda r, task: ran.append(task) or outcome(r, task))

    def run(*flags):
        ran.clear()
        result = cli("lint", operator.folder, "--format", "json", *flags)
        kinds = [type(task).__name__ for task in ran]
        return result, (kinds.count("OperatorTask"), kinds.count("_CaseTask"))

    return run


def write_cases(operator, *cases):
    (operator.folder / "cases.jsonl").write_text("\n".join(map(json.dumps, cases)))


def saved(tile):
    data = {"rows": 6, "columns": 64, "rowsPerCore": 2, "tile": tile}
    host = {"tiling_key": 1, "block_dim": 3, "workspace_bytes": 0, "tiling_data": data}
    return CALL | {"host": host}


def test_a_new_case_in_a_file_of_cases_is_the_only_one_evaluated(lint, operator):
    write_cases(operator, saved(64), saved(128))
    first, counts = lint()
    assert (first[0], counts) == (0, (1, 2))
    assert lint() == (first, (0, 0))
    write_cases(operator, saved(64), saved(128), saved(2**20))
    second, counts = lint()
    assert (second[0], counts) == (1, (1, 1))
    assert lint("--no-cache") == (second, (1, 3))
    assert lint("--ignore", "buffer-overflow")[1] == (1, 0)
    operator.add("ignore: [buffer-overflow]\n")
    assert lint()[0] != second
    operator.edit(operator.kernel, "queue, 2,", "queue, 1,")
    assert lint()[1] == (1, 3)


@needs("g++")
def test_every_file_that_the_host_reads_counts(lint, operator):
    shared, nearer = Path("common/inc/op_host/tile.h"), Path("ops/common/inc/tile.h")
    for folder in (".git", shared.parent, nearer.parent):
        Path(folder).mkdir(parents=True)
    shared.write_text("#define SHARED_TILE 64\n")
    host = operator.folder / "op_host/row_copy.cpp"
    operator.edit(
        host, "constexpr uint64_t TILE = 1200", '#include "tile.h"\nint TILE = SHARED_TILE'
    )
    write_cases(operator, CALL)
    first, counts = lint("--run-host")
    assert (first[0], counts) == (0, (1, 1))
    assert lint("--run-host") == (first, (0, 0))
    assert lint()[0][0] == 1
    shared.write_text("#define SHARED_TILE 1000000\n")
    assert "buffer-overflow" in lint("--run-host")[0][1]
    shared.write_text("#define SHARED_TILE 64\n")
    assert lint("--run-host") == (first, (0, 0))
    nearer.write_text("#define SHARED_TILE 1000000\n")
    assert "buffer-overflow" in lint("--run-host")[0][1]


@needs("g++")
def test_a_host_that_timed_out_is_run_again(lint, operator, monkeypatch):
    write_cases(operator, CALL)
    with monkeypatch.context() as busy:
        busy.setattr(
            Process, "run", lambda _, lines: [{"fault": "hang", "seconds": 2}] * len(lines)
        )
        assert "host-fault" in lint("--run-host")[0][1]
    assert lint("--run-host")[0][0] == 0
