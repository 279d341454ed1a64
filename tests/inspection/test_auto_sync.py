"""Whether a kernel is built with auto-sync is read from its build files, on every way in."""

import json

import pytest

import tilewright
from cost_model.errors import InputError

KERNEL = """#include "kernel_operator.h"
using namespace AscendC;
extern "C" __global__ __aicore__ void fill_one(GM_ADDR y) {
    LocalTensor<float> ub(TPosition::VECCALC, 0, 8);
    GlobalTensor<float> yGm;
    yGm.SetGlobalBuffer((__gm__ float *)y);
    ub.SetValue(0, 1.0f);
    DataCopy(yGm, ub, 8);
}
"""
OPERATOR = "math/fill_one"
SOURCE = f"{OPERATOR}/op_kernel/fill_one.cpp"
OWN, HOST = f"{OPERATOR}/CMakeLists.txt", f"{OPERATOR}/op_host/CMakeLists.txt"
TOP, TABLE = "CMakeLists.txt", "scripts/kernel/binary_config/ascendc_config.json"
OFF = "--cce-auto-sync=off"


def table(name="FillOne", units=("ascend910b",), setting=False):
    return json.dumps([{"name": name, "compute_units": units, "auto_sync": setting}])


@pytest.mark.parametrize(
    ("files", "is_off"),
    [
        ({}, False),
        ({HOST: f"add_ops_compile_options(\n OP_NAME FillOne\n OPTIONS {OFF} -Wall)"}, True),
        ({HOST: f"# add_ops_compile_options(OP_NAME FillOne OPTIONS {OFF})"}, False),
        ({OWN: "add_kernel_sources(COMPUTE_UNITS ascend910b AUTO_SYNC false)"}, True),
        ({OWN: "add_kernel_sources(COMPUTE_UNITS ascend950 AUTO_SYNC false)"}, False),
        ({OWN: f"target_compile_options(k PRIVATE $<$<COMPILE_LANGUAGE:ASC>:{OFF}>)"}, True),
        ({TOP: f"add_ops_compile_options(ALL OPTIONS {OFF})"}, True),
        ({TOP: f"add_ops_compile_options(OP_NAME Other OPTIONS {OFF})"}, False),
        ({TOP: f"add_compile_options({OFF})", OWN: "add_compile_options(--cce-auto-sync)"}, False),
        ({"math/other/CMakeLists.txt": f"add_compile_options({OFF})"}, False),
        ({TOP: f"ADD_OPS_COMPILE_OPTIONS(ALL OPTIONS {OFF})"}, True),
        ({TOP: f"\ufeff# options\radd_compile_options({OFF})\r"}, True),
        ({TOP: f"#[[ not now\nadd_compile_options({OFF})\n]]"}, False),
        ({TOP: f"#[=[ a ]] b ]=] add_compile_options({OFF})"}, True),
        ({TABLE: table()}, True),
        ({TABLE: '[{"auto_sync": {"ascend910b": false},\r\n "name": "FillOne"}]'}, True),
        ({TABLE: '[{"auto_sync": false, "name": "Other"}, {"name": "FillOne"}]'}, False),
        ({TABLE: table("Other")}, False),
        ({TABLE: table(units=["ascend950", "ascend910"])}, False),
        ({TABLE: table(setting={"ascend910b": False, "ascend950": True})}, True),
        ({TABLE: table(setting={"ascend910b": True, "ascend950": False})}, False),
        ({TABLE: '[{"name": "Broken", "auto_sync": , ' + table()[1:]}, True),
    ],
)
def test_build_files_are_read_from_disk_and_from_a_request(tmp_path, monkeypatch, files, is_off):
    texts = {SOURCE: KERNEL, ".git": ""} | files
    for path, text in texts.items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(text)
    monkeypatch.chdir(tmp_path / OPERATOR)
    sent = [{"path": path, "text": text} for path, text in texts.items() if path != ".git"]
    for findings in (
        tilewright.inspect(path=".", chip="910b2", values={"blockDim": 1}).cases[0].findings,
        tilewright.inspect(files=sent, chip="910b2").cases[0].findings,
        tilewright.lint(paths=["op_kernel"], chip="910b2").findings,
        tilewright.lint(files=sent, chip="910b2").findings,
    ):
        assert [each.rule for each in findings if each.severity == "error"] == [
            "pipe-race"
        ] * is_off


def findings_with(value):
    files = [{"path": SOURCE, "text": KERNEL}, {"path": TABLE, "text": table()}]
    report = tilewright.lint(files=files, chip="910b2", values={"autoSync": value})
    return {each.rule for each in report.findings} & {"pipe-race", "unused-value"}


@pytest.mark.parametrize(("on", "off"), [(1, 0), ("on", "OFF"), (True, "false")])
def test_the_value_replaces_what_the_files_say(on, off):
    assert (findings_with(on), findings_with(off)) == (set(), {"pipe-race"})


def test_another_value_is_refused():
    with pytest.raises(InputError, match="give 0 for off"):
        findings_with(2)
