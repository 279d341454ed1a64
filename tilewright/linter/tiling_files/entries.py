"""The keys of a tiling file. Workloads and tilings are validated later, one case at a time."""

from __future__ import annotations

from collections import ChainMap
from typing import Annotated, Any

from pydantic import AliasChoices, BeforeValidator, Field

from cost_model.schema import Model, Version1
from tilewright.linter.rule_names import RuleNames
from tilewright.linter.values import Given

_Text = Annotated[str, Field(max_length=200, coerce_numbers_to_str=True)]


def _listed(given: Any) -> Any:
    if isinstance(given, str):
        return given.split(",")
    return [given] if isinstance(given, int) else given


class Defaults(Model):
    """What a file may state once, for all of its entries."""

    chip: Annotated[
        tuple[_Text, ...],
        Field(max_length=32, validation_alias=AliasChoices("chip", "chips")),
        BeforeValidator(_listed, json_schema_input_type=str | int | list[str | int]),
    ] = Field((), description="One or more chips, such as 910b2 or 950pr.")
    values: dict[str, Given] = Field(
        {}, description="Names for a value, a list or a range. An entry can use them anywhere."
    )
    ignore: RuleNames = ()


class Entry(Defaults):
    """One tiling of one workload."""

    name: _Text | None = Field(
        None, description="The name that is shown in findings and stored in the baseline."
    )
    workload: dict[str, Any]
    tiling: dict[str, Any]
    copies: tuple[dict[str, Any], ...] = Field((), max_length=256)

    @property
    def label(self) -> str:
        """Its name, or else its operator, sizes and type as they were written."""
        keys = ("op", "formula", "shape", "shapes", "m", "n", "k", "q_len", "kv_len", "dtype")
        words = [str(self.workload[key]) for key in keys if key in self.workload]
        return self.name or " ".join(words).replace("'", "")[:200]

    def within(self, defaults: Defaults) -> Entry:
        return self.model_copy(
            update={
                "chip": self.chip or defaults.chip,
                # A copy for each entry would use much memory.
                "values": ChainMap(self.values, defaults.values),
                "ignore": defaults.ignore + self.ignore,
            }
        )


class Header(Defaults):
    """The top-level keys of a file. A file with a single entry also has that entry's keys here."""

    version: Version1 = 1
    json_schema: str | None = Field(None, alias="$schema")
    entries: Annotated[tuple[Any, ...], Field(min_length=1)] | None = None
