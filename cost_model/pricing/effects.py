"""The effects that a price can take as ideal."""

from __future__ import annotations

from typing import NamedTuple

from cost_model.numeric import Num


class Effects(NamedTuple):
    """The weight of each effect: 1, or 0 to predict the time as if that effect were ideal."""

    l2: Num = 1.0
    alignment: Num = 1.0
    address_conflicts: Num = 1.0
    bank_conflicts: Num = 1.0
    overlap: Num = 1.0
    irregularity: Num = 1.0


ALL_REAL = Effects()
