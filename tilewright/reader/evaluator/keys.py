"""Tiling keys: the tests of `TILING_KEY_IS`, and the template arguments in an `ASCENDC_TPL` key.

In such a key the first argument takes the lowest bits. A UINT is stored as its position among the
declared values, and every other kind as its value.
"""

from __future__ import annotations

from cost_model.program import Position
from tilewright.reader.evaluator import calls
from tilewright.reader.evaluator.arithmetic import binary
from tilewright.reader.evaluator.machine import Machine
from tilewright.reader.evaluator.objects import (
    FALSE,
    LONG,
    TRUE,
    TYPES,
    UNKNOWN,
    Int,
    Items,
    Overloads,
    Unknown,
    Value,
    known,
    same,
)
from tilewright.reader.front.build import DATA_TYPES, TILING_KEY

_VALUE, _UINT, _TYPE = range(3)
"""The kinds of parameter, as `prelude.h` numbers them."""
_LIST = 1
"""`ASCENDC_TPL_UI_LIST`. The other forms start with a count of ranges."""
_TYPES = {number: TYPES.get(name, UNKNOWN) for number, name in DATA_TYPES.values()}


def key_is(m: Machine, key: Value, span: Position) -> Value:
    """Evaluate `TILING_KEY_IS`.

    If no key is given, the kernel is run once for each key that it tests.
    """
    program = m.program
    m.run.tested_keys.setdefault(known(key), span)
    given = program.inputs.get(TILING_KEY)
    if not isinstance(given, Unknown) or not isinstance(key, Int):
        return binary("==", given, key)
    if not any(same(key, other) for other in program.tiling_keys):
        program.tiling_keys.append(key)
    return TRUE if same(key, program.assumed_key) else FALSE


def template_arguments(m: Machine) -> list[Value] | None:
    """Decode an entry's template arguments from the given key, if the source declares such keys."""
    homes = (scope.names.get("__tpl_parameters__") for scope in m.program.namespaces)
    declaration = next((each for each in homes if isinstance(each, Overloads)), None)
    key = known(m.program.inputs.find(TILING_KEY)) if declaration else None
    choice = declaration and calls.choose(m, declaration, [], [])
    if key is None or not choice:
        return None
    arguments: list[Value] = []
    rest, is_declared = key, True
    for parameter in getattr(calls.invoke(m, choice, None, []), "values", [UNKNOWN]):
        if not isinstance(parameter, Items) or known(parameter.values[1]) is None:
            return None
        kind, bits, *declared = map(known, parameter.values)
        rest, code = divmod(rest, 1 << min(abs(bits or 0), 64))
        if kind == _UINT and None in declared:
            arguments.append(UNKNOWN)
        elif kind == _UINT:
            value = _at_position([each or 0 for each in declared], code)
            is_declared &= value is not None
            arguments.append(UNKNOWN if value is None else Int(value, LONG))
        else:
            arguments.append(_TYPES.get(code, UNKNOWN) if kind == _TYPE else Int(code, LONG))
    m.run.has_undeclared_key = bool(rest) or not is_declared
    return arguments


def _at_position(declared: list[int], position: int) -> int | None:
    form, *values = declared or [_LIST]
    if form != _LIST and values:
        count = values.pop(0)
        bounds, values = values[: 2 * count], values[2 * count :]
        for low, high in zip(bounds[::2], bounds[1::2], strict=False):
            if position <= high - low:
                return low + position
            position -= high - low + 1
    return values[position] if 0 <= position < len(values) else None
