"""The cases in a text that the user opened or typed, read as the command reads a file."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice

from cost_model.chips import Chip
from cost_model.errors import InputError
from cost_model.schema import Model
from tilewright.cases import Case
from tilewright.inspection import cases_in
from tilewright.limits import MAX_CASES


class CasesText(Model):
    text: str


class Cases(Model):
    cases: tuple[Case, ...]


def answer_cases(request: CasesText, _profiles: Sequence[Chip]) -> Cases:
    try:
        cases = tuple(case for _, case in islice(cases_in(request.text, "line"), MAX_CASES + 1))
    except InputError as error:
        raise InputError("cases", str(error).replace("line:", "line ", 1)) from None
    if len(cases) > MAX_CASES:
        raise InputError("cases", f"there are more cases than the limit of {MAX_CASES}")
    return Cases(cases=cases)
