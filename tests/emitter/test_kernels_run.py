"""Generated kernels compile without warnings, run on the stand-in, match numpy, make the calls that
were priced, and pass the verifier and the linter.
"""

import pytest

from tests.emitter.cases import CHIPS, CORNERS, FAMILIES, PACKED, QUICK, matrix_case, matrix_cases
from tests.emitter.checks import Generated
from tests.emitter.harness import compile_together, program_of, run_compiled
from tests.emitter.row_cases import ROWS
from tests.marks import slow

KINDS = (
    *QUICK,
    matrix_case("gelu", "910b2", (31, 257), recommended=False),
    matrix_case("cast", "950pr", (31, 257), recommended=False),
)
"""A kernel of each family, for the runs that leave out the matrix."""


def _check_all(cases, standin, folder):
    """For one chip. Every case runs, so a failure names all that fail."""
    kernels = [Generated(case) for case in cases]
    texts = [program_of(each.files) for each in kernels]
    compile_together(texts, kernels[0].chip.arch.id, standin, folder)
    failures = []
    for number, (case, kernel) in enumerate(zip(cases, kernels, strict=True)):
        try:
            kernel.verify()
            command = ("../demo", str(number))
            kernel.check(*run_compiled(kernel.files, folder / str(number), command))
            if not kernel.program.uses_library:
                kernel.lint()
        except AssertionError as failure:
            failure.add_note(f"in {case!r}")
            failures.append(failure)
    if failures:
        raise ExceptionGroup(f"{len(failures)} of {len(cases)} kernels fail", failures)


@pytest.mark.slow
@pytest.mark.parametrize("chip", CHIPS)
@pytest.mark.parametrize("family", [*FAMILIES, "matmul"])
def test_matrix(family, chip, standin, tmp_path):
    _check_all(matrix_cases(family, chip), standin, tmp_path)


@pytest.mark.parametrize("chip", CHIPS)
@pytest.mark.parametrize(
    "cases", [KINDS, slow(CORNERS), ROWS, PACKED], ids=["kinds", "corners", "rows", "packed"]
)
def test_chosen_cases(cases, chip, standin, tmp_path):
    _check_all([case for case in cases if case.chip == chip], standin, tmp_path)


def test_a_matmul_compiles_with_only_its_own_headers(standin, tmp_path):
    Generated(QUICK[-1]).run(standin, tmp_path)
