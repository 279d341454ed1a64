"""Advice for each kind of kernel in a profile."""

from __future__ import annotations

import shlex

from cost_model import Estimate, Tiling
from cost_model.answers import amount, duration
from cost_model.workloads import Operator
from tilewright.profiling.msprof import CoreFigures

_BY_PIPE = {
    "mte2": "Loads (MTE2) take the most time: make the bursts longer and align them, or keep "
    "reused data in local memory.",
    "mte3": "Stores (MTE3) take the most time: write longer, aligned rows.",
    "mte1": "Copies from L1 to L0 (MTE1) take the most time: use a larger base block.",
    "fixpipe": "Fixpipe takes the most time: accumulate more of k before each block is written.",
    "scalar": "The scalar unit takes the most time: use fewer and larger tiles and copy calls.",
    "vector": "The vector unit takes the most time: look for bank conflicts and unnecessary casts.",
    "cube": "The cube unit takes the most time: only more cores or less padding can help.",
}
_IDLE_SHARE = 1 / 3
_IMBALANCE = 1.2


def from_pipes(pipe: str | None, share: float | None) -> list[str]:
    if pipe is None or share is None:
        return []
    if share < _IDLE_SHARE:
        return [
            "No pipe is busy for even a third of the time: use double buffering or, if the "
            "kernel is short, fuse it with another."
        ]
    return [_BY_PIPE[pipe]]


def from_cores(figures: CoreFigures | None) -> list[str]:
    if figures is None:
        return []
    advice = []
    times = figures.core_times_us
    if times and max(times) * len(times) > _IMBALANCE * sum(times):
        advice.append(
            f"The cores take from {duration(min(times))} to {duration(max(times))}: divide the "
            "work more evenly."
        )
    if figures.gm_bytes is not None:
        advice.append(f"A core moves {amount(figures.gm_bytes)} to and from GM.")
    if figures.l2_hit_rate is not None:
        advice.append(f"{figures.l2_hit_rate:.0%} of reads hit L2.")
    return advice


def worth_retiling(time_us: float, best: Estimate) -> bool:
    return time_us > best.interval_us[1]


def from_model(time_us: float, cores: int | None, tiling: Tiling, best: Estimate) -> str:
    if time_us < best.interval_us[0]:
        return (
            "No change is needed: it is faster than the model's best tiling (its inputs may be "
            "in L2 already)."
        )
    if not worth_retiling(time_us, best):
        return (
            "No change is needed: its difference from the best tiling is within the model's error."
        )
    instead = f" instead of {cores}" if cores and cores != tiling.cores else ""
    blocks = f"tile {list(tiling.tile)}" if tiling.tile else f"base {list(tiling.base or ())}"
    if tiling.block_q:
        blocks = f"block_q {tiling.block_q} and block_kv {tiling.block_kv}"
    step = f"Change the tiling: {blocks} on {tiling.cores} core(s){instead}."
    if best.launch_us > best.time_us / 2:
        return (
            f"{step} The launch then takes most of the time, so fusing it with another kernel "
            "would save more."
        )
    return step


def recommend_command(workload: Operator, chip: str) -> str:
    """The command line that gives the tiling in full."""
    words = ["tilewright", "recommend", workload.op]
    for key, value in workload.model_dump(exclude_defaults=True, exclude={"op"}).items():
        flag = "--" + key.replace("_", "-")
        if key == "operands":
            for name, operand in value.items():
                words += ["--operand", f"{name}={':'.join(map(_typed, operand.values()))}"]
        elif key == "scalars":
            words += [word for name in value for word in ("--scalar", f"{name}={value[name]}")]
        elif isinstance(value, bool):
            words.append(flag if value else flag.replace("--", "--no-"))
        else:
            words += [flag, _typed(value)]
    return shlex.join([*words, "--no-l2-bypass", "--chip", chip])


def _typed(value: object) -> str:
    if not isinstance(value, tuple):
        return str(value)
    return (";" if isinstance(value[0], tuple) else ",").join(map(_typed, value))
