"""Run a generated operator: its own host code decides, and its kernel runs on the stand-in."""

import math
import random
from itertools import islice, zip_longest

from cost_model.isa import c_type
from tests.emitter import harness
from tilewright.cases import Case, HostDecision, Tensor
from tilewright.emitter.operator.project import generate_operator
from tilewright.emitter.operator.ranges import OperatorRanges
from tilewright.emitter.operator.signature import signature_of
from tilewright.emitter.operator.vector.structures import evaluated
from tilewright.emitter.source import render
from tilewright.host import build_host, library_workspace_bytes

_MAIN = """
#include <cstdio>
#include <vector>
#include "acl/acl.h"
#include "op_kernel/NAME.cpp"

static char **word;
static int64_t Next() { return std::atoll(*++word); }

struct File {
    const char *path = *++word;
    std::vector<uint8_t> bytes = std::vector<uint8_t>(Next());
    uint8_t *device = nullptr;

    explicit File(bool isRead, uint8_t *shared = nullptr) : device(shared)
    {
        if (bytes.empty() || shared) return;
        aclrtMalloc(reinterpret_cast<void **>(&device), bytes.size(), ACL_MEM_MALLOC_HUGE_FIRST);
        if (!isRead) return;
        FILE *file = std::fopen(path, "rb");
        const size_t count = std::fread(bytes.data(), 1, bytes.size(), file);
        standin::Require(count == bytes.size(), "an input is short");
        aclrtMemcpy(device, bytes.size(), bytes.data(), bytes.size(), ACL_MEMCPY_HOST_TO_DEVICE);
    }
    void Save()
    {
        if (bytes.empty()) return;
        aclrtMemcpy(bytes.data(), bytes.size(), device, bytes.size(), ACL_MEMCPY_DEVICE_TO_HOST);
        FILE *file = std::fopen(path, "wb");
        std::fwrite(bytes.data(), 1, bytes.size(), file);
        std::fclose(file);
    }
};

int main(int, char **argv)
{
    word = argv;
    aclInit(nullptr);
    standin::tilingKey = Next();
    const int cores = Next();
    TYPETilingData tiling{};
    BODY
}
"""
_LIBRARY_WORKSPACE_BYTES = 512
"""As in the stand-in's kernel_queues.h."""


def leaves(value, path="tiling"):
    """Each number in TilingData, with the C++ that names it."""
    if isinstance(value, dict):
        return [leaf for key, each in value.items() for leaf in leaves(each, f"{path}.{key}")]
    if isinstance(value, list):
        return [leaf for n, each in enumerate(value) for leaf in leaves(each, f"{path}[{n}]")]
    return [(path, value)]


class Operator:
    """An operator that was generated into `folder`."""

    def __init__(self, chip, workload, folder, tiling, name="my_op"):
        self.chip, self.folder, self.name = chip, folder, name
        self.ranges = OperatorRanges(workload)
        self.signature = signature_of(name, self.ranges)
        self.files = {f.path: f.text for f in generate_operator(chip, workload, tiling, name).files}
        harness.write_project(self.files, folder)
        self._host, self._compiled = None, set()

    def case(self, sizes, dtype=None, **attrs):
        """Its outputs are left to InferShape."""
        index = self.ranges.dtypes.index(dtype) if dtype else 0
        values = {each.name: size for each, size in zip(self.ranges.symbols, sizes, strict=True)}
        inputs = [
            Tensor(shape=[evaluated(n, values) for n in port.shape], dtype=port.dtypes[index])
            for port in self.signature.inputs
        ]
        return Case(inputs=inputs, attrs=attrs)

    def decide(self, cases):
        self._host = self._host or build_host(self.folder, self.chip)
        return self._host.run(cases)

    def shapes(self, count, most_elements, seed=0):
        """Edges and random shapes that the stand-in can hold, from each tiling key in turn."""
        rng, sizes = random.Random(seed), [each.values for each in self.ranges.sizes]
        cores = self.chip.vector_cores
        edges = [1, 2, 7, 8, 9, 63, 64, 65, 255, 256, 257, 511, 512, 513, 2040, 2041, 4095, 4097]
        edges += [cores - 1, cores, cores + 1]

        def edge(values):
            return rng.choice([values[0], values[-1], *(n for n in edges if n in values)])

        drawn = self.ranges.samples(seed)
        mixed = (
            tuple(
                edge(own) if rng.random() < 0.4 else n for own, n in zip(sizes, each, strict=True)
            )
            for each in islice(drawn, 100 * count)
        )
        drawn = dict.fromkeys([*self.ranges.corners(), *mixed])
        small = [each for each in drawn if self._elements(each) <= most_elements][: 40 * count]
        by_key = {}
        for each, case in zip(small, self.decide(list(map(self.case, small))), strict=True):
            assert isinstance(case.host, HostDecision), (each, case.host)
            by_key.setdefault(case.host.tiling_key, []).append(each)
        in_turn = (each for row in zip_longest(*by_key.values()) for each in row)
        return [each for each in in_turn if each is not None][:count]

    def _elements(self, sizes):
        values = {each.name: size for each, size in zip(self.ranges.symbols, sizes, strict=True)}
        return max(evaluated(math.prod(port.shape), values) for _, port in self.signature.arguments)

    def check(self, standin, shapes, dtype=None):
        """Raises `KernelError` unless each result is numpy's. Gives what the host decided."""
        cases = self.decide([self.case(each, dtype) for each in shapes])
        for sizes, case in zip(shapes, cases, strict=True):
            try:
                self.run(standin, case, None if 0 in sizes else self.ranges.at(sizes, dtype))
            except harness.KernelError as error:
                raise harness.KernelError(f"{sizes}, {case.host}: {error}") from None
        return [each.host for each in cases]

    def run(self, standin, case, workload):
        """With no workload, the outputs are empty."""
        host, folder = case.host, self.folder / "run"
        assert isinstance(host, HostDecision), host
        program = self._program(standin, case)
        if workload:
            shapes = [workload.shapes_by_name()[port.name] for port in self.signature.outputs]
            assert [each.shape for each in case.outputs] == shapes
            values = {"name": "", "operands": workload.tensors(), "reference": workload.reference()}
            scripts = {
                f"scripts/{n}.py": render(f"{n}.py", **values)
                for n in ("gen_data", "verify_result")
            }
            harness.write_project(scripts, folder)
            harness.run_script(folder, "gen_data")
        words = [host.tiling_key, host.block_dim, *(value for _, value in leaves(host.tiling_data))]
        for kind, ports, tensors in (
            ("input", self.signature.inputs, case.inputs),
            ("output", self.signature.outputs, case.outputs),
        ):
            for port, tensor in zip(ports, tensors, strict=True):
                words += [f"{kind}/{port.name}.bin", tensor.size_bytes * bool(workload)]
        own_bytes = host.workspace_bytes - library_workspace_bytes(self.chip)
        words += ["workspace", own_bytes + _LIBRARY_WORKSPACE_BYTES if host.workspace_bytes else 0]
        harness.execute(folder, [program, *map(str, words)])
        if workload:
            harness.run_script(folder, "verify_result")

    def _program(self, standin, case):
        signature, folder = self.signature, self.folder / "run"
        dtype = case.inputs[signature.typed_input].dtype
        if dtype not in self._compiled:
            inputs = [port.name for port in signature.inputs]
            body = [f"{path} = std::atof(*++word);" for path, _ in leaves(case.host.tiling_data)]
            body += [f"File in{n}(true);" for n in range(len(inputs))]
            for n, port in enumerate(signature.outputs):
                shared = f", in{inputs.index(port.name)}.device" if port.is_in_place else ""
                body.append(f"File out{n}(false{shared});")
            outputs = [f"out{n}" for n in range(len(signature.outputs))]
            files = [*(f"in{n}" for n in range(len(inputs))), *outputs, "workspace"]
            pointers = "".join(f"{each}.device, " for each in files)
            call = f"{self.name}({pointers}reinterpret_cast<uint8_t *>(&tiling));"
            body += [
                "File workspace(false);",
                f"standin::Launch(cores, nullptr, [&] {{ {call} }});",
                *(f"{each}.Save();" for each in outputs),
            ]
            text = _MAIN.replace("NAME", self.name).replace("TYPE", signature.op_type)
            typed = signature.inputs[signature.typed_input].name.upper()
            folder.mkdir(exist_ok=True)
            harness.compile_program(
                text.replace("BODY", "\n    ".join(body)),
                self.chip.arch.id,
                standin,
                folder,
                [f"-I{self.folder}", f"-DDTYPE_{typed}={c_type(dtype)}", "-Wno-unused-parameter"],
            )
            (folder / "demo").rename(folder / dtype)
            self._compiled.add(dtype)
        return f"./{dtype}"
