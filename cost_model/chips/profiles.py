"""Chip profiles: a shipped part with constants fitted to the user's own runs, in a TOML file."""

from __future__ import annotations

import tomllib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, Field, ValidationError, field_validator

from cost_model.chips.catalog import cost_specs, find_chip
from cost_model.chips.costs import Evidence, has_moved
from cost_model.chips.schema import Chip, Constant
from cost_model.errors import InputError
from cost_model.schema import Count, Model

VERSION = 1
SUFFIX = ".toml"
MAX_FILE_BYTES = 2**20
_Factor = Annotated[float, Field(ge=1e-3, le=1e3)]


class CalibratedChip(Chip):
    """A chip that came from a profile."""

    base: str


def shipped_name(chip: Chip) -> str:
    """The shipped part that `chip` is, or that it was calibrated from."""
    return chip.base if isinstance(chip, CalibratedChip) else chip.name


class Profile(Model):
    """The contents of a profile file.

    Missing constants come from `base`, so the file stays valid when a later release adds constants.
    """

    version: int
    base: Annotated[str, AfterValidator(lambda spelling: find_chip(spelling).name)]
    origin: dict[str, str | int | float | list[str]] = Field({})
    """How the profile was made. It is only for people, and the model does not use it."""
    costs: dict[str, float] = Field({})
    sizes: dict[str, tuple[Count, ...]] = Field({})
    intervals: dict[str, tuple[_Factor, _Factor]] = Field({})

    @field_validator("version")
    @classmethod
    def _check_version(cls, version: int) -> int:
        if version != VERSION:
            raise ValueError(
                f"is {version}, but this release reads version {VERSION}; upgrade tilewright"
            )
        return version

    @field_validator("costs")
    @classmethod
    def _check_bounds(cls, costs: dict[str, float]) -> dict[str, float]:
        for name in sorted(costs.keys() & cost_specs().keys()):
            low, high = cost_specs()[name].bounds
            if not low <= costs[name] <= high:
                raise ValueError(f"{name} is {costs[name]:g}; it must be from {low:g} to {high:g}")
        return costs

    def chip(self, name: str) -> CalibratedChip:
        base, specs = find_chip(self.base), cost_specs()
        constants = dict(self._constants(base))
        costs = {key: c.value for key, c in constants.items() if isinstance(c.value, int | float)}
        unknown = ", ".join(repr(key[:40]) for key in self.costs if key not in specs)
        note = f"The profile {name} sets constants that this release does not have: {unknown}."
        changes = {
            "name": name,
            "title": f"{base.title} ({name})",
            "costs": replace(base.costs, **costs),
            "evidence": self._evidence(base.evidence),
            "constants": base.constants | constants,
            "assumptions": (note,) if unknown else (),
        }
        return CalibratedChip(**dict(base) | changes, base=base.name)

    def _constants(self, base: Chip) -> Iterator[tuple[str, Constant]]:
        """Return the constants that differ from those of the base part."""
        for key, spec in cost_specs().items():
            shipped = getattr(base.costs, key)
            status, source = base.constants[key].status, "chip profile"
            value = self.costs.get(key, shipped)
            if key not in self.costs and spec.split_from in self.costs:
                # The shipped ratio would count the effect twice.
                value, status = 1.0, "assumed"
                source = f"included in the profile's {spec.split_from}"
            elif has_moved(value, shipped):
                status = "fitted"
            if value != shipped:
                yield key, Constant(value=value, unit=spec.unit, status=status, source=source)

    def _evidence(self, shipped: Evidence) -> Evidence:
        own = {key: (*shipped.sizes.get(key, ()), *sizes) for key, sizes in self.sizes.items()}
        changes = {
            "sizes": shipped.sizes | own,
            "architecture_measured": shipped.architecture_measured or bool(self.intervals),
            "intervals": shipped.intervals | self.intervals,
        }
        return shipped.model_copy(update=changes)

    def as_toml(self) -> str:
        import tomli_w

        heading = "# A Tilewright chip profile. The chip's name is this file's name.\n"
        return heading + tomli_w.dumps(self.model_dump(exclude_defaults=True))


def load_profile(path: Path) -> Chip:
    """The chip in a profile file, named after the file."""
    try:
        return Profile.model_validate(_document(path)).chip(path.stem)
    except ValidationError as error:
        fault = error.errors()[0]
        reason = f"{'.'.join(map(str, fault['loc']))}: {fault['msg'].removeprefix('Value error, ')}"
    except (tomllib.TOMLDecodeError, UnicodeDecodeError, RecursionError) as error:
        reason = f"it is not TOML in UTF-8 ({error})"
    raise InputError("chip", f"cannot read the profile {path}: {reason}")


def _document(path: Path) -> dict[str, Any]:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(
            "chip", f"{path} is larger than a profile's limit of {MAX_FILE_BYTES} bytes"
        )
    return tomllib.loads(path.read_text(encoding="utf-8-sig"))


def load_profiles(directory: Path | str) -> tuple[Chip, ...]:
    """The chips of every `*.toml` in a directory. Raises `OSError` if there is no directory."""
    return tuple(
        load_profile(path)
        for path in sorted(Path(directory).iterdir())
        if path.suffix.lower() == SUFFIX and not path.name.startswith(".")
    )
