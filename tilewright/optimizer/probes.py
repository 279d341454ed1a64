"""Check calls that are similar to the cases, for an operator that has no ranges file.

The cases may be too small to reach a larger tile limit, or may not have the type that needs the
most UB. The best trial could then pass them, but overflow UB in another call that works now.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from cost_model.errors import InputError
from tilewright.cases import TENSOR_BITS, Argument, Case, HostDecision, Tensor, tensors_of
from tilewright.host import OpDef
from tilewright.inspection import CaseReport
from tilewright.optimizer.evaluation import Evaluator, Failure, Guard
from tilewright.optimizer.source import Values
from tilewright.optimizer.verdicts import first_fault

_LARGE_ELEMENTS = 2**26
_LONG_ROW = 2**17
_MANY_ROWS = 1024
_FEWER_ROWS = 8
_MAX_TYPES = 4
_MAX_KEYS = 6
_ORIGIN = "a call that works with the current values"


def check_nearby(
    evaluator: Evaluator, definition: OpDef | None, cases: list[Case], values: Values
) -> Failure | None:
    """Check the largest case with other types, more rows, longer rows, and other tiling keys."""
    case = max(cases, key=_elements)
    if not _first(case).shape or 0 in _first(case).shape:
        return None

    def report(values: Values, probe: Case) -> CaseReport:
        return evaluator.report(values, evaluator.decide(values, [probe])[0])

    def works_at_any_size(probe: Case, axis: int) -> bool:
        """False if the tiles still grow with the tensor, because then the operator was written for
        certain sizes.
        """
        used = [
            [budget.used_bytes for budget in report({}, each).budgets]
            for each in (probe, _scaled(probe, axis, 2))
        ]
        return used[0] == used[1]

    probes = list(_probes(case, definition))
    probes += (
        (each, None)
        for each in _with_other_keys(evaluator, values, [*cases, *(p for p, _ in probes)], case)
    )
    for probe, axis in probes:
        with suppress(InputError):
            [now] = evaluator.decide({}, [probe])
            if not isinstance(now.host, HostDecision):
                continue
            if not first_fault(after := report(values, probe)):
                continue
            before = evaluator.report({}, now)
            fault = first_fault(after, before)
            is_right = not any(each.severity == "error" for each in before.findings)
            if fault and is_right and (axis is None or works_at_any_size(probe, axis)):
                guard = Guard(now, _ORIGIN)
                return Failure(f"at {now.summary}, {_ORIGIN}: {fault}", (guard,))
    return None


def smaller_call(cases: list[Case], in_ranges: Sequence[Case] | None) -> Case | None:
    """Return a call with about an eighth of the elements of the smallest case.

    More work for each core would give this call fewer cores. If there is a ranges file, the call
    is one of `in_ranges`.
    """
    case = min(cases, key=_elements)
    if in_ranges is not None:
        size = _elements(case)
        smaller = [each for each in in_ranges if 0 < _elements(each) <= size / 2]
        return min(
            smaller,
            key=lambda each: (
                _first(each).dtype != _first(case).dtype,
                abs(math.log(_elements(each) * _FEWER_ROWS / size)),
            ),
            default=None,
        )
    rows = next(iter(_first(case).shape), 0) // _FEWER_ROWS
    return _resized(case, 0, rows) if rows else None


def _probes(case: Case, definition: OpDef | None) -> Iterator[tuple[Case, int | None]]:
    """Yield the similar calls, each with the axis that was made longer."""
    shape = _first(case).shape
    factor = 1 << max(_LARGE_ELEMENTS // math.prod(shape), 2).bit_length() - 1
    for typed in (case, *_with_other_types(case, definition)):
        if typed is not case:
            yield typed, None
        yield _scaled(typed, 0, factor), 0
    if shape[1:] and shape[-1] < _LONG_ROW:
        yield _scaled(case, -1, 1 << (_LONG_ROW // shape[-1]).bit_length()), -1


def _with_other_keys(
    evaluator: Evaluator, values: Values, checked: list[Case], case: Case
) -> list[Case]:
    """For each other tiling key, return the call with the longest rows that has it.

    Each key runs different code.
    """
    shape = _first(case).shape
    starts = (
        [_resized(case, 0, rows) for rows in (1, shape[0], _MANY_ROWS)] if shape[1:] else [case]
    )
    grid = [_resized(each, -1, 2**n) for n in range(_LONG_ROW.bit_length()) for each in starts]
    grid = [each for each in grid if _elements(each) <= _LARGE_ELEMENTS]
    with suppress(InputError):
        hosts = [each.host for each in evaluator.decide(values, checked + grid)]
        keys = [each.tiling_key if isinstance(each, HostDecision) else None for each in hosts]
        by_key = dict(zip(keys[len(checked) :], grid, strict=True))
        known = {None, *keys[: len(checked)]}
        return [each for key, each in by_key.items() if key not in known][:_MAX_KEYS]
    return []


def _first(case: Case) -> Tensor:
    found = (tensor for argument in case.inputs for tensor in tensors_of(argument))
    return next(found, Tensor(shape=(), dtype="float32"))


def _elements(case: Case) -> int:
    return math.prod(_first(case).shape)


def _scaled(case: Case, axis: int, factor: int) -> Case:
    return _resized(case, axis, _first(case).shape[axis] * factor)


def _resized(case: Case, axis: int, size: int) -> Case:
    """Return the case with a new size for this axis, in every tensor that shares it with the first
    tensor.
    """
    first = _first(case).shape

    def resized(tensor: Tensor) -> Tensor:
        shape = list(tensor.shape)
        is_a_row = axis == 0 and shape == list(first[1:][-len(shape) :])
        if not shape or shape[axis] != first[axis] or is_a_row or tensor.value is not None:
            return tensor
        shape[axis] = size
        return tensor.model_copy(update={"shape": tuple(shape)})

    return _changed(case, resized)


def _with_other_types(case: Case, definition: OpDef | None) -> Iterator[Case]:
    """Yield the case with the OpDef's other combinations, in which only the type of the first
    tensor is replaced.
    """
    if not (definition and definition.inputs):
        return
    own, count = _first(case).dtype, 0
    for dtype in dict.fromkeys(definition.inputs[0].dtypes):

        def retyped(tensor: Tensor, dtype: str = dtype) -> Tensor:
            return tensor.model_copy(update={"dtype": dtype}) if tensor.dtype == own else tensor

        other = _changed(case, retyped)
        types = [each[0].dtype if each else None for each in map(tensors_of, other.inputs)]
        if dtype != own and dtype in TENSOR_BITS and definition.matching(types):
            yield other
            if (count := count + 1) == _MAX_TYPES:
                return


def _changed(case: Case, change: Callable[[Tensor], Tensor]) -> Case:
    def each(argument: Argument) -> Argument:
        if isinstance(argument, Tensor):
            return change(argument)
        return argument and tuple(map(change, argument))

    outputs = case.outputs and tuple(map(each, case.outputs))
    return case.model_copy(update={"inputs": tuple(map(each, case.inputs)), "outputs": outputs})
