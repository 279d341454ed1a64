"""What a case gives to the kernel, and what is counted of it."""

import pytest

import tilewright
from tests.inspection.operators import (
    LIBRARY,
    SHARES,
    clone,
    faults,
    files,
    host,
    moved,
    report,
    tensor,
)
from tilewright.reader import units

X = tensor(4096)
BIASED = 'Input("x"); Input("bias"); /* Input("old"); */ Output("y"); Output("mean");'


@pytest.mark.parametrize(("dtype", "size"), [("float32", 16384), ("bf16", 8192), ("int8", 4096)])
def test_bytes_are_summed_over_cores_in_the_type_of_the_case(dtype, size):
    found = report(clone(dtype=dtype))
    assert moved(found) == {
        "x": ("input", size, size, 0),
        "y": ("output", size, 0, size),
        "workspace": ("workspace", LIBRARY, 0, 0),
    }
    assert (faults(found), found.coverage.complete) == ([], True)
    assert all(each.exact for each in found.tensors)
    assert found.estimate.time_us > 0 and found.reason is None


def test_cores_and_iterations_that_were_skipped_count():
    body = (
        "for (int i = 0; i < 900; i++) Move<float>(y, x, (GetBlockIdx() * 900 + i) * 64, 64, buf);"
    )
    found = report(clone(4000 * 900 * 64, block_dim=4000), body)
    assert moved(found)["y"][3] == 4000 * 900 * 256


def test_arrays_and_nested_structs():
    body = "Move<float>(y, x, t.parts[GetBlockIdx()].at, t.inner.counts[GetBlockIdx()], buf);"
    case = clone(block_dim=2, parts=[{"at": 0}, {"at": 3072}], inner={"counts": [3072, 1024]})
    found = report(case, body)
    assert (moved(found)["y"][3], found.coverage.complete, faults(found)) == (16384, True, [])


def test_a_missing_field_is_unknown_though_another_has_its_name():
    found = report(clone(), "Move<float>(y, x, 0, t.inner.share, buf);")
    assert (found.coverage.complete, found.coverage.missing_values) == (False, ("share",))
    assert not any(each.exact for each in found.tensors)


def test_a_value_replaces_the_hosts():
    assert moved(report(clone(), values={"share": 512}))["y"][3] == 8192
    with pytest.raises(tilewright.InputError, match=r"values\.share.*one value"):
        report(clone(), values={"share": "1..8"})


@pytest.mark.parametrize("test", ["bias != nullptr", "nullptr != bias", "bias"])
@pytest.mark.parametrize(("inputs", "read"), [([X], 0), ([X, None], 0), ([X, X], 4 * 32)])
def test_an_absent_tensor_is_null(test, inputs, read):
    body = f"{SHARES} if ({test}) Move<float>(workspace, bias, GetBlockIdx() * 8, 8, buf);"
    found = report(clone() | {"inputs": inputs}, body, "x bias y mean", BIASED)
    assert (moved(found)["bias"][2], moved(found)["y"][:2]) == (read, ("output", 16384))
    assert (faults(found), found.coverage.complete) == ([], True)


def test_with_no_opdef_only_a_name_places_the_outputs_of_a_short_case():
    assert moved(report(clone(), parameters="x bias y"))["y"] == ("output", None, 0, 16384)
    named = clone() | {"outputs": [tensor(4096, name="y")]}
    assert moved(report(named, parameters="x bias y"))["y"][1] == 16384


def test_too_many_tensors():
    with pytest.raises(tilewright.InputError, match=r"cases\.0\.inputs.*takes 2 tensors: x, y"):
        report(clone() | {"inputs": [X, X]})


def test_type_macros_have_the_names_of_the_opdef():
    body = SHARES.replace("DTYPE_X", "DTYPE_SELF")
    assert report(clone(), body, definition='Input("self"); Output("out");').coverage.complete
    assert not report(clone(), body).coverage.complete


@pytest.mark.parametrize(
    "address",
    [
        "ListTensorDesc((__gm__ void *){0}).GetDataPtr<uint8_t>(i)",
        "(GM_ADDR) * ((__gm__ uint64_t *){0} + (*(__gm__ uint64_t *){0} >> 3) + i)",
    ],
)
def test_a_tensor_list(address):
    to, source = map(address.format, "yx")
    body = f"int i = GetBlockIdx(); Move<DTYPE_X>({to}, {source}, 0, t.n[i], buf);"
    tensors = [tensor(8, 16), tensor(64)]
    case = {"inputs": [tensors], "outputs": [tensors], "host": host(2, n=[128, 64])}
    found = report(case, body)
    assert (moved(found)["y"], faults(found)) == (("output", 768, 0, 768), [])
    wrong = report(case | {"host": host(2, n=[128, 128])}, body)
    assert "`y[1]`, which holds 256 B" in " ".join(each.message for each in wrong.findings)


def test_given_elements_are_read():
    body = """GlobalTensor<int32_t> g; g.SetGlobalBuffer((__gm__ int32_t *)n);
        Move<float>(y, x, 0, g.GetValue(1), buf);"""
    for value, complete in (([1, 4096], True), (4096, True), (None, False)):
        inputs = [X, tensor(2, dtype="int32", value=value)]
        found = report(clone(block_dim=1) | {"inputs": inputs}, body, "x n y")
        assert (found.coverage.complete, moved(found)["y"][3]) == (complete, 16384 * complete)
        assert found.unknown_inputs == (() if complete else ("n",))
    case = clone(block_dim=1) | {"inputs": inputs}
    body = body.replace("g.GetValue(1)", "g(1)")
    notes = tilewright.inspect("910b2", files=files(body, "x n y"), cases=[case]).notes
    assert any("the elements of `n`" in each and "--input 4,8:int32=16" in each for each in notes)


@pytest.mark.parametrize(("chip", "size"), [("910b2", 16384), ("950pr", 8192)])
def test_the_kernel_is_the_one_for_the_chip(chip, size):
    newer = files(SHARES.replace("DTYPE_X", "half"))[0] | {"path": "op_kernel/move_apt.cpp"}
    reply = tilewright.inspect(chip, files=[newer, *files()], cases=[clone()])
    assert moved(reply.cases[0])["y"][3] == size


def test_source_with_no_host_is_one_case_of_values():
    values = {"share": 1024, "blockDim": 4, "DTYPE_X": "half", "x:bytes": 8192}
    (found,) = tilewright.inspect("910b2", files=files(), values=values).cases
    assert (found.host, found.coverage.complete) == (None, True)
    assert (moved(found)["x"], moved(found)["y"]) == (
        ("input", 8192, 8192, 0),
        ("output", None, 0, 8192),
    )
    del values["blockDim"]
    assert not tilewright.inspect("910b2", files=files(), values=values).cases[0].coverage.complete


def test_every_kernel_of_such_source_is_evaluated():
    text = files()[0]["text"]
    both = [{"path": f"{name}.cpp", "text": text.replace("move(", f"{name}(")} for name in "ab"]
    (found,) = tilewright.inspect("910b2", files=both).cases
    assert [each.kernel for each in found.tensors if each.name == "y"] == ["a", "b"]
    assert "`a` in a.cpp" in tilewright.inspect("910b2", files=both, cases=[clone()]).notes[0]


def test_an_operator_is_parsed_once_and_no_case_affects_another(monkeypatch):
    cases = [clone(share=2048), clone(), clone(dtype="half")]
    alone = [report(case) for case in cases]
    parsed, parse = [], units.parse
    monkeypatch.setattr(
        units, "parse", lambda tokens: parsed.append(tokens[0].span.path) or parse(tokens)
    )
    together = tilewright.inspect("910b2", files=files(), cases=cases).cases
    assert parsed.count("op_kernel/move.cpp") == 1
    assert [each.labelled("") for each in together] == [each.labelled("") for each in alone]
    assert together[0].findings[0].entry == "case 1: float32[4096]"
