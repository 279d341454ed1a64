"""What an operator's file names and its OpDef say, without compiling anything."""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, NamedTuple

from tilewright.conventions import OPERATOR_FOLDERS

if TYPE_CHECKING:
    from tilewright.host import OpDef

_COMMENT = re.compile(r"//[^\r\n]*|/\*(?:.*?\*/|.*)", re.DOTALL)
_PARTLY_WRITTEN = re.compile(r"\.\s*(InitValue|OutputShapeDependOnCompute)\s*\(")
_PARAMETER = re.compile(r'\b(Input|Output)\(\s*"(\w+)"\s*\)')


class Signature(NamedTuple):
    """The names of an operator's tensors."""

    inputs: tuple[str, ...]
    outputs: tuple[str, ...]

    @classmethod
    def of(cls, definition: OpDef) -> Signature:
        inputs, outputs = definition.inputs, definition.outputs
        return cls(tuple(each.name for each in inputs), tuple(each.name for each in outputs))


def is_host_file(path: str) -> bool:
    folders = [part for part in _parts(path)[:-1] if part in OPERATOR_FOLDERS]
    return folders[-1:] == ["op_host"]


def written_signature(host_texts: Mapping[str, str]) -> Signature | None:
    """Read the signature from the text of the OpDef, if there is exactly one OpDef."""
    codes = _definitions(host_texts)
    if sum(len(re.findall(r"\bOP_ADD\s*\(", code)) for code in codes) != 1:
        return None
    found = dict.fromkeys(each for code in codes for each in _PARAMETER.findall(code))
    inputs, outputs = (tuple(n for s, n in found if s == side) for side in ("Input", "Output"))
    return Signature(inputs, outputs) if found else None


def written_types(host_texts: Mapping[str, str]) -> dict[str, set[str]]:
    """The types, such as `DT_FLOAT`, that the OpDef lists for an input on any chip.

    An input whose types are not written out beside it is left out.
    """
    listed: dict[str, list[set[str]]] = {}
    for code in _definitions(host_texts):
        for statement in code.split(";"):
            found = _PARAMETER.search(statement)
            if found and found[1] == "Input":
                listed.setdefault(found[2], []).append(set(re.findall(r"\bDT_\w+", statement)))
    return {name: set().union(*types) for name, types in listed.items() if all(types)}


def _definitions(host_texts: Mapping[str, str]) -> list[str]:
    return [_COMMENT.sub(" ", text) for text in host_texts.values() if "OP_ADD" in text]


def fills_outputs(host_texts: Mapping[str, str]) -> bool:
    """False if the OpDef gives an output an initial value, or has an output whose shape the kernel
    decides.
    """
    return not any(_PARTLY_WRITTEN.search(text) for text in host_texts.values())


def plain_name(name: str) -> str:
    """Normalise a name, so that `inputX`, `input_x` and `input_x_gm` are equal."""
    return re.sub(r"(?<=.)(gm|gmaddr|addr|ptr)$", "", name.replace("_", "").lower())


def _parts(path: str) -> tuple[str, ...]:
    return PurePosixPath(path.replace("\\", "/")).parts
