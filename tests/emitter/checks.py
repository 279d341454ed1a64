"""What must hold of every generated kernel."""

import math
import re
from typing import NamedTuple

import numpy as np

from app.answers import answer_lint
from cost_model import Tiling, estimate
from cost_model.answers.recommendation import best_tiling
from cost_model.chips import find_chip
from cost_model.passes.pipeline import finishing_steps
from cost_model.program.verifier import faults_in
from cost_model.search.lowering import resolve_tiling, with_arguments
from cost_model.workloads import read_workload
from tests.emitter.counts import check_counts
from tests.emitter.harness import run_project
from tilewright.emitter.project import generate_project
from tilewright.linter.request import LintRequest


def _over_rows(reduce):
    return lambda a: reduce(a, axis=-1, keepdims=True)


NUMPY = {
    **{
        name: getattr(np, name)
        for name in ("exp", "log", "sqrt", "abs", "tanh", "where", "maximum", "sin", "cos")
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
    "rms_norm": lambda x, weight: x / np.sqrt(NUMPY["mean"](x**2) + 1e-6) * weight,
    "layer_norm": lambda x, weight, bias: (
        (x - NUMPY["mean"](x)) / np.sqrt(x.var(axis=-1, keepdims=True) + 1e-5) * weight + bias
    ),
}


class Unrounded(NamedTuple):
    """At a tie, the order of the operations decides which way it is rounded."""

    value: np.ndarray


def _quantised(value):
    scale = NUMPY["max"](np.abs(value)) / 127
    return Unrounded(value / scale), scale


def _add_rms_norm(keys, x1, x2, gamma, beta=0, smooth_scale1=1):
    rstd = (NUMPY["mean"]((x1 + x2) ** 2) + keys.epsilon) ** -0.5
    y = ((x1 + x2) * rstd * gamma + beta) * smooth_scale1
    y1, scale1 = _quantised(y)
    return {"y": y, "rstd": rstd, "x": x1 + x2, "y1": y1, "scale1": scale1}


def _dynamic_quant(_, x, smooth_scales=1):
    return dict(zip(("y", "scale"), _quantised(x * smooth_scales), strict=True))


def _swiglu(keys, x, weight_scale=1, activation_scale=1, quant_scale=1):
    halves = np.split(x * weight_scale * activation_scale, 2, keys.axis)
    gate, up = halves if keys.activate_left else halves[::-1]
    y = NUMPY["silu"](gate) * up * quant_scale
    return {"y": y} if keys.op == "swiglu" else _dynamic_quant(keys, y)


def _rope(keys, cos, sin, **tensors):
    results = {}
    for name, whole in tensors.items():
        x, rest = np.split(whole, [cos.shape[-1]], axis=-1)
        left, right = np.split(x, 2, axis=-1)
        turned = np.concatenate([-right, left], axis=-1)
        if keys.rotary_mode == "interleaved":
            turned = np.stack([-x[..., 1::2], x[..., ::2]], axis=-1).reshape(x.shape)
        result = np.concatenate([x * cos + turned * sin, rest], axis=-1)
        results |= dict.fromkeys((name, f"{name}_embed", "y"), result)
    return results


WITH_KEYS = {
    "softmax": lambda keys, x: {"out": np.exp(x) / np.exp(x).sum(keys.axis, keepdims=True)},
    "dynamic_quant": _dynamic_quant,
    "rope": _rope,
    **dict.fromkeys(("add_rms_norm", "add_rms_norm_dynamic_quant"), _add_rms_norm),
    **dict.fromkeys(("swiglu", "dequant_swiglu_quant"), _swiglu),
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
        report = answer_lint(request, ())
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
        names = [each.name for each in self.workload.tensors()]
        inputs = {name: data[f"{name}_in"] for name in names if f"{name}_in" in data}
        if self.workload.op == "fused":
            text, expected = self.workload.formula, inputs | self.workload.scalars
            exec(text if " = " in text else f"out = {text}", dict(NUMPY), expected)
        elif self.workload.op in TEXTBOOK:
            expected = {"out": TEXTBOOK[self.workload.op](**inputs)}
        elif self.workload.op in WITH_KEYS:
            expected = WITH_KEYS[self.workload.op](self.workload, **inputs)
        else:
            return
        bools = [each.name for each in self.workload.tensors() if each.dtype == "bool"]
        expected |= {name: expected[name] != 0 for name in bools if name in expected}
        for name in (name for name in data if name.endswith("_out")):
            if isinstance(wanted := expected[name[:-4]], Unrounded):
                np.testing.assert_allclose(data[name], wanted.value, rtol=0, atol=0.500001)
            else:
                np.testing.assert_allclose(data[name], wanted, rtol=1e-6, atol=1e-9)

    def _check_bypass(self, copies):
        inputs = [i for i, each in enumerate(self.workload.tensors()) if each.role == "input"]
        assert all(
            copy["bypass"] == (self.program.l2_bypass and copy["tensor"] in inputs)
            for copy in copies
        )
