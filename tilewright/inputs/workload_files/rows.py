"""One row of a file of workloads, and the request that it describes."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from cost_model import InputError, Tiling
from cost_model.workloads import OPERATORS

Json = dict[str, Any]

LABEL = "name"
TILING_KEYS = frozenset(Tiling.model_fields)
KEYS = TILING_KEYS.union(
    ("chip", "workload", "fixed", LABEL), *(kind.model_fields for kind in OPERATORS.values())
)


@dataclass(frozen=True)
class Row:
    """`keys` are those of a request, or those of its workload and tiling side by side."""

    line: int
    keys: Json = field(default_factory=dict)
    problem: InputError | None = None

    @property
    def name(self) -> str | None:
        return str(self.keys[LABEL]) if self.keys.get(LABEL) is not None else None

    def request(self, defaults: Json) -> Json:
        """The body for `/v1/recommend`. What the row leaves out comes from `defaults`."""
        if self.problem:
            raise self.problem
        keys = {key: value for key, value in self.keys.items() if value is not None}
        keys.pop(LABEL, None)
        chip = keys.pop("chip", defaults["chip"])
        if chip is None:
            raise InputError("chip", "is missing; give it in the file, or give --chip")
        fixed = _merged(
            keys, "fixed", {key: keys.pop(key) for key in list(keys) if key in TILING_KEYS}
        )
        workload = _merged(keys, "workload", {k: v for k, v in keys.items() if k != "workload"})
        return {
            "chip": chip,
            "workload": defaults["workload"] | workload,
            "fixed": defaults["fixed"] | fixed,
        }


def _merged(keys: Json, name: str, loose: Json) -> Json:
    nested = keys.pop(name, {})
    if not isinstance(nested, dict):
        raise InputError(name, "expected a JSON object")
    if twice := sorted(nested.keys() & loose.keys()):
        raise InputError(twice[0], f"is given both inside `{name}` and outside it; keep one")
    return nested | loose
