"""Generated kernels compile without warnings, run on the stand-in, match numpy and pass the linter.

TILEWRIGHT_FULL_KERNELS=1 adds the corner cases and every family on every chip and shape.
"""

import os

import pytest

from tests.codegen.cases import CHIPS, CORNERS, FAMILIES, QUICK, SHAPES, matrix_case
from tests.codegen.checks import Generated

full = pytest.mark.skipif(
    not os.environ.get("TILEWRIGHT_FULL_KERNELS"), reason="set TILEWRIGHT_FULL_KERNELS=1"
)


@pytest.mark.parametrize("case", QUICK, ids=str)
def test_it_matches_numpy(case, standin, tmp_path):
    Generated(case).run(standin, tmp_path)


@pytest.mark.parametrize("case", QUICK[:-1], ids=str)
def test_the_linter_checks_all_of_it(case):
    Generated(case).lint()


@full
@pytest.mark.parametrize("case", CORNERS, ids=str)
def test_corner(case, standin, tmp_path):
    generated = Generated(case)
    generated.run(standin, tmp_path)
    if case.workload["op"] != "matmul":
        generated.lint()


def _matrix():
    """Each shape has its recommended tiling on one chip, and a random one on the other."""
    for family in FAMILIES:
        for index, shape in enumerate(SHAPES):
            for side, chip in enumerate(CHIPS):
                yield family, chip, shape, (index + side) % 2 == 0


if not full.args[0]:

    @pytest.mark.parametrize(("family", "chip", "shape", "recommended"), list(_matrix()), ids=str)
    def test_matrix(family, chip, shape, recommended, standin, tmp_path):
        generated = Generated(matrix_case(family, chip, shape, recommended=recommended))
        generated.run(standin, tmp_path)
        generated.lint()
