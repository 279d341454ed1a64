"""What the vendor's platform calls report for a chip. The names are those of platform.h."""

from __future__ import annotations

from cost_model.chips import Chip

_MIB = 2**20


def library_workspace_bytes(chip: Chip) -> int:
    """What `GetLibApiWorkSpaceSize` reports."""
    return (16 if chip.has("split_cores") else 2) * _MIB


def platform_settings(chip: Chip) -> dict[str, int | str]:
    arch = chip.arch
    reserved = arch.host.message_bytes
    ub_bytes = arch.ub_usable_bytes if arch.host.reports_usable_ub else arch.ub_bytes
    return {
        "architecture": arch.id,
        "cube_cores": chip.cube_cores,
        "vector_cores": chip.vector_cores,
        "ub": ub_bytes,
        "host_ub": ub_bytes - reserved,
        "l1": arch.l1_bytes,
        "host_l1": arch.l1_bytes - reserved,
        "l0a": arch.l0a_bytes,
        "l0b": arch.l0b_bytes,
        "l0c": arch.l0c_bytes,
        "bt": arch.bias_table_bytes,
        "l2": chip.l2_bytes,
        "hbm": chip.memory_bytes,
        "library_workspace": library_workspace_bytes(chip),
        "version.SoC_version": chip.soc_version,
        "version.Short_SoC_version": chip.soc_name,
        "SoCInfo.ai_core_cnt": chip.cube_cores,
        "SoCInfo.cube_core_cnt": chip.cube_cores,
        "SoCInfo.vector_core_cnt": chip.vector_cores,
        "SoCInfo.l2_size": chip.l2_bytes,
        "SoCInfo.cube_vector_combine": "split" if chip.has("split_cores") else "fuse",
        "AICoreSpec.cube_freq": round(chip.clock_mhz),
        "AICoreSpec.ub_size": ub_bytes,
        "AICoreintrinsicDtypeMap.Intrinsic_fix_pipe_l0c2out": (
            "f32,s32,f16" if chip.has("fixpipe") else "none"
        ),
    }
