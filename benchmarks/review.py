"""How a review grows with its profile: `python -m benchmarks.review`."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

SHAPES = 20
PIPES = ("aic_mac", "aic_scalar", "aic_mte1", "aic_mte2", "aic_fixpipe")
PIPES += ("aiv_vec", "aiv_scalar", "aiv_mte2", "aiv_mte3")
HEADER = (
    "Op Name,OP Type,Task Type,Task Start Time(us),Task Duration(us),Block Num,Input Shapes,"
    "Input Data Types,Input Formats,Output Shapes,Output Data Types,Output Formats,"
) + ",".join(f"{pipe}_time(us),{pipe}_ratio" for pipe in PIPES)


def write_profile(path: Path, rows: int) -> None:
    """Every row has a name of its own, and one of a few shapes."""
    pipes = ",".join("0.0,0.0" if pipe.startswith("aic") else "6.111,0.59" for pipe in PIPES)
    with path.open("w") as file:
        print(HEADER, file=file)
        for row in range(rows):
            shape = f"{row % SHAPES + 1},65536"
            file.write(
                f'Add{row},Add,AI_VECTOR_CORE,{row * 20}.125\t,{10 + row % 7}.5,48,"""{shape};'
                f'{shape}""",FLOAT16;FLOAT16,ND;ND,"""{shape}""",FLOAT16,ND,{pipes}\n'
            )


def measure(folder: Path, rows: int) -> str:
    profile, reply = folder / "op_summary.csv", folder / "reply.json"
    write_profile(profile, rows)
    program = "from app.cli.main import main; main()"
    arguments = ["review", str(profile), "--chip", "910b2", "--format", "json"]
    with reply.open("w") as out:
        process = subprocess.Popen([sys.executable, "-c", program, *arguments], stdout=out)
        usage = os.wait4(process.pid, 0)[2]
    with reply.open() as lines:
        searches = next(json.loads(line.split()[1][:-1]) for line in lines if "searches" in line)
        listed = sum(line.startswith('    {"name"') for line in lines)
    return (
        f"{listed:>9,} rows: {usage.ru_utime + usage.ru_stime:5.1f} s of CPU, "
        f"{usage.ru_maxrss / 1024:4.0f} MiB at most, {searches} searches"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        for count in (1000, 100_000, 1_000_000):
            print(measure(Path(name), count), flush=True)
