"""Print a program as the methods of a class that uses TPipe and TQue.

The passes have made all decisions.
"""

from __future__ import annotations

import re
from collections import ChainMap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from cost_model.chips import Chip
from cost_model.isa import c_type
from cost_model.passes import QueuedKernel
from cost_model.program import (
    CORE,
    Body,
    Buffer,
    Copy,
    Expr,
    Given,
    Let,
    NamedSize,
    Node,
    ScalarArgument,
    Stage,
    Sync,
    nodes_of,
    places_of,
    stored_dtype,
)
from tilewright.emitter.names import Scope, camel_case
from tilewright.emitter.operator.signature import OperatorSignature
from tilewright.emitter.printer import Printer
from tilewright.emitter.source import Lines


@dataclass
class Method:
    """The facts about a method that are collected while its body is printed."""

    outside: frozenset[Expr] = frozenset()
    parameters: dict[Expr, str] = field(default_factory=dict)
    tensors: dict[str, Buffer] = field(default_factory=dict)
    """The parts of the TBuf that it uses, by their names in it."""


class ClassScope(Scope):
    """Values from the host are members of the class.

    Other values are passed to a method as parameters.
    """

    def __init__(self, kernel: QueuedKernel) -> None:
        places = (p for node in nodes_of(kernel.program.body, Node) for p in places_of(node))
        labels = [(place.buffer.name, place.buffer.holds) for place in places if place.buffer.holds]
        self._first_labels = dict(reversed(labels))
        self.queues = {each.buffer.name for each in kernel.regions if each.buffer and each.ends}
        self.method = Method()
        self.members: dict[str, str] = {}
        """The types of the numbers that the class keeps, by their names in TilingData."""
        taken = {
            *(camel_case(label) for _, label in labels),
            *map(self.stem, kernel.program.buffers),
        }
        super().__init__(ChainMap(), taken)

    def of_method(self) -> ClassScope:
        scope = self.inner()
        scope.method = Method(frozenset(self._names))
        return scope

    def name_of(self, value: Expr) -> str:
        if isinstance(value, Given) or value == CORE:
            name = value.name if isinstance(value, Given) else "blockIdx"
            self.members[name] = "int64_t"
            return f"{name}_"
        if value in self.method.outside:
            self.method.parameters[value] = self._names[value]
        return self._names[value]

    def scalar(self, argument: ScalarArgument) -> str:
        self.members[argument.name] = "float"
        return f"{argument.name}_"

    def stem(self, buffer: Buffer) -> str:
        return camel_case(self._first_labels.get(buffer.name, buffer.name))

    def member(self, buffer: Buffer) -> str:
        if buffer.memory == "gm":
            return f"{self.stem(buffer)}Gm_"
        if buffer.name in self.queues:
            return f"{self.stem(buffer)}Queue_"
        return self.stem(buffer) + ("Buf_" if buffer.role == "temporary" else "Local_")

    def tensor(self, buffer: Buffer) -> str:
        if buffer.memory == "gm":
            return self.member(buffer)
        name = camel_case(buffer.holds) or self.stem(buffer) + "Local" * (
            buffer.role != "temporary"
        )
        if buffer.name not in self.queues:
            self.method.tensors[name] = buffer
        return name

    def parameters(self) -> list[str]:
        """Return the parameters of the method, in the order in which its caller declares them."""
        return [name for value, name in self._names.items() if value in self.method.parameters]


class ClassPrinter(Printer):
    """Print the class for one of the operator's types.

    `methods` collects the parameters and the body of each method.
    """

    def __init__(
        self,
        chip: Chip,
        signature: OperatorSignature,
        kernel: QueuedKernel,
        dtype: str,
        others: Sequence[ClassPrinter],
    ) -> None:
        super().__init__(chip)
        self.kernel, self.dtype, self._others = kernel, dtype, others
        self.scope = ClassScope(kernel)
        self.methods: dict[str, tuple[list[str], Lines]] = {}
        self._in_place = {each.name for each in signature.outputs if each.is_in_place}
        typed = {port.name for _, port in signature.arguments if port.dtypes == signature.dtypes}
        copies = nodes_of(kernel.program.body, Copy)
        self._typed = {p.buffer.name for c in copies if c.operand in typed for p in (c.dst, c.src)}
        body = self._method(kernel.program.body, self.scope.of_method(), in_paragraphs=True)
        self.methods = {"Process": ([], body), **self.methods}

    def _method(self, body: Body, scope: ClassScope, *, in_paragraphs: bool = False) -> Lines:
        lines = self.lines(body, scope, in_paragraphs=in_paragraphs)
        views = [
            f"const auto {name} = {scope.member(buffer)}.ReinterpretCast<{self._type(buffer)}>();"
            for name, buffer in scope.method.tensors.items()
        ]
        lines = [*views, *[""] * bool(views), *lines]
        if self.dtype in ("float16", "bfloat16"):
            return [re.sub(rf"(?<=[<(]){c_type(self.dtype)}(?=[>)])", "T", line) for line in lines]
        return lines

    def _type(self, buffer: Buffer) -> str:
        is_typed = buffer.name in self._typed and buffer.dtype == self.dtype
        return "T" if is_typed else c_type(stored_dtype(buffer))

    def _node(self, node: Node, scope: Scope, *, is_last: bool) -> Lines:
        assert isinstance(scope, ClassScope)
        match node:
            case Stage():
                return [self._call(node, scope)]
            case Let(name=NamedSize(value=int() as value) as name):
                return [f"constexpr int64_t {scope.declare(name)} = {value};"]
            case Sync(queue=Buffer() as buffer):
                return [self._queue_call(node.api.name, buffer, scope)]
            case Sync() if node.flag is not None:
                event = "HardEvent::{}_{}".format(*node.pipes)
                return [f"AscendC::{node.api.name}<{event}>(pipe_->FetchEventID({event}));"]
            case Copy():
                return list(self._copy(node, scope))
        return super()._node(node, scope, is_last=is_last)

    def _call(self, stage: Stage, caller: ClassScope) -> str:
        scope = caller.of_method()
        body = self._method(stage.body, scope)
        name, parameters = stage.comment, scope.parameters()
        if any(
            name in each.methods and each.methods[name][0] != parameters for each in self._others
        ):
            name += self.dtype.title()
        self.methods[name] = (parameters, body)
        return f"{name}({', '.join(parameters)});"

    def _queue_call(self, name: str, buffer: Buffer, scope: ClassScope) -> str:
        queue, tensor, element = scope.member(buffer), scope.tensor(buffer), self._type(buffer)
        if name in ("AllocTensor", "DeQue"):
            return f"LocalTensor<{element}> {tensor} = {queue}.template {name}<{element}>();"
        return f"{queue}.{name}({tensor});"

    def _copy(self, copy: Copy, scope: ClassScope) -> Iterator[str]:
        is_typed = copy.operand in self._typed
        if not copy.is_load and copy.operand in self._in_place:
            output = copy.dst.buffer._replace(name=f"{copy.operand}Ref")
            copy = replace(copy, dst=copy.dst._replace(buffer=output))
        element = c_type(copy.dst.dtype)
        for line in super()._node(copy, scope, is_last=False):
            if is_typed:
                line = line.replace(f"sizeof({element})", "sizeof(T)")
                line = line.replace(f"Params<{element}>", "Params<T>")
            yield line

    def buffer_lines(self) -> Lines:
        """The part of Init that divides UB, in the order of the addresses."""
        scope = self.scope
        names: dict[str, str] = {}
        calls: Lines = []
        terms: list[str] = []
        parts: Lines = []
        for buffer, size_bytes, ends, (rounded, step) in self.kernel.regions:
            if rounded:
                terms[-rounded:] = [f"AlignUp({' + '.join(terms[-rounded:])}, {step})"]
                continue
            size = scope.size(size_bytes)
            if buffer and not size.isdigit():
                size = names.setdefault(size, f"{scope.stem(buffer)}Bytes")
            if buffer and ends:
                calls.append(f"pipe->InitBuffer({scope.member(buffer)}, tiling.bufferNum, {size});")
                continue
            calls += [] if terms else ["pipe->InitBuffer(calcBuf_, calcBytes);"]
            terms.append(size)
            parts.append(
                f"{scope.member(buffer)} = Take(calcBuf_, usedBytes, {size});"
                if buffer
                else f"usedBytes += {size};  // This gap avoids bank conflicts."
            )
        names |= {" + ".join(terms): "calcBytes"} if len(terms) > 1 else {}
        sizes = [f"const int64_t {name} = {size};" for size, name in names.items()]
        if len(terms) == 1:
            calls = [call.replace("calcBytes", terms[0]) for call in calls]
        while parts and "Take(" not in parts[-1]:
            parts.pop()
        return [*sizes, *calls, *(["", "int64_t usedBytes = 0;", *parts] if parts else [])]
