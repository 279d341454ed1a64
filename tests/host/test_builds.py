"""Finding sources, the cache, and the messages of a build that fails."""

from pathlib import Path

import pytest

from cost_model.chips import find_chip
from cost_model.errors import InputError
from tilewright.cases import Case, Tensor
from tilewright.host import HostBuildError, build_host

TILING = """#include "register/op_impl_registry.h"
%s
static ge::graphStatus Tiling(gert::TilingContext *context) { return context->SetTilingKey(%s); }
IMPL_OP_OPTILING(Mine).Tiling(Tiling);
"""
OP_DEF = """#include "register/op_def_registry.h"
struct Mine : ops::OpDef { Mine(const char *name) : OpDef(name) {} };
OP_ADD(Mine);
"""


@pytest.fixture
def repository(tmp_path):
    """Write files into a checkout. Gives the folder of the operator `math/mine`."""
    (tmp_path / ".git").mkdir()

    def write(files):
        for name, text in files.items():
            path = tmp_path / name.replace("HOST", "math/mine/op_host")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        return tmp_path / "math" / "mine"

    return write


def key_of(program):
    return program.run([Case(outputs=())])[0].host.tiling_key


def test_a_second_build_compiles_nothing_even_in_another_place(build, examples):
    build(examples / "leaky_relu")
    assert build(examples / "leaky_relu").compiler_calls == 0
    moved = examples.rename(examples.with_name("moved"))
    assert build(moved / "leaky_relu" / "op_host").compiler_calls == 0


def test_an_edit_compiles_only_the_files_that_read_it(build, examples):
    build(examples / "leaky_relu")
    header = examples / "leaky_relu" / "op_kernel" / "leaky_relu_tiling_key.h"
    header.write_text(header.read_text().replace("UI_LIST, 1, 2", "UI_LIST, 2, 1"))
    program = build(examples / "leaky_relu")
    [case] = program.run([Case(inputs=(Tensor(shape=(5,), dtype="float32"),))])
    assert case.host.tiling_key == 1 << 8
    assert program.compiler_calls == 2  # One file, and the link.


@pytest.mark.slow
def test_one_file_does_not_pay_for_a_precompiled_header(build, cache_dir, repository, tmp_path):
    folder = repository({"HOST/mine.cpp": TILING % ("", 7)})
    assert key_of(build_host(folder, find_chip("910b2"), cache_dir=tmp_path / "empty")) == 7
    build("leaky_relu")
    headers = [len(list(each.rglob("*.gch"))) for each in (tmp_path / "empty", cache_dir)]
    assert headers[0] == 0 < headers[1]


def test_shared_code_is_found_in_the_repository(build, repository):
    folder = repository(
        {
            "HOST/tiling.cpp": TILING % ('#include "deep/key.h"', "shared::Key() + Newer()"),
            "HOST/op_api/aclnn_mine.cpp": "#error not host code",
            "HOST/arch35/unused.cpp": "#error only for another chip",
            "HOST/arch35/used.cpp": "int Newer() { return 2; }",
            "elsewhere/deep/key.h": "namespace shared { int Key(); }\nint Newer();",
            "common/src/key.cpp": "namespace shared {\nint Key() { return 40; }\n}",
        }
    )
    program = build(folder)
    assert (key_of(program), program.notes) == (42, ())
    assert build(folder).compiler_calls == 0


def test_a_family_can_share_its_tiling_function(build, repository):
    files = {"HOST/mine_def.cpp": OP_DEF, "math/family/op_host/all.cpp": TILING % ("", 7)}
    assert key_of(build(repository(files))) == 7


def test_include_folders_and_defines(build, repository, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside")
    (outside / "mine.h").write_text("constexpr int BASE = 30;")
    folder = repository({"HOST/tiling.cpp": TILING % ('#include "mine.h"', "BASE + MORE")})
    with pytest.raises(HostBuildError, match=r"tiling\.cpp:2: the header mine\.h was not found"):
        build(folder)
    assert key_of(build(folder, include_dirs=[outside], defines=["MORE=3"])) == 33
    assert key_of(build(folder, include_dirs=[outside], defines=["MORE=4"])) == 34
    repository({"common/inc/mine.h": "constexpr int BASE = 1, MORE = 1;"})
    assert key_of(build(folder)) == 2


def test_a_compile_error_gives_its_first_cause_until_it_is_mended(build, repository):
    folder = repository(
        {
            "HOST/tiling.cpp": TILING % ('#include "key.h"', "KEY"),
            "HOST/key.h": "\nint KEY = a + b;",
        }
    )
    for _ in range(2):
        with pytest.raises(HostBuildError, match=r"op_host/key\.h:2: .*'a'") as error:
            build(folder)
        assert "\n" not in error.value.message
    repository({"HOST/key.h": "int KEY = 5;"})
    assert key_of(build(folder)) == 5


def test_a_broken_file_is_left_out_only_if_it_cannot_change_the_tiling(build, repository):
    folder = repository({"HOST/tiling.cpp": TILING % ("", 1), "HOST/more.cpp": "#error broken"})
    [note] = build(folder).notes
    assert note.startswith("op_host/more.cpp was left out")
    repository({"HOST/more.cpp": '#error broken\nREGISTER_TILING_TEMPLATE("Mine", Fast, 1);'})
    with pytest.raises(HostBuildError, match=r"more\.cpp:1: .*broken"):
        build(folder)


def test_a_crash_before_the_first_case(build, repository):
    start = "int zero = 0, broken = 7 / zero;"
    with pytest.raises(HostBuildError, match=r"tiling\.cpp:2: The host code divided by zero"):
        build(repository({"HOST/tiling.cpp": TILING % (start, 1)}))


def test_a_folder_with_several_operators_needs_a_name(build, repository):
    both = TILING.replace("(Mine)", "(First)") + "IMPL_OP_OPTILING(Second).Tiling(Tiling);"
    folder = repository({"HOST/tiling.cpp": both % ("", 1)})
    with pytest.raises(InputError, match="op: is needed; this folder has First, Second"):
        build(folder)
    assert build(folder, op="Second").op == "Second"


def test_no_tiling_function_and_no_source(build, repository, tmp_path):
    with pytest.raises(HostBuildError, match="no tiling function is registered for Mine"):
        build(repository({"HOST/mine_def.cpp": OP_DEF}))
    with pytest.raises(HostBuildError, match=r"has no C\+\+ source"):
        build(tmp_path)


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"PATH": "", "CXX": ""}, r"no C\+\+ compiler was found\. Install"),
        ({"CXX": "no-such-compiler"}, "CXX is 'no-such-compiler', which is not a program"),
        ({"CXX": "false"}, r"cannot compile C\+\+17"),
    ],
)
def test_no_compiler(build, monkeypatch, variables, message):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(HostBuildError, match=message):
        build("row_scale")


def test_a_damaged_cache_is_built_again(tmp_path):
    folder, chip = Path(__file__).parents[1] / "ranges/row_copy", find_chip("910b2")
    first = build_host(folder, chip, cache_dir=tmp_path)
    for file in filter(Path.is_file, list(tmp_path.rglob("*"))):
        if file.suffix != ".sum":
            file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    [driver] = tmp_path.rglob("driver.o")
    driver.unlink()
    driver.mkdir()
    second = build_host(folder, chip, cache_dir=tmp_path)
    assert (second.build_key, second.compiler_calls) == (first.build_key, first.compiler_calls)
    assert second.definition == first.definition
    assert build_host(folder, chip, cache_dir=tmp_path).compiler_calls == 0
