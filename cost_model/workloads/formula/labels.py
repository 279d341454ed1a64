"""Names for the values in a formula's temporaries, made from the names in the formula."""

from __future__ import annotations

from itertools import count

from cost_model.workloads.formula.schedule import LocalValue, Operation, Schedule

_NOUNS = {
    "add": "sum",
    "adds": "shifted",
    "sub": "difference",
    "mul": "product",
    "muls": "scaled",
    "div": "quotient",
    "maximum": "larger",
    "maxs": "larger",
    "minimum": "smaller",
    "mins": "smaller",
    "round": "rounded",
    "trunc": "truncated",
    "compare": "mask",
    "select": "selected",
    "brcb": "blocks",
    "expand": "expanded",
    "fold": "lanes",
    "combine": "partials",
}
_TYPES = {"float32": "float", "float16": "half"}


def labels_of(schedule: Schedule) -> dict[LocalValue, str]:
    """A label for each value, such as `x_squared`.

    A value that is computed in place keeps the old label, unless the formula names it.
    """
    selection = schedule.selection
    names = {n: value.name for n, value in enumerate(selection.values) if value.op == "input"}
    names |= selection.names()
    roots: dict[LocalValue, str] = {}
    labels: dict[LocalValue, str] = {}
    taken: dict[str, str] = {}

    def root_of(value: LocalValue) -> str:
        return names.get(value.number) or roots.get(value, "")

    def label(value: LocalValue, root: str, noun: str) -> None:
        start = "_".join(filter(None, [*root.split("_"), noun])).lower()
        is_plain = root.strip("_") or noun in ("zeros", "ones", "constant")
        start = start if is_plain and not start[0].isdigit() else f"value_{start}"
        options = (start + (str(number) if number > 1 else "") for number in count(1))
        labels[value] = next(
            each
            for each in options
            if taken.setdefault(each.replace("_", ""), value.buffer) == value.buffer
        )

    for operation in (each for phase in schedule.phases for each in phase.operations):
        dst = operation.dst
        roots[dst] = root_of(dst) or next(filter(None, map(root_of, operation.sources)), "")
        if dst in labels or not dst.buffer.startswith("_"):
            continue
        replaced = [labels[s] for s in operation.sources if s in labels and s.buffer == dst.buffer]
        if dst.number in names:
            label(dst, roots[dst], _TYPES.get(dst.dtype, dst.dtype))
        elif replaced:
            labels[dst] = replaced[0]
        elif operation.name == "fill" and selection.values[dst.number].op != "fill":
            label(dst, "row", selection.values[dst.number].op.removeprefix("reduce_"))
        else:
            label(dst, roots[dst], _noun(operation))
    return labels


def _noun(operation: Operation) -> str:
    action, _, kind = operation.name.partition("_")
    if action == "cast":
        return _TYPES.get(operation.dst.dtype, operation.dst.dtype)
    if action == "fill":
        return {0.0: "zeros", 1.0: "ones"}.get(operation.scalar or 0.0, "constant")
    if action == "mul" and operation.sources[0] is operation.sources[1]:
        return "squared"
    return kind if action == "reduce" else _NOUNS.get(action, action)
