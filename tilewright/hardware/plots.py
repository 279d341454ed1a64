"""The capability table as pictures. Filled marks are measured, and hollow ones predicted."""

from __future__ import annotations

import io
import itertools
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas
from matplotlib.lines import Line2D

from cost_model.answers import amount
from tilewright.files import write_files
from tilewright.hardware.capability import Capability, Figure, Roofs
from tilewright.hardware.plot_files import AUTHOR, BANDWIDTH, ROOFLINE

_FILLS = {"measured": "full", "predicted": "none"}


def write_plots(report: Capability, folder: Path) -> list[Path]:
    files = {}
    for name, canvas in ((BANDWIDTH, _bandwidth(report)), (ROOFLINE, _roofline(report))):
        canvas.suptitle(report.title, parse_math=False)
        marks = [_key(source, fill) for source, fill in _FILLS.items()]
        canvas.legend(handles=marks, loc="outside lower center", ncols=2, frameon=False)
        png = io.BytesIO()
        canvas.savefig(png, format="png", dpi=130, metadata={"Author": AUTHOR})
        files[folder / name] = png.getvalue()
    write_files(files)
    return list(files)


def _key(label: str, fill: str) -> Line2D:
    return Line2D([], [], marker="o", color="black", linestyle="", label=label, fillstyle=fill)  # type: ignore[arg-type]


def _bandwidth(report: Capability) -> Canvas:
    canvas = Canvas(figsize=(8, 4.5), layout="constrained")
    axes = canvas.subplots()
    figures = report.bandwidth_by_size
    sizes = [figure.operand_bytes / 2 for figure in figures]
    axes.semilogx(sizes, [figure.gbps for figure in figures], color="C0", linewidth=1)
    for size, figure in zip(sizes, figures, strict=True):
        axes.plot(size, figure.gbps, "o", color="C0", fillstyle=_FILLS[figure.source])
    axes.axhline(report.roofs.hbm_gbps, color="grey", linestyle="--", label="HBM, streaming reads")
    axes.set_xticks(sizes, map(amount, sizes))
    axes.minorticks_off()
    axes.set(xlabel="size of the tensor copied", ylabel="GB/s, read and written", ylim=(0, None))
    axes.set_title("Above the line, the output is still in L2 when the kernel ends", fontsize=9)
    axes.grid(alpha=0.3)
    axes.legend(loc="upper left")
    return canvas


def _roofline(report: Capability) -> Canvas:
    canvas = Canvas(figsize=(11, 5), layout="constrained")
    vector, cube = canvas.subplots(1, 2)
    roofs = report.roofs
    vector.set(title="Vector", xlabel="elements per operand byte", ylabel="G elements/s")
    _roofs(vector, roofs, np.geomspace(0.05, 20, 200), roofs.vector_elements_per_s / 1e9, 1)
    _points(vector, report.figures, "elements/s", 1e-9)
    cube.set(title="Cube", xlabel="FLOP per operand byte", ylabel="TFLOPS")
    _roofs(cube, roofs, np.geomspace(10, 5000, 200), roofs.cube_tflops, 1e-3)
    _points(cube, report.figures, "TFLOPS", 1)
    return canvas


def _roofs(axes: Axes, roofs: Roofs, span: np.ndarray, peak: float, scale: float) -> None:
    for label, gbps, style in (("HBM roof", roofs.hbm_gbps, "-"), ("L2 roof", roofs.l2_gbps, ":")):
        axes.loglog(span, np.minimum(span * gbps * scale, peak), style, color="grey", label=label)
    axes.grid(alpha=0.3)


def _points(axes: Axes, figures: tuple[Figure, ...], unit: str, scale: float) -> None:
    shown = [figure for figure in figures if figure.throughput.unit == unit]
    for figure, marker in zip(shown, itertools.cycle("osD^v<>P"), strict=False):
        point = figure.work_per_byte, figure.throughput.value * scale
        axes.plot(*point, marker, fillstyle=_FILLS[figure.source], label=figure.name)
    axes.legend(loc="lower right", fontsize=8)
