"""Load chips from their data files, and find one by any spelling."""

from __future__ import annotations

import re
import tomllib
import unicodedata
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from cost_model.chips.costs import Costs, CostSpec, has_moved
from cost_model.chips.schema import Architecture, Chip
from cost_model.errors import InputError
from cost_model.spelling import did_you_mean

CostTables = dict[str, dict[str, float]]
"""Fitted constants by scope, which is `shared`, an architecture or a part."""

_DATA = Path(__file__).parent
_REFUSED = {
    "910": "is ambiguous: npu-smi prints it for 910A and for A3 chips; write 910a, a2 or a3",
    "310b": "is not supported: there are no published figures for the 310B family",
}


@cache
def _read(relative: str) -> dict[str, Any]:
    return tomllib.loads((_DATA / relative).read_text(encoding="utf-8"))


@cache
def chip_names() -> tuple[str, ...]:
    return tuple(sorted(path.stem for path in (_DATA / "parts").glob("*.toml")))


def _values(facts: dict[str, Any]) -> dict[str, Any]:
    return {name: fact["value"] for name, fact in facts.items()}


@cache
def find_architecture(architecture: str) -> Architecture:
    """Find an architecture by its id, which is the name of its file."""
    keys = dict(_read(f"architectures/{architecture}.toml"))
    facts = _values(keys.pop("facts"))
    return Architecture(id=architecture, **keys, **facts)


def all_architectures() -> list[Architecture]:
    found = (find_architecture(path.stem) for path in (_DATA / "architectures").glob("*.toml"))
    return sorted(found, key=lambda arch: (arch.position, arch.id))


@cache
def cost_specs() -> dict[str, CostSpec]:
    return {name: CostSpec(**spec) for name, spec in _read("costs.toml").items()}


def fitted_tables() -> dict[str, Any]:
    """What `make fit` last wrote."""
    return _read("fitted.toml")


def with_fitted(chip: Chip, fitted: CostTables) -> Chip:
    """`chip` with these fitted constants in place of the shipped ones."""
    costs = Costs(**_values(_costs(chip.name, chip.arch, fitted)))
    return chip.model_copy(update={"costs": costs})


def _costs(name: str, arch: Architecture, fitted: CostTables) -> dict[str, Any]:
    """Take each constant from the most specific fit that covers this part, or else use its starting
    value.
    """
    borrowed = arch.id not in fitted
    measured = (arch.costs_from or arch.id) if borrowed else arch.id
    scopes = (name, measured, "shared")
    costs = {}
    for key, spec in cost_specs().items():
        start = spec.start_for(arch.id, measured)
        value, status, source = start, "assumed", spec.source
        if scope := next((each for each in scopes if key in fitted.get(each, {})), None):
            value = fitted[scope][key]
            if has_moved(value, start):
                status = "assumed" if borrowed else "fitted"
                source += f"; fitted to the published runs ({scope})"
            else:
                source += "; the fit did not change it"
        costs[key] = {"value": value, "unit": spec.unit, "status": status, "source": source}
    return costs


@cache
def _measured_sizes() -> dict[str, dict[str, list[int]]]:
    """By chip and kind of workload, over all stages of the fit."""
    fitted = fitted_tables()
    sizes: dict[str, dict[str, list[int]]] = {}
    for table in (fitted["sizes"], *fitted.get("later_sizes", {}).values()):
        for name, kinds in table.items():
            for kind, own in kinds.items():
                sizes.setdefault(name, {}).setdefault(kind, []).extend(own)
    return sizes


@cache
def _load(name: str) -> Chip:
    part = _read(f"parts/{name}.toml")
    arch = find_architecture(part["architecture"])
    fitted = fitted_tables()
    costs = _costs(name, arch, fitted["costs"])
    sizes = _measured_sizes()
    return Chip.model_validate(
        {
            "name": name,
            "title": part["title"],
            "soc_version": part["soc_version"],
            "soc_name": part.get("soc_name", arch.host.soc_name),
            "arch": arch,
            **_values(part["facts"]),
            "costs": _values(costs),
            "evidence": {
                "sizes": sizes.get(name, {}),
                "published_kinds": {kind for own in sizes.values() for kind in own},
                "architecture_measured": arch.id in fitted["costs"],
                "intervals": fitted["intervals"],
            },
            "constants": part["facts"] | _read(f"architectures/{arch.id}.toml")["facts"] | costs,
        }
    )


def _key(spelling: str) -> str:
    text = unicodedata.normalize("NFKC", spelling).lower()
    return re.sub(r"huawei|ascend|昇腾|__npu_arch__|[\s_=-]", "", text)


@cache
def _parts_by_key() -> dict[str, str]:
    """A part's own name is found without reading the files of the other parts."""
    return {_key(name): name for name in chip_names()}


@cache
def _spellings() -> dict[str, tuple[str, bool]]:
    """Each spelling's part, and whether the spelling names a whole family."""
    table: dict[str, tuple[str, bool]] = {}
    for name in chip_names():
        part = _read(f"parts/{name}.toml")
        table |= {_key(text): (name, False) for text in (name, *part.get("spellings", ()))}
        table |= {_key(text): (name, True) for text in part.get("default_for", ())}
    return table


def all_chips(profiles: Sequence[Chip] = ()) -> list[Chip]:
    return [*map(_load, chip_names()), *profiles]


def find_chip(spelling: str | Chip, profiles: Sequence[Chip] = ()) -> Chip:
    """The chip that `spelling` names, such as `910b2`, `Ascend910_9391` or `A2`.

    The user's own `profiles` come first. A family name gives that family's default part, and
    says so in `Chip.assumptions`.
    """
    if isinstance(spelling, Chip):
        return spelling
    if not isinstance(spelling, str):
        raise InputError("chip", f"expected a name, such as '910b2', not {spelling!r:.80}")
    for profile in profiles:
        if profile.name.lower() == spelling.strip().lower():
            return profile
    key = _key(spelling)
    if name := _parts_by_key().get(key):
        return _load(name)
    if key not in _spellings():
        raise InputError("chip", f"{spelling[:80]!r} {_why_unknown(key, profiles)}")
    name, is_family = _spellings()[key]
    chip = _load(name)
    if not is_family:
        return chip
    note = (
        f"{spelling.strip()!r} does not name one specific chip; assumed {chip.title} "
        f"({chip.vector_cores} vector and {chip.cube_cores} cube cores)."
    )
    return chip.model_copy(update={"assumptions": (note,)})


def _why_unknown(key: str, profiles: Sequence[Chip]) -> str:
    if reason := _REFUSED.get(re.sub(r"(?<=310b)\d$", "", key)):
        return reason
    hint = did_you_mean(key, {spelling: name for spelling, (name, _) in _spellings().items()})
    names = [*chip_names(), *(profile.name for profile in profiles)]
    return f"is not a known chip; {hint}choose from {', '.join(names)}"
