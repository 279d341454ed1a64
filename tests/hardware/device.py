"""A simulated card: the model with other constants, and noise on every measurement."""

from dataclasses import replace

import numpy as np

from cost_model import Tiling, estimate
from cost_model.answers.recommendation import searched
from cost_model.calibration.fitting import Fit, chip_parameters
from cost_model.chips import find_chip

NOISE = 0.01


class Device:
    """Each constant is off by a normal draw of its stated spread, and all times by one of 20%."""

    def __init__(self, seed, part="910b2", **costs):
        self.random = np.random.default_rng(seed)
        parameters = chip_parameters()
        spreads = [0.2, *(parameter.spread for parameter in parameters[1:])]
        chip = Fit(parameters, self.random.normal(0, spreads)).apply(find_chip(part))
        self.chip = chip.model_copy(update={"costs": replace(chip.costs, **costs)})

    def true_us(self, workload, tiling):
        return estimate(self.chip, workload, tiling).time_us

    def measure_us(self, workload, tiling):
        return self.true_us(workload, tiling) * np.exp(self.random.normal(0, NOISE))

    def best_us(self, workload):
        return min(batch.best_us for batch in searched(self.chip, workload, Tiling()))

    def write_profile(self, folder, workload, tiling):
        """What `msprof op` would leave for one kernel."""
        folder.mkdir(parents=True)
        time_us = self.measure_us(workload, tiling)
        (folder / "OpBasicInfo.csv").write_text(
            "Op Name,Op Type,Task Duration(us),Block Dim,Current Freq,Rated Freq,\n"
            f"kernel_0,vector,{time_us:.6f},{tiling.cores},1800,1800,\n"
        )
        pipes = estimate(self.chip, workload, tiling).pipes_us
        core, names = "aiv", {"vector": "vec"}
        if workload.on_cube():
            core, names = "aic", {"mte3": "fixpipe"}
        titles = [f"{core}_{names.get(pipe, pipe)}_time(us)" for pipe in pipes]
        (folder / "PipeUtilization.csv").write_text(
            f"block_id,sub_block_id,{core}_time(us),{','.join(titles)},\n"
            f"0,core0,{time_us:.6f},{','.join(f'{us:.6f}' for us in pipes.values())},\n"
        )
