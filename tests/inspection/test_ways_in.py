"""The command, its files and flags, the Python function and the route."""

import json
import shutil
import subprocess
from pathlib import Path

import httpx
import pytest

import tilewright
from app import client as client_module
from tests.inspection.operators import clone, files, host, tensor
from tests.marks import needs
from tilewright.inspection import inspector
from tilewright.inspection.case_files import read_cases
from tilewright.inspection.flags import typed_case
from tilewright.inspection.operator import Signature
from tilewright.limits import MAX_INSPECTED_KERNELS

EXAMPLES = Path(__file__).parents[2] / "examples" / "operators"
CASES = [clone(), clone(8192, share=2048)]
LINES = "\n".join(map(json.dumps, CASES))
INSPECT = ("inspect", "move", "--chip", "910b2")


@pytest.fixture
def operator(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for file in files(definition='Input("x"); Output("y");'):
        Path("move", file["path"]).parent.mkdir(parents=True)
        Path("move", file["path"]).write_text(file["text"])
    Path("cases.jsonl").write_text(LINES)


@pytest.mark.parametrize(
    "data",
    [
        LINES.encode("utf-8-sig"),
        f"# 形状\n\n{LINES} // last\n".replace("\n", "\r\n").encode("gbk"),
        f"```json\n{LINES}\n```".replace("}\n{", "},\n{").encode(),
        json.dumps(CASES, indent=2).encode(),
        json.dumps({"chip": "910b2", "cases": CASES}).encode(),
        "\n".join(json.dumps(case, indent=1) for case in CASES).encode(),
        "\n".join(json.dumps({"note": "a # {", "case": case}) for case in CASES).encode(),
    ],
)
def test_files_as_they_are_saved(tmp_path, data):
    (tmp_path / "c").write_bytes(data)
    assert [case.inputs[0].shape for case in read_cases(tmp_path / "c").values()] == [
        (4096,),
        (8192,),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "cases.jsonl: contains no cases"),
        (f"{LINES}\n{{'inputs': []}}", "cases.jsonl:3: not valid JSON"),
        (f'{LINES}\n{{"inputs": [', "cases.jsonl:3: not valid JSON"),
        ("[3]", "cases.jsonl:1: is not a case"),
        ('\n{"input": []}', "cases.jsonl:2: input: unknown key"),
        ('{"inputs": [{"shape": [-1], "dtype": "half"}]}', "cases.jsonl:1: inputs.0.shape.0: -1"),
        (f'{LINES}\n{{"inputs": []}}', "cases.jsonl:3: host: is missing; add --run-host"),
    ],
)
def test_a_bad_case_is_named_by_its_line(cli, operator, text, message):
    Path("cases.jsonl").write_text(text)
    status, _, err = cli(*INSPECT, "--cases", "cases.jsonl")
    assert (status, err.startswith(f"error: {message}")) == (2, True), err


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("64,4096", tensor(64, 4096, dtype="float16")),
        ("64×4096：bf16", tensor(64, 4096, dtype="bfloat16")),
        ("x=float32[8,2]", tensor(8, 2, name="x")),
        ("torch.Size([8, 2]):torch.float32", tensor(8, 2)),
        ("[]:int64=5", tensor(dtype="int64", value=5)),
        ("2:int32:nchw=1,2", tensor(2, dtype="int32", format="NCHW", value=[1, 2])),
        ("8:float;0:float", [tensor(8), tensor(0)]),
        ("None", None),
    ],
)
def test_a_typed_tensor(text, expected):
    assert typed_case([text], [], [], "half", None).model_dump(mode="json")["inputs"] == [expected]


def test_typed_names_and_attributes():
    signature = Signature(("x", "bias", "gamma"), ("y",))
    attrs = ["eps=1e-6", "axes=0,1", "pads=(1,)", "keep=True", "mode=Mean", "half=.5"]
    case = typed_case(["8", "gamma=4"], [], attrs, "half", signature)
    assert [each and each.shape for each in case.inputs] == [(8,), None, (4,)]
    assert list(case.attrs.values()) == [1e-6, (0, 1), (1,), True, "Mean", 0.5]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "cases: are needed"),
        (("--input", "8"), "--input 8: has no type"),
        (("--input", "z=8:half"), "'z' is not in the OpDef"),
        (("--input", "8:half"), "error: host: is missing; add --run-host"),
        (("--input", "8:half", "--cases", "cases.jsonl"), "cannot be combined"),
        (("--cases", "cases.jsonl", "--save", "-"), "needs a file name"),
        (("--cases", "cases.jsonl", "-I", "nowhere"), "nowhere is not a folder"),
        (("--cases", "cases.jsonl", "--save", "move/op_kernel/move.cpp"), "add --force"),
    ],
)
def test_bad_usage(cli, operator, arguments, message):
    status, _, err = cli(*INSPECT, *arguments)
    assert (status, message in err) == (2, True), err


@pytest.mark.parametrize(
    ("case", "flags", "status"),
    [
        (clone(), ["--fail-on-incomplete"], 0),
        (clone(block_dim=5), [], 1),
        (clone(block_dim=5), ["--fail-on", "never"], 0),
        (clone(4095), [], 0),
        (clone(4095), ["--fail-on", "warning"], 1),
        (clone() | {"host": host()}, [], 0),
        (clone() | {"host": host()}, ["--fail-on-incomplete"], 1),
        (clone() | {"host": {"refused": "no"}}, ["--fail-on-incomplete"], 0),
        (clone() | {"host": {"fault": "It crashed."}}, [], 1),
    ],
)
def test_exit_status(cli, operator, case, flags, status):
    Path("cases.jsonl").write_text(json.dumps(case))
    assert cli(*INSPECT, "--cases", "cases.jsonl", *flags)[0] == status


def test_include_folders_and_defines_reach_the_kernel(cli, operator):
    Path("far/away").mkdir(parents=True)
    Path("far/away/types.h").write_text("#ifdef WIDE\n#define ITEM float\n#endif")
    text = '#include "types.h"\n' + files()[0]["text"].replace("DTYPE_X", "ITEM")
    Path("move/op_kernel/move.cpp").write_text(text)
    checked = (*INSPECT, "--cases", "cases.jsonl", "--fail-on-incomplete")
    assert [
        cli(*checked, *more)[0] for more in (["-DWIDE"], ["-Ifar/away"], ["-DWIDE", "-Ifar/away"])
    ] == [1, 1, 0]


@pytest.mark.parametrize(
    "path", ["move/", "move/op_kernel", "move/op_kernel/move.cpp", "move/op_host/move_def.cpp"]
)
def test_each_part_of_an_operator_leads_to_its_opdef(operator, path):
    for file in files(parameters="x bias y", definition='Input("x"); Input("bias"); Output("y");'):
        Path("move", file["path"]).write_text(file["text"])
    [case] = tilewright.inspect("910b2", path, cases=[clone()]).cases
    assert [each.size_bytes for each in case.tensors[:3]] == [16384, 0, 16384]


def test_a_folder_of_operators_is_not_taken_for_its_first(operator):
    shutil.copytree("move", "other")
    with pytest.raises(tilewright.InputError, match="has 2 operators; name one, such as move"):
        tilewright.inspect("910b2", ".", values={"blockDim": 1})


def test_values_alone_reach_every_kernel_and_make_no_tensor_absent():
    values = {"blockDim": 4, "share": 1024, "DTYPE_X": "float"}
    [first] = files()
    second = {"path": "op_kernel/b.cpp", "text": first["text"].replace("void move", "void b")}
    [case] = tilewright.inspect("910b2", files=[first, second], values=values).cases
    assert {each.kernel for each in case.tensors} == {"move", "b"}
    defined = files(definition='Input("x"); Output("y");')
    x = tilewright.inspect("910b2", files=defined, values=values).cases[0].tensors[0]
    assert (x.size_bytes, x.read_bytes) == (None, 16384)


@pytest.mark.parametrize(
    ("keys", "note"),
    [
        ({}, None),
        ({"outputs": None}, "Bounds were not checked for `y`"),
        ({"inputs": [tensor(4096, name="bias")]}, "The tensor named `bias` was used as `x`"),
        ({"inputs": [tensor(4096, dtype="int32")]}, "The OpDef does not list int32 for `x`"),
    ],
)
def test_a_case_that_only_looks_like_a_pass_gets_a_note(keys, note):
    definition = 'Input("x").DataType({ge::DT_FLOAT}); Input("bias"); Output("y");'
    source = files(parameters="x bias y", definition=definition)
    notes = tilewright.inspect("910b2", files=source, cases=[clone() | keys] * 2).notes
    assert [each.startswith(note) for each in notes] == [True] * bool(note)


@pytest.mark.parametrize("keys", [{"run_host": "false"}, {"run_host": True, "op": 3}])
def test_only_true_runs_host_code(operator, monkeypatch, keys):
    monkeypatch.setattr(subprocess, "Popen", None)
    with pytest.raises(tilewright.InputError, match=f"{list(keys)[-1]}: expected"):
        tilewright.inspect("910b2", "move", cases=CASES, **keys)


def test_a_report_can_be_read_as_cases(cli, operator):
    first = cli(*INSPECT, "--cases", "cases.jsonl", "--format", "json")[1]
    Path("report.json").write_text(first)
    assert cli(*INSPECT, "--cases", "report.json", "--format", "json")[1] == first
    assert json.loads(first) == tilewright.inspect("910b2", "move", cases="cases.jsonl").model_dump(
        mode="json"
    )


def test_a_server_gives_the_same_report(cli, operator, api, monkeypatch):
    def forward(request):
        reply = api.post(request.url.path, content=request.content)
        return httpx.Response(reply.status_code, content=reply.content)

    real = client_module.Client
    monkeypatch.setattr(
        client_module, "Client", lambda url: real(url, transport=httpx.MockTransport(forward))
    )
    Path("cases.jsonl").write_text(json.dumps([clone(block_dim=1 + n % 5) for n in range(18)]))
    arguments = (*INSPECT, "--cases", "cases.jsonl", "--format", "json")
    assert cli(*arguments, "--server", "http://testserver") == cli(*arguments)


def test_the_service_runs_nothing(api, monkeypatch):
    monkeypatch.setattr(subprocess, "Popen", None)
    body = {"chip": "910b2", "files": files(definition='Input("x"); Output("y");')}
    assert api.post("/v1/inspect", json=body | {"cases": CASES}).status_code == 200
    for more, loc in (
        ({"cases": [clone(), {"inputs": []}]}, ["cases", 1, "host"]),
        ({"run_host": True}, ["run_host"]),
    ):
        reply = api.post("/v1/inspect", json=body | more)
        assert (reply.status_code, reply.json()["detail"][0]["loc"]) == (422, ["body", *loc])


def test_the_work_of_a_request_is_limited(monkeypatch):
    monkeypatch.setattr(inspector, "MAX_INSPECT_STEPS", 100)
    with pytest.raises(tilewright.InputError, match="cases: the first 1 case"):
        tilewright.inspect("910b2", files=files(), cases=CASES)


@needs("g++")
def test_saved_cases_need_no_compiler(cli, tmp_path, monkeypatch):
    command = ("inspect", EXAMPLES / "leaky_relu", "--chip", "910b2", "--format", "json")
    saved = tmp_path / "cases.jsonl"
    for shape in ("1000,1000", "7", "7"):
        status, out, _ = cli(*command, "--run-host", "--input", f"{shape}:half", "--save", saved)
    (last,) = json.loads(out)["cases"]
    assert (status, last["coverage"]["complete"], last["tensors"][1]["written_bytes"]) == (
        0,
        True,
        14,
    )
    monkeypatch.setenv("CXX", "no-such-compiler")
    again = json.loads(cli(*command, "--cases", saved)[1])["cases"]
    assert [case["tensors"][1]["written_bytes"] for case in again] == [2_000_000, 14]
    assert again[1]["host"] == last["host"]
    assert cli(*command, "--cases", saved, "--run-host")[0] == 2


def test_source_with_too_many_kernels_is_refused():
    count = MAX_INSPECTED_KERNELS + 1
    text = "".join(f"__global__ void k{number}(GM_ADDR x) {{}}\n" for number in range(count))
    with pytest.raises(tilewright.InputError, match=f"have {count} kernels; the limit is"):
        tilewright.inspect("910b2", files=[{"path": "all.cpp", "text": text}])
