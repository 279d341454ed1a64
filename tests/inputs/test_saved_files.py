"""A file as users save or type it gives the result of a clean one, or a message with the cause."""

import json
from pathlib import Path

import optuna
import pytest

import tilewright
from cost_model import InputError
from tests.inspection.operators import clone, faults, files, moved, report, tensor
from tilewright.cases import Case
from tilewright.hardware.runs_file import read_all_runs
from tilewright.host.build import repeated_registrations
from tilewright.host.calls import call_of
from tilewright.host.definition import Attribute, OpDef
from tilewright.host.sources import HostSources
from tilewright.inputs import SourceFile, read_rows
from tilewright.inspection import read_cases
from tilewright.optimizer.scanner import ScannedFile
from tilewright.optimizer.study import Study
from tilewright.ranges.file import RangesFile
from tilewright.study_storage import open_storage

INSPECT = "inspect move --chip 910b2 --cases"
LINT = "lint move --chip 910b2"
RUN = {"chip": "910b2", "operator": "move", "case": clone(), "measured": {"time_us": 5.0}}
NEW_KEYS = {f"later{number}": 1 for number in range(6)}
LATER = json.dumps({"version": 3} | NEW_KEYS)


@pytest.fixture(autouse=True)
def operator(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for file in files(definition='Input("x"); Output("y");'):
        Path("move", file["path"]).parent.mkdir(parents=True)
        Path("move", file["path"]).write_text(file["text"])
    saved(clone(), "cases.jsonl")


def saved(content, name="file", encoding="utf-8"):
    Path(name).write_text(content if isinstance(content, str) else json.dumps(content), encoding)
    return Path(name)


def ranges(text):
    return RangesFile(SourceFile(path="tilewright-ranges.yaml", text=text))


@pytest.mark.parametrize(
    ("name", "text", "command"),
    [
        ("c.jsonl", LATER, f"{INSPECT} c.jsonl"),
        ("c.json", json.dumps({"version": 3, "cases": [clone()]}), f"{INSPECT} c.json"),
        ("move/tilewright-ranges.json", LATER, LINT),
        ("move/tilewright-ranges.yaml", "version: 3\nentries: [1]\nlater: 1", LINT),
        ("a.tiling.json", LATER, "lint a.tiling.json"),
        ("tilewright.toml", 'later = 1\nversion = "3"', LINT),
        ("known.json", LATER, f"{LINT} --baseline known.json"),
        ("runs.jsonl", LATER, "calibrate runs.jsonl --chip 910b2 --out card.toml"),
    ],
)
def test_a_later_version_asks_for_an_upgrade(cli, name, text, command):
    saved(text, name)
    status, _, error = cli(*command.split())
    assert status == 2
    assert "version: is 3" in error
    assert "upgrade Tilewright" in error


def test_a_study_of_a_later_version_is_left_alone():
    optuna.create_study(storage=open_storage("study.log"), study_name="tilewright-optimize-2-task")
    before = Path("study.log").read_bytes()
    with pytest.raises(InputError, match="upgrade Tilewright"):
        Study([], [], optuna.samplers.RandomSampler(), "task", "study.log")
    assert Path("study.log").read_bytes() == before


def test_tune_refuses_a_study_of_a_later_version(cli):
    optuna.create_study(storage=open_storage("study.log"), study_name="tilewright-2-task")
    tune = "tune add --shape 64 --dtype half --chip 910b2 --run true --study study.log"
    status, _, error = cli(*tune.split())
    assert (status, "upgrade Tilewright" in error) == (2, True)


def test_saved_cases_state_their_version_and_can_be_posted(cli, api):
    assert cli(*INSPECT.split(), "cases.jsonl", "--save", "saved.jsonl")[0] == 0
    line = json.loads(Path("saved.jsonl").read_text())
    assert line["version"] == 1
    reply = api.post("/v1/inspect", json={"chip": "910b2", "files": files(), "cases": [line]})
    assert reply.json()["cases"][0]["coverage"]["complete"]
    saved(f"{json.dumps(line)}\r\n", "saved.jsonl", "utf-8-sig")
    assert cli(*INSPECT.split(), saved(clone(8192, share=2048)), "--save", "saved.jsonl")[0] == 0
    assert len(read_cases(Path("saved.jsonl"))) == 2


@pytest.mark.parametrize(
    ("name", "text", "command"),
    [
        ("c.jsonl", json.dumps(clone()), f"{INSPECT} c.jsonl"),
        ("move/CMakeLists.txt", "set(A --cce-auto-sync=off)", f"{INSPECT} cases.jsonl"),
        ("move/CMakeLists.txt", "set(A --cce-auto-sync=off)", LINT),
        ("tilewright.toml", "version = 2", LINT),
        ("known.json", '{"version": 1, "findings": []}', f"{LINT} --baseline known.json"),
        ("runs.jsonl", json.dumps(RUN), "calibrate runs.jsonl --chip 910b2 --out card.toml"),
    ],
)
def test_utf_16_is_named_as_the_cause(cli, name, text, command):
    saved(text, name, "utf-16")
    status, _, error = cli(*command.split())
    assert (status, name in error, "save it as UTF-8" in error) == (2, True, True)


def test_hidden_files_beside_the_source_are_not_read(cli):
    clean = cli(*INSPECT.split(), "cases.jsonl")
    Path("move/op_kernel/._move.cpp").write_bytes(b"\0\5\x16\7\0\2Mac OS X")
    Path("move/op_host/.#move_def.cpp").symlink_to("someone@somewhere.1")
    assert cli(*INSPECT.split(), "cases.jsonl") == clean


def test_fields_of_tiling_data_as_text():
    body = "Move<float>(y, x, GetBlockIdx() * t.share % 4096, t.odd / 2 * t.share + t.none, buf);"
    fields = {"share": 1024, "odd": 3, "none": 0}
    typed = report(clone(**{name: str(value) for name, value in fields.items()}), body)
    assert (faults(typed), moved(typed)) == ([], moved(report(clone(**fields), body)))


@pytest.mark.parametrize("value", [["0", "1"], [0.0, 1.0], [0, 1]])
@pytest.mark.parametrize(("dtype", "read"), [("int32", "[0, 1]"), ("half", "[0.0, 1.0]")])
def test_elements_take_the_type_of_their_tensor(value, dtype, read):
    (case,) = read_cases(saved({"inputs": [tensor(2, dtype=dtype, value=value)]})).values()
    assert json.dumps(case.inputs[0].value) == read


def test_an_attribute_as_text_takes_the_type_of_the_opdef():
    kinds = {"eps": "float", "axes": "list_int", "mode": "string"}
    attrs = tuple(Attribute(name, kind, False, None) for name, kind in kinds.items())
    definition = OpDef("Move", (), (), attrs, ())

    def read(**given):
        return call_of(Case(outputs=(), attrs=given), definition, False).known_attrs

    assert read(eps="1e-6", axes=["0", "1"], mode="1") == {"eps": 1e-6, "axes": (0, 1), "mode": "1"}
    for text in ("NaN", "0,5", "n/a"):
        with pytest.raises(InputError, match="the OpDef's type is float"):
            read(eps=text)


def test_a_number_as_text_is_not_guessed_without_an_opdef():
    with pytest.raises(InputError, match="without quotes"):
        call_of(Case(outputs=(), attrs={"eps": "1e-6"}), None, False)


def test_null_for_a_key_that_only_other_cases_have():
    nulls = dict.fromkeys(("attrs", "cache", "weight"))
    assert read_cases(saved(clone() | nulls)) == read_cases(saved(clone()))


@pytest.mark.parametrize(
    ("read", "content", "words"),
    [
        (read_cases, {"case": clone(), "weight": 3}, "weight: is beside `case`"),
        (read_cases, {"cases": [clone()], "attrs": {"k": 1}}, "attrs: is beside `cases`"),
        (read_cases, {"cases": [clone()], "values": {"autoSync": 0}}, "give each with --value"),
        (read_cases, [clone(), {"weight": float("nan")}], "file:1, case 2: weight: expected"),
        (read_cases, clone(block_dim=4.0, share=1024.0), "save them without a point"),
        (read_cases, {"input": []}, "did you mean inputs?"),
        (read_all_runs, RUN | {"cache": "warm"}, "line 1: cache: is beside `case`"),
    ],
)
def test_no_key_of_a_case_is_lost(read, content, words):
    with pytest.raises(InputError) as raised:
        read(saved(content))
    assert words in str(raised.value)


def test_a_run_may_hold_the_report_of_its_case():
    reported = tilewright.inspect("910b2", "move", cases=[clone()]).cases[0]
    record = RUN | {"version": "1", "host": "card-7", "case": reported.model_dump(mode="json")}
    (run,) = read_all_runs(saved(f"```json\r{json.dumps(record)}\r```"))
    assert run.case == reported.case


def test_a_copy_of_a_host_source_gets_a_note():
    Path("move/op_host/move_def - Copy.cpp").write_text("OP_ADD(Move);")
    Path("move/op_host/other.cpp").write_text("// OP_ADD(Move);\rOP_ADD(Other);")
    sources = HostSources(Path("move"), "2201")
    (note,) = repeated_registrations(sources, sources.own)
    assert "move_def - Copy.cpp and op_host/move_def.cpp" in note


@pytest.mark.parametrize("end", ["\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "gbk"])
def test_constants_are_found_in_any_source_file(end, encoding):
    data = end.join(["#define A 1 // 分块", "#define B 2", "const int C = 3;"]).encode(encoding)
    found = [
        (it.name, it.line, data[it.start : it.end]) for it in ScannedFile("a.h", data).definitions
    ]
    assert found == [("A", 1, b"1"), ("B", 2, b"2"), ("C", 3, b"3")]


@pytest.mark.parametrize("shape", ["[64，4096]", "[64、4096]", "[64，min(4096，8192)]", "64，4096"])
def test_a_chinese_comma_separates_axes(shape):
    [(family, _, _)] = ranges(f"inputs:\n- dtype: half\n  shape: {shape}").families
    assert family.case_at(()).summary == "float16[64,4096]"


@pytest.mark.parametrize(
    ("shape", "more", "words"),
    [
        ('["64,4096"]', "", "is not one size"),
        ("[64; 4096]", "", "is not one size"),
        ("[n]", "symbols:\n  n: 1..65,536", "thousands separator"),
        ("[8]", "build:\n  defines: A=1, B=2", "is not one NAME=VALUE"),
        ("[8]", "build: {defines: [-DA]}", "is not one NAME=VALUE"),
    ],
)
def test_ranges_that_can_be_read_in_two_ways_are_refused(shape, more, words):
    (problem,) = ranges(f"inputs: [{{dtype: half, shape: {shape}}}]\n{more}").problems
    assert words in problem.message


def test_a_setting_below_the_values_gets_a_remark(cli):
    saved("version = 2\n[values]\nblockDim = 4\nfail-on-incomplete = true\n", "tilewright.toml")
    assert "`fail-on-incomplete` is below `[values]`" in cli(*LINT.split())[1]


@pytest.mark.parametrize("length", ["4096", '"4,096"', "4 096", "4.096E+03"])
def test_a_table_of_attention_alone(length):
    (row,), _ = read_rows(saved(f"op,q_len,kv_len\nattention,1,{length}\n"))
    assert int(row.keys["kv_len"]) == 4096


def test_a_length_with_a_point_is_not_guessed():
    (row,), _ = read_rows(saved("op,q_len,kv_len\nattention,1,4.000\n"))
    assert "two ways" in row.problem.message
