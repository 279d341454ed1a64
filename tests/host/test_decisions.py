"""What host code reads from our headers, and what is read back from it."""

import re
from pathlib import Path

import numpy as np
import pytest

from cost_model.errors import InputError
from tests.marks import needs
from tilewright.cases import Case, HostRefusal, Tensor
from tilewright.host import Attribute

ROOT = Path(__file__).parents[2]
PLAIN = {
    "inherited": 9,
    "mode": 1,
    "spans": [{"start": -1, "end": 2}, {"start": 3, "end": 4}],
    "grid": [[1, 2, 3], [4, 5, 6]],
    "pair": [7, 8],
    "ratio": 0.5,
}


def tensor(*shape, dtype="float16", **more):
    return Tensor(shape=shape, dtype=dtype, **more)


@pytest.fixture(scope="module")
def probe(build):
    program = build("probe")

    def run(what, *inputs, **attrs):
        case = Case(inputs=inputs or (tensor(8, 64),), attrs={"what": what, **attrs})
        return program.run([case])[0]

    return run


@needs("g++")
def test_the_manual(monkeypatch):
    monkeypatch.chdir(ROOT)
    [code] = re.findall(r"```python\n(.*?)```", (ROOT / "docs/host.md").read_text(), re.DOTALL)
    names = {}
    exec(code, names)
    assert names["case"].outputs == (tensor(64, 4096),)


def test_row_scale(build):
    x, row = tensor(100, 50000, dtype="float32"), tensor(50000, dtype="float32")
    wide, wrong = build("row_scale").run([Case(inputs=(x, row, row)), Case(inputs=(x, tensor(3)))])
    assert wide.attrs == {"alpha": 1.0}
    assert wide.host.model_dump() == {
        "tiling_key": 20,
        "block_dim": 34,
        "workspace_bytes": 0,
        "schedule_mode": 0,
        "tiling_data": {
            "rows": 100,
            "columns": 50000,
            "rowsPerCore": 3,
            "tileColumns": (196352 - 8192) // 6 // 512 * 128,
            "hasBias": 1,
            "alpha": 1.0,
        },
    }
    assert wrong.host == HostRefusal(refused="gamma and bias must have 50000 elements")


def test_leaky_relu_chooses_a_template_for_each_case(build):
    cases = [Case(inputs=(tensor(5),)), Case(inputs=(tensor(48, 2**20, dtype="float32"),))]
    small, large = (case.host for case in build("leaky_relu").run(cases))
    assert (small.tiling_key, small.block_dim, small.workspace_bytes) == (1, 1, 2**24)
    assert (large.tiling_key, large.block_dim) == (1 << 8, 48)
    assert large.tiling_data["split"] == {"perCore": 2**20, "lastCore": 2**20}


def test_macro_tiling_data_has_arrays_and_nesting(probe):
    case = probe("half", scale=0.5)
    assert case.host.tiling_data == {
        "first": 1,
        "inner": {"small": 2, "wide": -3},
        "seen": [0x3800, 0x3F00, 0, 0, 0, 0],
        "scale": 0.5,
    }
    assert Case.model_validate_json(case.model_dump_json()) == case
    assert probe("bound").host.tiling_data == {"small": 0, "wide": 7}


@pytest.mark.parametrize("number", [0.3, -2049.0, 1e-6, 65504.0, 0.99999])
def test_fp16_rounds_as_numpy_does(probe, number):
    bits = int(np.float16(number).view("uint16"))
    assert probe("half", scale=number).host.tiling_data["seen"][0] == bits


@pytest.mark.parametrize("how", ["typed", "memcpy_s", "memcpy"])
def test_a_plain_struct_is_read_however_it_is_stored(probe, how):
    assert probe(f"plain {how}").host.tiling_data == PLAIN


def test_bytes_of_no_known_struct_are_unknown(probe):
    assert probe("plain but short").host.tiling_data == {}


@pytest.mark.parametrize(("tiles", "position"), [(1, 1), (2, 2), (5, 3), (12, 5), (9, 6)])
def test_a_template_key_holds_the_position_of_a_uint(probe, tiles, position):
    host = probe("key", tensor(tiles)).host
    assert host.tiling_key == 20 | position << 8 | 1 << 12
    assert host.schedule_mode == 1


def test_an_undeclared_template_value_gives_the_invalid_key(probe):
    assert probe("key", tensor(3)).host.tiling_key == 2**64 - 1


@pytest.mark.parametrize(
    ("chip", "figures"),
    [
        ("910b2", [48, 24, 196352, 131072, 2**24, 2201]),
        ("910b4", [40, 20, 196352, 131072, 2**24, 2201]),
        ("310p3", [8, 8, 262144, 262144, 2**21, 2002]),
    ],
)
def test_the_platform_is_the_chosen_chip(build, chip, figures):
    program = build("probe", chip)
    [case] = program.run([Case(inputs=(tensor(8),), attrs={"what": "platform"})])
    assert case.host.tiling_data["seen"] == figures
    assert any("no AddConfig" in note for note in program.notes) == (chip == "310p3")


def test_an_absent_input_moves_the_later_tensors(probe):
    x, parts = tensor(8, format="NZ"), (tensor(11), tensor(12))
    axes = tensor(2, dtype="int32", value=(0, -2))
    absent = probe("inputs", x, None, parts, axes).host.tiling_data["seen"]
    present = probe("inputs", x, tensor(10), parts, axes).host.tiling_data["seen"]
    assert (absent, present) == ([4, 0, 11, 12, -2, 29], [5, 1, 10, 12, -2, 29])


def test_a_value_that_the_host_reads_is_asked_for(probe):
    with pytest.raises(InputError, match=r"cases\.0\.inputs\.3\.value: .* elements of axes"):
        probe("inputs", tensor(8), None, (tensor(1), tensor(1)), tensor(2, dtype="int32"))


def test_attributes_and_their_defaults(probe):
    assert probe("attrs", axis=-1).host.tiling_data["seen"] == [2, 5, 6, 1, -1, -1]
    given = probe("attrs", axis=2, sizes=[1, 2, 3], pads=[[], [9]], keep=False, undeclared=8)
    assert given.host.tiling_data["seen"] == [3, 2, 9, 0, 2, 8]
    assert "axis" not in probe("half").attrs


@pytest.mark.parametrize(
    ("case", "message"),
    [
        ({"attrs": {"what": "attrs"}}, r"attrs\.axis: is required"),
        ({"attrs": {"scael": 1}}, r"attrs\.scael: is unknown; Probe has what, scale"),
        ({"attrs": {"axis": 1.5}}, r"attrs\.axis: is 1\.5; the OpDef's type is int"),
        ({"attrs": {"scale": "big"}}, r"attrs\.scale: is 'big'"),
        ({"inputs": ()}, r"inputs\.0: x is required"),
        ({"inputs": (tensor(1),) * 5}, "inputs: has 5 entries"),
        ({"inputs": ((tensor(1),),)}, r"inputs\.0: x is one tensor"),
        ({"inputs": (tensor(1, name="extra"),)}, r"inputs\.0: is named extra, but the order"),
        ({"inputs": (tensor(1, format="XY"),)}, r"inputs\.0\.format: 'XY' is unknown"),
        ({"inputs": (tensor(3, value=(1, 2)),)}, r"inputs\.0\.value: has 2 numbers"),
        ({"inputs": (tensor(1, dtype="int8", value=300),)}, r"inputs\.0\.value: .* not fit"),
    ],
)
def test_a_case_that_does_not_fit_is_named(build, case, message):
    good = {"inputs": (tensor(8),)}
    with pytest.raises(InputError, match=rf"cases\.1\.{message}"):
        build("probe").run([Case(**good), Case(**good | case)])


def test_outputs_come_from_infer_shape_and_the_op_def(build):
    inputs = (tensor(8), tensor(8, dtype="int8"), tensor(0), tensor(1, 1, 1))
    half, byte, negative, unset = build("probe").run(Case(inputs=(x,)) for x in inputs)
    assert half.outputs == (tensor(7, dtype="float32"),)
    assert byte.outputs == (tensor(7, dtype="int32"),)
    assert "float32 [-1]" in negative.host.refused
    assert unset.outputs is None
    with pytest.raises(InputError, match=r"cases\.0\.outputs: are needed"):
        build("probe").run([Case(inputs=inputs[-1:])])


def test_the_op_def_as_data(build):
    definition = build("probe").definition
    x, extra, _, axes = definition.inputs
    assert extra.dtypes == x.dtypes
    assert [p.kind for p in definition.inputs] == ["required", "optional", "list", "optional"]
    assert list(zip(x.dtypes, axes.dtypes, definition.outputs[0].dtypes, strict=True)) == [
        ("float16", "int32", "float32"),
        ("int8", "int32", "int32"),
        ("float16", "int64", "float32"),
        ("int8", "int64", "int32"),
    ]
    assert (x.needs_value, axes.needs_value) == (False, True)
    assert definition.matching(["int8", None, None, "int64"]) == [3]
    assert definition.attrs[1] == Attribute("scale", "float", required=False, default=1e-6)
    assert definition.attrs[5] == Attribute("axis", "int", required=True, default=None)
    assert build("probe", "950pr").definition.outputs[0].dtypes[:2] == ("bfloat16", "int64")


def test_what_depends_on_a_helper_is_approximate(probe):
    host = probe("helpers").host
    marked = {path.removeprefix("tiling_data.") for path in host.approximate}
    assert {"temporaryBytes", "tileBytes", "softmax.splitM", "cube.baseN", "block_dim"} <= marked
    assert {"selectBytes", "isBasicBlock", "l1Bytes", "logSoftmax.reduceK"} <= marked
    assert host.tiling_data["topK"] == {}
    assert not {"rows", "softmax.srcK", "cube.M", "cube.baseM", "tiling_key"} & marked
    assert (host.tiling_data["cube"]["M"], host.tiling_data["cube"]["baseM"]) == (1024, 64)
    assert probe("half").host.approximate == ()


def test_a_refusal_that_depends_on_a_helper_is_approximate(probe):
    host = probe("helpers", tensor(100, 1000)).host
    assert host == HostRefusal(refused="UB is too small", approximate=True)
