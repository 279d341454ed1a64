"""Recommendations, estimates and chips, as a terminal shows them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from app.cli.tables import notes, say, section
from cost_model import Estimate, Recommendation, Tiling
from cost_model.answers import Best, MemoryUse, TileCopy, amount, duration
from cost_model.tiling import notable_settings

if TYPE_CHECKING:
    from cost_model.answers import ChipList, ChipSummary
    from cost_model.workloads import CubeCall, Operator

_MOST_COPIES = 12


def _keys(values: dict[str, Any], separator: str = " ") -> str:
    def text(value: Any) -> str:
        return str(value).lower() if isinstance(value, bool) else str(value)

    return ", ".join(f"{key}{separator}{text(value)}" for key, value in values.items())


def settings_text(tiling: Tiling) -> str:
    return _keys(notable_settings(tiling))


def _headline(workload: Operator, where: str, tiling: Tiling, estimate: Estimate) -> None:
    described = workload.model_dump(mode="json", exclude_defaults=True, exclude={"op", "dtype"})
    if len(described.get("shapes", ())) > 4:
        described["shapes"] = f"of {len(described['shapes'])} inputs"
    low, high = estimate.interval_us
    speed, roofline = estimate.throughput, estimate.roofline
    say(f"{workload.op} {workload.dtype}, {_keys(described)}{where}", style="bold")
    times = f"{duration(estimate.time_us)} predicted"
    if estimate.sustained_us is not None:
        times += (
            f"; {duration(estimate.sustained_us)} sustained (for consecutive calls on new data)"
        )
    section(
        times,
        [
            ("tiling", settings_text(tiling)),
            (
                "tiles",
                f"{estimate.tiles:,}, of which {estimate.tiles_per_core:,} on the busiest core",
            ),
            ("range", f"{duration(low)} to {duration(high)} (80%); evidence: {estimate.evidence}"),
            (
                "speed",
                f"{speed.value:.4g} {speed.unit}, {roofline.share_of_roof:.0%} of the "
                f"{roofline.bound} limit; bottleneck: {estimate.bottleneck}",
            ),
        ],
    )


def term_rows(estimate: Estimate) -> list[tuple[str, str, str]]:
    rows = [(name, duration(term.us), term.note) for name, term in estimate.terms]
    rows.append(
        ("launch", duration(estimate.launch_us), "The time to start the kernel and its cores.")
    )
    if parts := estimate.indexed:
        note = (
            f"The rows are scattered in GM. {parts.collision_rate:.0%} of the indices repeat an "
            "earlier index."
        )
        rows.append(("irregularity", duration(parts.irregularity_us), note))
    return rows


def _reasons(estimate: Estimate) -> None:
    section("Where the time goes", term_rows(estimate))
    for name, memory in estimate.memory.items():
        _memory(name, memory)


def _memory(name: str, memory: MemoryUse) -> None:
    offsets: dict[tuple[str, ...], list[str]] = {}
    for buffer in memory.buffers:
        kind = (buffer.name, buffer.role, buffer.dtype, f"{buffer.size_bytes:,} B")
        offsets.setdefault(kind, []).append(str(buffer.offset_bytes))
    section(
        f"{name.upper()}: {memory.used_bytes:,} of {memory.usable_bytes:,} B",
        [(*kind, "at " + " and ".join(places)) for kind, places in offsets.items()],
    )


def _calls(copy: TileCopy) -> str:
    lines = []
    for call in copy.calls:
        loops = "".join(f"{loop.count} x " for loop in call.loops)
        lines.append(f"{loops}{call.api}: {_keys(call.params, '=')}")
    return "\n".join(lines)


def _copies(best: Best) -> None:
    shown = best.copies[:_MOST_COPIES]
    more = f" (the first {len(shown)} of {len(best.copies)})" if shown != best.copies else ""
    section(
        f"Copies, for the main tile and each tail{more}",
        [(c.operand, f"{c.src} > {c.dst}", str(list(c.extent)), _calls(c)) for c in shown],
    )
    if shown:
        first = shown[0]
        title = f"Ascend C for the first tile of {first.operand} (--format json has them all)"
        say(f"\n{title}", style="bold")
        for line in first.source.ascend_c.splitlines():
            print(f"  {line}")
    if best.cube:
        calls = filter(None, (*best.cube.load_data, best.cube.fixpipe))
        section("TCubeTiling", [(_keys(best.cube.tiling, "="),)])
        section("Calls for each base block", map(_cube_call, calls))


def _cube_call(call: CubeCall) -> tuple[str, ...]:
    text = f"{call.api}: {_keys(call.params, '=')}"
    if call.issues > 1:
        steps = f"each {call.src_step_bytes} B further in L1 and {call.dst_step_bytes} B in L0"
        text = f"{call.issues} x {text}; {steps}"
    return call.operand, f"{call.src} > {call.dst}", text


def show_estimate(workload: Operator, tiling: Tiling, estimate: Estimate) -> None:
    _headline(workload, "", tiling, estimate)
    _reasons(estimate)
    notes(estimate.notes)


def show_recommendation(workload: Operator, reply: Recommendation) -> None:
    best = reply.best
    _headline(workload, f" on {reply.chip}", best.tiling, best.estimate)
    section("Why", [(best.why,)])
    _reasons(best.estimate)
    _copies(best)
    others = [("runner-up", option) for option in reply.alternatives]
    section(
        "Compared with",
        [
            (label, duration(option.estimate.time_us), option.why)
            for label, option in (*others, ("rule of thumb", reply.baseline))
        ],
    )
    notes(dict.fromkeys((*reply.assumptions, *best.estimate.notes)))


def show_chips(listing: ChipList) -> None:
    header = ("chip", "arch", "vector", "cube", "MHz", "L2", "GB/s", "measured runs of")
    rows = [
        (
            chip.name,
            chip.architecture,
            *(f"{figure:g}" for figure in (chip.vector_cores, chip.cube_cores, chip.clock_mhz)),
            amount(chip.l2_bytes),
            f"{chip.hbm_gbps:g}",
            ", ".join(chip.measured_families) or "-",
        )
        for chip in listing.chips
    ]
    section("Chips", rows, header)


def show_constants(chip: ChipSummary) -> None:
    rows = [
        (name, f"{constant.value} {constant.unit}", constant.status, constant.source)
        for name, constant in chip.constants.items()
    ]
    section(chip.title, rows, ("constant", "value", "status", "source"))
