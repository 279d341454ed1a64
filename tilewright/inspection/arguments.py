"""Which tensor of a case each argument of the kernel gets."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import NamedTuple

from cost_model.chips import Chip
from cost_model.errors import InputError
from tilewright.cases import TENSOR_BITS, Argument, Case, HostDecision, Tensor, tensors_of
from tilewright.host import library_workspace_bytes
from tilewright.inspection.operator import Signature, plain_name
from tilewright.inspection.reply import Role
from tilewright.reader import Binding, Entry, GmArgument, Scalar, member_name

_TILING = re.compile(r"(?i)til")
_WORKSPACE = re.compile(r"(?i)work|^ws")


class Parameter(NamedTuple):
    """A tensor argument of the kernel."""

    name: str
    role: Role | None = None
    tensor: Argument = None
    is_named: bool = False
    """Whether the case gives this tensor, or says that it is absent."""
    defined_name: str | None = None
    """Its name in the OpDef."""

    @property
    def tensors(self) -> tuple[Tensor, ...]:
        return tensors_of(self.tensor)


class Arguments(NamedTuple):
    parameters: tuple[Parameter, ...]
    binding: Binding
    given_bytes: Mapping[str, int]
    """Sizes that the user gave as values. They replace those of the case."""

    def without_outputs_to_fill(self) -> Arguments:
        memory = {n: each._replace(is_output=False) for n, each in self.binding.arguments.items()}
        return self._replace(binding=self.binding._replace(arguments=memory))

    def without_workspace_size(self) -> Arguments:
        memory = {
            name: each._replace(size_bytes=None) if each.library_bytes else each
            for name, each in self.binding.arguments.items()
        }
        return self._replace(binding=self.binding._replace(arguments=memory))


def is_one_call(case: Case) -> bool:
    """Whether the case describes a call.

    Otherwise it is made from the values, which apply to every kernel and name no tensor.
    """
    return bool(case.host or case.inputs or case.outputs)


def bind(
    chip: Chip, entry: Entry, case: Case, signature: Signature | None, values: Mapping[str, Scalar]
) -> Arguments:
    names, tiling, workspace = _split(entry, case, signature)
    parameters = _parameters(entry, names, case, signature)
    # The OpDef gives one name to an input and an output that are the same memory.
    inputs = {each.defined_name for each in parameters if each.role == "input"} - {None}
    memory = {
        name: each._replace(is_output=p.role == "output" and p.defined_name not in inputs)
        for p in parameters
        for name, each in _memory_of(p).items()
    }
    if case.host:
        memory = dict.fromkeys(names, GmArgument(is_absent=None)) | memory
    if workspace:
        parameters.append(Parameter(workspace, "workspace"))
        if isinstance(case.host, HostDecision):
            library_bytes = library_workspace_bytes(chip)
            memory[workspace] = GmArgument(case.host.workspace_bytes, library_bytes=library_bytes)
    sizes = {each.name: values.get(f"{each.name}:bytes") for each in parameters}
    given = {name: size for name, size in sizes.items() if isinstance(size, int)}
    memory = {name: each for name, each in memory.items() if name not in given}
    cut = case.host.narrowed if isinstance(case.host, HostDecision) else ()
    narrowed = {each.field: (each.value, each.type) for each in cut}
    binding = Binding(entry, memory, tiling, narrowed, is_warm=case.cache == "warm")
    return Arguments(tuple(parameters), binding, given)


def _split(
    entry: Entry, case: Case, signature: Signature | None
) -> tuple[list[str], str | None, str | None]:
    """Split the kernel's arguments.

    The last two of an operator's kernel are the workspace and TilingData, whatever their names are.
    """
    names = list(entry.pointers)
    tensors = sum(map(len, signature or (case.inputs, case.outputs or ())))
    has_both = case.host is not None and len(names) >= tensors + 2 and bool(signature or tensors)
    tiling = names.pop() if names and (has_both or _TILING.search(names[-1])) else None
    is_last = bool(names) and (
        _WORKSPACE.search(names[-1]) or (has_both and (signature or len(names) == tensors + 1))
    )
    return names, tiling, names.pop() if is_last else None


def _parameters(
    entry: Entry, names: list[str], case: Case, signature: Signature | None
) -> list[Parameter]:
    inputs, outputs = case.inputs, case.outputs or ()
    if len(inputs) + len(outputs) > len(names):
        raise InputError(
            "inputs",
            f"the case has {len(inputs)} inputs and {len(outputs)} outputs, but `{entry.name}` "
            f"takes {len(names)} tensors: {', '.join(names)}",
        )
    if signature and _fits(signature, case, len(names)):
        defined = [*signature.inputs, *signature.outputs]
        given = [*_padded(inputs, len(signature.inputs)), *_padded(outputs, len(signature.outputs))]
        known = len(signature.inputs) if case.outputs is None else len(given)
        return [
            Parameter(
                name,
                "input" if index < len(signature.inputs) else "output",
                given[index] if index < len(given) else None,
                index < known and is_one_call(case),
                defined[index] if index < len(defined) else None,
            )
            for index, name in enumerate(names)
        ]
    parameters = [Parameter(name) for name in names]
    for index, tensor in enumerate(inputs):
        parameters[index] = Parameter(names[index], "input", tensor, is_named=True)
    start = _first_output(names, case)
    for index, tensor in enumerate(outputs if start is not None else (), start or 0):
        parameters[index] = Parameter(names[index], "output", tensor, is_named=True)
    return parameters


def _fits(signature: Signature, case: Case, count: int) -> bool:
    inputs, outputs = map(len, signature)
    return inputs + outputs <= count and (
        len(case.inputs) <= inputs and len(case.outputs or ()) <= outputs
    )


def _padded(tensors: tuple[Argument, ...], count: int) -> list[Argument]:
    return [*tensors, *[None] * (count - len(tensors))]


def _first_output(names: list[str], case: Case) -> int | None:
    """Return the index of the first output.

    With no OpDef, a case that leaves tensors out must name an output for this.
    """
    outputs = case.outputs or ()
    starts = range(len(case.inputs), len(names) - len(outputs) + 1)
    named = [
        start
        for start in starts
        for name, tensor in zip(names[start:], outputs, strict=False)
        if isinstance(tensor, Tensor) and plain_name(tensor.name or "") == plain_name(name)
    ]
    return starts[0] if len(starts) == 1 else next(iter(named), None)


def _memory_of(parameter: Parameter) -> dict[str, GmArgument]:
    name, tensor = parameter.name, parameter.tensor
    if tensor is None:
        return {name: GmArgument(0, is_absent=True)} if parameter.is_named else {}
    if isinstance(tensor, Tensor):
        return {name: _tensor_memory(tensor)}
    members = {member_name(name, index): _tensor_memory(each) for index, each in enumerate(tensor)}
    words = sum(1 + max(len(each.shape), 1) for each in tensor)
    return {name: GmArgument(members=len(tensor), shape_words=words), **members}


def _tensor_memory(tensor: Tensor) -> GmArgument:
    value = tensor.value
    return GmArgument(
        tensor.size_bytes,
        shape=tensor.shape,
        elements=() if value is None else value if isinstance(value, tuple) else (value,),
        element_bytes=TENSOR_BITS[tensor.dtype] // 8,
    )
