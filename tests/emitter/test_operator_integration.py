"""What joins a generated operator to PyTorch and to vllm-ascend, as far as it runs without them."""

import ast
import ctypes
import subprocess

import pytest

import tilewright
from tests.emitter.harness import write_project
from tests.marks import needs
from tilewright.reader.front.options import built_with_auto_sync

NORM = {"op": "rms_norm", "shape": "1..64,256", "dtype": "float16"}
MATMUL = {"op": "matmul", "m": "1..4", "n": 64, "k": 64, "dtype": "float16"}


def generated(workload):
    project = tilewright.generate("910b2", workload, project="operator", name="my_op")
    return {file.path: file.text for file in project.files}


@pytest.fixture(scope="module")
def norm():
    return generated(NORM)


def shared_library(path, text, *flags):
    path.parent.mkdir(parents=True, exist_ok=True)
    command = ["g++", "-shared", "-fPIC", "-xc++", "-", "-o", path, *flags]
    subprocess.run(command, input=text, text=True, check=True)
    return path


@needs("g++")
def test_the_binding_opens_its_own_package_among_others(norm, tmp_path, monkeypatch):
    def install(folder, number):
        path = tmp_path / folder / "op_api/lib/libcust_opapi.so"
        text = f'extern "C" int Which() {{ return {number}; }}'
        return shared_library(path, text, "-Wl,-soname,libcust_opapi.so")

    ctypes.CDLL(install("custom/vendors/other", 1))
    install("custom/vendors/my_op", 2)
    install("opp/vendors/my_op", 3)
    caller = """extern "C" const char* Call(const char* name) {
        static std::string text;
        try { text = std::to_string(((int (*)())my_op_torch::FindFunction(name))()); }
        catch (const std::runtime_error& error) { text = error.what(); }
        return text.c_str();
    }"""
    text = norm["torch_binding/my_op_library.h"] + caller
    call = ctypes.CDLL(shared_library(tmp_path / "caller.so", text, "-ldl")).Call
    call.restype = ctypes.c_char_p

    def found(custom, opp="opp", name=b"Which"):
        monkeypatch.setenv("ASCEND_CUSTOM_OPP_PATH", ":".join(f"{tmp_path}/{n}" for n in custom))
        monkeypatch.setenv("ASCEND_OPP_PATH", f"{tmp_path}/{opp}")
        return call(name).decode()

    assert found(["custom"]) == "2"
    assert found(["custom/vendors/other", "custom/vendors/my_op/"]) == "2"
    assert found(["custom/vendors/other"]) == found([]) == "3"
    assert "Cannot load Absent" in found([], name=b"Absent")
    assert f"There is no {tmp_path}/nowhere/vendors/my_op/" in found([], "nowhere")
    assert "cust_opapi" not in norm["torch_binding/CMakeLists.txt"]


@needs("cmake")
@pytest.mark.parametrize(
    "commands",
    [
        "add_op_to_compiled_list target_sources add_ops_compile_options add_modules_sources",
        "npu_op_code_gen set_source_files_properties npu_op_library npu_op_package_add",
    ],
)
def test_the_hosts_cmake_file_uses_the_commands_of_the_tree_it_is_in(norm, tmp_path, commands):
    mocks = [f"function({each})\nmessage({each})\nendfunction()" for each in commands.split()]
    script = ["set(BUILD_OPEN_PROJECT ON)", *mocks, norm["op_host/CMakeLists.txt"]]
    write_project({"host.cmake": "\n".join(script)}, tmp_path)
    done = subprocess.run(["cmake", "-P", tmp_path / "host.cmake"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert set(done.stderr.split()) == set(commands.split())


@pytest.mark.parametrize("folders", [("op_host",), ("op_kernel",), ("op_host", "op_kernel")])
def test_auto_sync_is_read_as_off_in_both_layouts(norm, folders):
    files = {f"{each}/CMakeLists.txt": norm[f"{each}/CMakeLists.txt"] for each in folders}
    assert not built_with_auto_sync(files, "op_kernel/my_op.cpp", "my_op", "ascend910b")


def test_the_binding_and_the_adapter_check_the_format_of_every_input(norm):
    for name in ("x", "weight"):
        assert f"TORCH_CHECK(IsBaseFormat({name})," in norm["torch_binding/my_op_torch.cpp"]
        assert f"TORCH_CHECK(IsOpInputBaseFormat({name})," in norm["README.md"]
    assert "EXEC_NPU_CMD(aclnnMyOp, xDense, weightDense, epsilon, " in norm["README.md"]


def test_the_pytest_varies_rows_and_attributes_but_not_weights(norm):
    text = norm["tests/test_my_op.py"]
    assert "vary_rows(draw([rows, 256], dtype, signed), zero_row),  # x" in text
    assert " draw([256], dtype, signed),  # weight" in text
    assert 'ATTRIBUTES = [{}, {"epsilon": 2.5e-07}]' in text


def test_the_readme_says_what_only_some_operators_need(norm):
    matmul = generated(MATMUL)
    ast.parse(matmul["tests/test_my_op.py"])
    assert "`--transpose-b`.\nThis one was not." in matmul["README.md"]
    assert "--transpose-b" not in norm["README.md"]
    assert "calls `ReduceRepeat`" in norm["README.md"]
    assert "ReduceRepeat" not in matmul["README.md"]
