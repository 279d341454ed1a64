"""How well calibrating and tuning work: `python -m benchmarks.own_hardware [calibrate|tune]`."""

from __future__ import annotations

import statistics
import sys
from collections.abc import Sequence
from functools import partial

import numpy as np
import optuna

from cost_model import Tiling
from cost_model.calibration import shipped
from cost_model.calibration.fitting import fit
from cost_model.calibration.runs import Measured, Run
from cost_model.calibration.user_fit import fit_profile
from cost_model.calibration.user_runs import case_of
from cost_model.chips import Chip, find_chip
from cost_model.errors import InputError
from cost_model.workloads import AnyOperator, read_workload
from tests.hardware.device import Device
from tilewright.hardware.tuning import Tuning

SPLITS = 5
DEVICES = 5
MEASUREMENTS = 12
MOST_TPE_MEASUREMENTS = 100
GOOD_ENOUGH = 1.02
WORKLOADS = {
    "add, 2 Mi": {"op": "add", "shape": [2**21]},
    "add, 64 Mi": {"op": "add", "shape": [2**26]},
    "gelu, 300,000": {"op": "gelu", "shape": [300_000]},
    "softmax, 2048 x 1000": {"op": "softmax", "shape": [2048, 1000]},
    "permute, 1000 x 3000": {"op": "permute", "shape": [1000, 3000], "perm": [1, 0]},
    "matmul, 1500 x 2000 x 1024": {"op": "matmul", "m": 1500, "n": 2000, "k": 1024},
}


def error(chip: Chip, runs: Sequence[Run]) -> float:
    return statistics.fmean(
        abs(float(case_of(run, chip).predict_us(chip)) / run.measured.time_us - 1) for run in runs
    )


def errors_on_the_rest(chip: Chip, runs: Sequence[Run], count: int) -> str:
    """Calibrate on `count` of the runs, drawn at random, several times."""
    before, after = [], []
    for seed in range(SPLITS):
        shuffled = [runs[index] for index in np.random.default_rng(seed).permutation(len(runs))]
        own = fit_profile(chip, shuffled[:count])[0].chip("own")
        before.append(error(chip, shuffled[count:]))
        after.append(error(own, shuffled[count:]))
    return f"{np.mean(before):.1%} before, {np.mean(after):.1%} after (worst {max(after):.1%})"


def left_out(name: str) -> str:
    """The shipped fit is made again without this chip's runs."""
    cases = shipped.published_cases()
    others = [case for case in cases if case.chip.name != name]
    chip = fit(others, shipped.parameters_for(others)).apply(shipped.unfitted(name))
    runs = [case.run for case in cases if case.chip.name == name]
    return f"{len(runs)} runs, {errors_on_the_rest(chip, runs, len(runs) // 2)}"


def slowed(name: str) -> str:
    runs = [
        case.run.model_copy(update={"measured": Measured(time_us=case.run.measured.time_us * 1.4)})
        for case in shipped.published_cases()
        if case.chip.name == name
    ]
    return f"{len(runs)} runs, {errors_on_the_rest(find_chip(name), runs, 15)}"


def tuned(device: Device, workload: AnyOperator) -> list[float]:
    """After each measurement, the true time of the tiling that would be reported."""
    study = Tuning(find_chip("910b2"), workload, Tiling())
    trials = study.run(partial(device.measure_us, workload), MEASUREMENTS)
    return [device.true_us(workload, study.best().tiling) for _ in trials]


def suggest(trial: optuna.Trial, workload: AnyOperator) -> Tiling:
    def sizes(name: str, limits: Sequence[int], step: int) -> list[int]:
        return [
            step * trial.suggest_int(f"{name}{axis}", 1, -(-limit // step), log=True)
            for axis, limit in enumerate(limits)
        ]

    view = workload.views()[0]
    if workload.op == "matmul":
        keys = {"single_core": [*sizes("item", view[1:3], 16), view[3]], "cores": 24}
        order = trial.suggest_categorical("core_order", ["same", "staggered"])
        return Tiling(**keys, base=sizes("base", [256] * 3, 16), core_order=order)
    return Tiling(
        view=view,
        tile=[*sizes("rows", view[:-1], 1), *sizes("columns", [min(view[-1], 2**16)], 16)],
        cores=trial.suggest_int("cores", 1, 48),
        buffers=trial.suggest_int("buffers", 1, 2),
        l2_bypass=trial.suggest_categorical("l2_bypass", [False, True]),
    )


def plain_tpe(device: Device, workload: AnyOperator, target_us: float, seed: int) -> float:
    """Measurements until it is as good. A tiling that cannot run costs it none."""
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
    count, leader_us = 0, np.inf
    while count < MOST_TPE_MEASUREMENTS and len(study.get_trials(deepcopy=False)) < 300:
        trial = study.ask()
        tiling = suggest(trial, workload)
        try:
            time_us = device.measure_us(workload, tiling)
        except InputError:
            study.tell(trial, np.inf)
            continue
        count += 1
        study.tell(trial, time_us)
        if time_us < leader_us and device.true_us(workload, tiling) <= target_us:
            return count
        leader_us = min(leader_us, time_us)
    return np.inf


def tuning(described: dict[str, object]) -> str:
    workload = read_workload({"dtype": "float16", **described})
    first, last, needed, tpe = [], [], [], []
    for seed in range(DEVICES):
        best_us = Device(seed).best_us(workload)
        ratios = np.array(tuned(Device(seed), workload)) / best_us
        first.append(ratios[0] - 1)
        last.append(ratios[-1] - 1)
        needed.append(next(iter(np.flatnonzero(ratios <= GOOD_ENOUGH) + 1), np.inf))
        tpe.append(plain_tpe(Device(seed), workload, best_us * GOOD_ENOUGH, seed))
    return (
        f"worst gap {max(first):.1%} untuned, {max(last):.1%} tuned; "
        f"measurements to 2%: {' '.join(f'{n:g}' for n in sorted(needed))}; "
        f"plain TPE: {' '.join(f'{n:g}' for n in sorted(tpe))}"
    )


def main(parts: Sequence[str]) -> None:
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    if "calibrate" in parts:
        for name in ("ascend910b4-1", "ascend910b4", "ascend910b1", "ascend950pr"):
            print(f"{name} left out, half its runs: {left_out(name)}")
            print(f"{name} slowed by 1.4, 15 runs: {slowed(name)}")
    if "tune" in parts:
        for label, described in WORKLOADS.items():
            print(f"{label}: {tuning(described)}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or ("calibrate", "tune"))
