"""What must hold of every generated kernel."""

import math
import re

import numpy as np

from cost_model import Tiling, estimate
from cost_model.answers.recommendation import best_tiling
from cost_model.chips import find_chip
from cost_model.passes.pipeline import finishing_steps
from cost_model.program.verifier import faults_in
from cost_model.search.lowering import resolve_tiling, with_arguments
from cost_model.workloads import read_workload
from tests.codegen.counts import check_counts
from tests.codegen.harness import run_project
from tilewright.emitter.project import generate_project
from tilewright.linter.linter import lint
from tilewright.linter.request import LintRequest


def _over_rows(reduce):
    return lambda a: reduce(a, axis=-1, keepdims=True)


NUMPY = {
    **{
        name: getattr(np, name)
        for name in ("exp", "log", "sqrt", "abs", "tanh", "where", "maximum")
    },
    **{name: _over_rows(getattr(np, name)) for name in ("sum", "mean", "max", "min")},
    **{name: getattr(np, name) for name in ("round", "floor", "ceil")},
    "clamp": np.clip,
    "rsqrt": lambda a: a**-0.5,
    "silu": lambda a: a / (1 + np.exp(-a)),
}
TEXTBOOK = {
    "add": lambda x, y: x + y,
    "mul": lambda x, y: x * y,
    "gt": lambda x, y: x > y,
    "square": lambda x: x**2,
    "gelu": lambda x: 0.5 * x * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))),
    "softmax": lambda x: np.exp(x) / NUMPY["sum"](np.exp(x)),
    "rms_norm": lambda x, weight: x / np.sqrt(NUMPY["mean"](x**2) + 1e-6) * weight,
    "layer_norm": lambda x, weight, bias: (
        (x - NUMPY["mean"](x)) / np.sqrt(x.var(axis=-1, keepdims=True) + 1e-5) * weight + bias
    ),
}


class Generated:
    def __init__(self, case):
        self.chip, self.workload = find_chip(case.chip), read_workload(case.workload)
        self.tiling = (
            Tiling(**case.tiling) if case.tiling else best_tiling(self.chip, self.workload)
        )
        self.project = generate_project(self.chip, self.workload, self.tiling)
        self.files = {file.path: file.text for file in self.project.files}
        self.program = resolve_tiling(self.chip, self.workload, self.tiling)[1]

    def run(self, library, folder):
        return self.check(*run_project(self.files, self.chip.arch.id, library, folder))

    def check(self, data, log):
        """It matched numpy, and made the calls that the model priced. Gives the log."""
        self._check_reference(data)
        self._check_bypass(log.copies)
        check_counts(self.chip, self.workload, self.program, log)
        return log

    def verify(self):
        """The verifier finds no fault after any pass."""
        assert self.workload.on_cube() == self.program.on_cube
        prepared = with_arguments(self.workload, self.program)
        *steps, last = prepared, *finishing_steps(self.chip, prepared)
        for number, step in enumerate(steps):
            assert not list(faults_in(step)), f"after {number} finishing passes"
        assert not list(faults_in(last, is_final=True))

    def lint(self):
        """The linter checks every copy, finds no error, and reads the estimate's budget."""
        request = LintRequest(chip=self.chip.name, **self.project.model_dump())
        report = lint(request, ())
        errors = [each for each in report.findings if each.severity == "error"]
        assert not errors, errors
        assert report.coverage.copies_checked == report.coverage.copies_seen, report.coverage
        written = re.findall(r"AscendC::DataCopy(?:Pad)?[(<]", self.project.files[0].text)
        assert report.coverage.copies_seen >= len(written) > 0
        if memory := estimate(self.chip, self.workload, self.tiling).memory.get("ub"):
            (budget,) = report.budgets
            assert budget.complete
            places = sorted((each.offset_bytes, each.size_bytes) for each in memory.buffers)
            assert sorted((each.address, each.buffer_bytes) for each in budget.buffers) == places
            in_place = len(set(places)) < len(places)  # The estimate counts both, the linter one.
            assert budget.used_bytes == memory.used_bytes or in_place

    def _check_reference(self, data):
        """The script's formula comes through our parser, so hold it to one that does not."""
        inputs = {name[:-3]: value for name, value in data.items() if name.endswith("_in")}
        if self.workload.op == "fused":
            text, expected = self.workload.formula, dict(inputs)
            exec(text if " = " in text else f"out = {text}", dict(NUMPY), expected)
        elif self.workload.op in TEXTBOOK:
            expected = {"out": TEXTBOOK[self.workload.op](**inputs)}
        else:
            return
        bools = [each.name for each in self.workload.tensors() if each.dtype == "bool"]
        expected |= {name: expected[name] != 0 for name in bools if name in expected}
        for name in (name for name in data if name.endswith("_out")):
            np.testing.assert_allclose(data[name], expected[name[:-4]], rtol=1e-6, atol=1e-9)

    def _check_bypass(self, copies):
        inputs = [i for i, each in enumerate(self.workload.tensors()) if each.role == "input"]
        assert all(
            copy["bypass"] == (self.program.l2_bypass and copy["tensor"] in inputs)
            for copy in copies
        )
