"""The settings of lint, as `tilewright.toml` and the flags give them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, model_validator

from cost_model.errors import InputError
from cost_model.schema import AnyCase, Model, check_version
from tilewright.linter.rule_names import RuleNames
from tilewright.linter.selection import DEFAULT_MIN_SAVING_PERCENT, OVERALL, Percent, Selection
from tilewright.linter.values import Given


def _percent(given: Any) -> Any:
    """Read `20`, `20%` or the ratio `1.2x`."""
    if isinstance(given, str) and (ratio := re.fullmatch(r"\s*(\d+\.?\d*)\s*[xX×]\s*", given)):
        return round((float(ratio[1]) - 1) * 100, 6)
    return given.strip().removesuffix("%") if isinstance(given, str) else given


def _flattened(table: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in table.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _dotted(table: Any) -> Any:
    """TOML reads `tiling.rows = 8` as a table inside a table."""
    return dict(_flattened(table)) if isinstance(table, dict) else table


class Config(Model):
    """The file's keys, which the command's flags override."""

    version: Annotated[Literal[1, 2] | None, BeforeValidator(lambda v: check_version(v, 2))] = None
    root: bool = False
    """Inherit nothing from the files above this one."""
    chip: Annotated[str, Field(coerce_numbers_to_str=True)] | None = None
    values: Annotated[dict[str, Given], BeforeValidator(_dotted)] = Field({})
    select: RuleNames = ()
    ignore: RuleNames = ()
    exclude: tuple[str, ...] = ()
    fail_on: Annotated[Literal["error", "warning", "note", "never"], AnyCase] = "error"
    fail_on_incomplete: bool = False
    max_slowdown: Annotated[float, Field(gt=0), BeforeValidator(_percent)] | None = None
    min_saving: Annotated[Percent, BeforeValidator(_percent)] = DEFAULT_MIN_SAVING_PERCENT
    baseline: Path | None = None

    @model_validator(mode="before")
    @classmethod
    def _as_typed(cls, table: dict[str, Any]) -> dict[str, Any]:
        """Normalise the keys.

        They may be spelled like the flags or with `_`, and may be under `[lint]`.
        """
        table = dict(table)
        section = table.pop("lint") if isinstance(table.get("lint"), dict) else {}
        keys: dict[str, Any] = {}
        for key, value in (*table.items(), *section.items()):
            if keys.setdefault(key.lower().replace("-", "_"), value) != value:
                raise ValueError(f"{key} is given twice; keep one")
        if "run_host" in keys:
            raise ValueError(
                "a settings file cannot turn on `run-host`, which runs code; give --run-host on "
                "the command line"
            )
        return keys

    @property
    def max_saving_percent(self) -> float | None:
        """`max_slowdown` in the unit of findings: the percentage of its time that a tiling could
        save.
        """
        if self.max_slowdown is None:
            return None
        return 100 * self.max_slowdown / (100 + self.max_slowdown)

    @property
    def selection(self) -> Selection:
        """The selected rules.

        `max_slowdown` needs `slower-than-best`, so with it that rule always runs.
        """
        if self.max_saving_percent is None:
            return Selection(self.select, self.ignore, self.min_saving)
        return Selection(
            (*(self.select or ("all",)), OVERALL),
            tuple(name for name in self.ignore if name != OVERALL),
            min(self.min_saving, self.max_saving_percent),
        )

    def under(self, flags: Config) -> Config:
        """Apply flags, or a nested file, on top of these settings.

        Values and ignored rules are added to the existing ones.
        """
        given = {name: getattr(flags, name) for name in flags.model_fields_set}
        still_ignored = tuple(name for name in self.ignore if name not in flags.select)
        added = {"values": self.values | flags.values, "ignore": still_ignored + flags.ignore}
        return self.model_copy(update=given | added)


def parse_values(pairs: Iterable[str]) -> dict[str, str]:
    """Read `--value NAME=VALUE` flags."""
    values: dict[str, str] = {}
    for pair in pairs:
        name, _, value = (part.strip() for part in pair.replace("＝", "=").partition("="))
        if not name or not value or "=" in value.replace("..=", ""):
            raise InputError("--value", f"{pair[:80]!r} is not one NAME=VALUE, such as rows=1..64")
        if values.setdefault(name, value) != value:
            raise InputError(
                "--value", f"{name} is given twice; write {name}={values[name]},{value}"
            )
    return values
