"""The user's names go unchanged into C++, CMake and Python, so only simple names are accepted."""

from __future__ import annotations

import keyword
import re
from collections.abc import Collection, Iterable

from cost_model.errors import InputError
from tilewright.limits import MAX_OPERATOR_NAME_CHARACTERS

_OPERATOR = re.compile(r"[a-z][a-z0-9]*(_[a-z][a-z0-9]*)*")
_OPERAND = re.compile(r"[a-z][a-z0-9]*(_[a-z0-9]+)*|[A-HJ-SU-Z][0-9]*")
_CPP_KEYWORDS = """
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char class compl concept
    const consteval constexpr constinit const_cast continue co_await co_return co_yield decltype
    default delete do double dynamic_cast else enum explicit export extern false float for friend
    goto if inline int long mutable namespace new noexcept not not_eq nullptr operator or or_eq
    private protected public register reinterpret_cast requires return short signed sizeof static
    static_assert static_cast struct switch template this thread_local throw true try typedef typeid
    typename typeof union unsigned using virtual void volatile while xor xor_eq
"""
_IN_USE = """
    assert block_idx block_num context errno executor half likely linux main op pipe stderr stdin
    stdout stream tiling unix unlikely workspace
"""
_RESERVED = frozenset([*_CPP_KEYWORDS.split(), *_IN_USE.split(), *keyword.kwlist])
_NAMESPACES = frozenset(["at", "c10", "ge", "gert", "ops", "optiling", "std", "torch", "torch_npu"])


def operator_name(given: object) -> str:
    """Return the name in snake_case.

    The vendor's tools convert between this name and the operator's type.
    """
    text = str(given).strip()
    name = text
    if re.fullmatch(r"([A-Z][a-z0-9]+)+", text):
        name = re.sub(r"(?<!^)([A-Z])", r"_\1", text).lower()
    if len(name) > MAX_OPERATOR_NAME_CHARACTERS or not _OPERATOR.fullmatch(name):
        raise InputError(
            "name",
            f"{text[:80]!r} is not a valid operator name; use up to "
            f"{MAX_OPERATOR_NAME_CHARACTERS} characters, in lower-case words that start with a "
            "letter, such as my_softmax",
        )
    if _is_reserved(name) or name in _NAMESPACES:
        raise InputError("name", f"{name!r} is reserved in C++ or Python; use {name}_custom")
    return name


def check_operand_names(names: Iterable[str], sizes: Collection[str]) -> None:
    """Check the names of tensors and attributes.

    The generated code's own names are in camelCase, or are reserved.
    """
    seen: dict[str, str] = {}
    for name in names:
        if not _OPERAND.fullmatch(name):
            raise InputError(
                "workload.formula",
                f"{name!r} is not a valid name for an operator's argument; use lower-case words, "
                "as in x_scale",
            )
        if _is_reserved(name) or name in sizes:
            raise InputError(
                "workload.formula", f"{name!r} is reserved in the generated code; use {name}_in"
            )
        if (other := seen.setdefault(name.replace("_", "").lower(), name)) != name:
            raise InputError(
                "workload.formula",
                f"the vendor's tools treat {other!r} and {name!r} as the same name; rename one "
                "of them",
            )


def _is_reserved(name: str) -> bool:
    return (
        name in _RESERVED
        or re.fullmatch(r"(u?int\d+|size|bfloat16|wchar|char\d+)_t", name) is not None
    )
