"""A case is plain data, which keeps its JSON form."""

import json
import subprocess
import sys

import pytest
from pydantic import ValidationError

from tilewright.cases import Case, HostDecision, HostFault, HostRefusal, Tensor
from tilewright.inspection.notes import unlisted_combination

X = {"shape": [64, 0], "dtype": "bfloat16"}
DECIDED = {
    "tiling_key": 2**64 - 1,
    "block_dim": 32,
    "workspace_bytes": 0,
    "tiling_data": {"rows": 64, "eps": 0.5, "cube": {"sizes": [1, 2]}},
}


@pytest.mark.parametrize(
    ("host", "kind"),
    [
        (DECIDED, HostDecision),
        ({"refused": "x is empty"}, HostRefusal),
        ({"fault": "It hung.", "path": "op_host/a.cpp", "line": 3}, HostFault),
    ],
)
def test_a_case_is_written_as_it_was_read(host, kind):
    written = {"inputs": [X, None, [X, X]], "attrs": {"on": True, "axes": [1]}, "host": host}
    case = Case.model_validate(written)
    assert isinstance(case.host, kind)
    assert case.model_dump_json() == json.dumps(written, separators=(",", ":"))


@pytest.mark.parametrize(
    ("shape", "dtype", "size"), [((), "half", 2), ((3,), "DT_INT4", 2), ((4, 0), "float32", 0)]
)
def test_the_size_of_a_tensor(shape, dtype, size):
    assert Tensor(shape=shape, dtype=dtype).size_bytes == size


@pytest.mark.parametrize("wrong", [{"shape": [-1]}, {"shape": [2**30] * 2}, {"dtype": "f17"}])
def test_a_wrong_tensor_is_refused(wrong):
    with pytest.raises(ValidationError):
        Tensor.model_validate(X | wrong)


def test_cases_do_not_import_the_runner():
    code = "import sys, tilewright.cases; sys.exit('tilewright.host' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_types_that_the_opdef_does_not_list_together_get_a_note(build):
    program, x = build("row_scale"), Tensor(shape=(2, 64), dtype="float16")
    gammas = [Tensor(shape=(64,), dtype=dtype) for dtype in ("float16", "float32")]
    cases = program.run([Case(inputs=(x, gamma)) for gamma in gammas])
    listed, [note] = (list(unlisted_combination(case, program.definition)) for case in cases)
    assert (listed, "float16 for `x`, float32 for `gamma`" in note) == ([], True)
