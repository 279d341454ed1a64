"""The shapes and the types that an operator accepts."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Iterator, Mapping
from fractions import Fraction
from itertools import count, islice
from typing import Any

from cost_model.errors import InputError
from cost_model.program import Given, Size
from cost_model.workloads import AnyOperator, read_workload, with_axis
from tilewright.limits import MAX_OPERATOR_DTYPES
from tilewright.tables import RangedWorkload, Sizes

_WINDOW_KEYS = ("strides", "offset_bytes")


class OperatorRanges(RangedWorkload):
    """A workload with ranges for sizes, and one type or several.

    The `sample` is a shape in which each size has a prime factor that nothing else has. So a number
    that is computed from the sample shows which sizes it is a product of.
    """

    least_size = 0

    def __init__(self, given: Mapping[str, Any]) -> None:
        for key in _WINDOW_KEYS:
            if given.get(key) not in (None, 0, "0"):
                raise InputError(f"workload.{key}", "an operator takes dense tensors; leave it out")
        spellings = _listed(given.get("dtype"))
        super().__init__({**given, "dtype": spellings[0]} if spellings else given)
        if self.sizes and given.get("rotary_dim") and self.sizes[-1].name == self._last_axis():
            raise InputError("workload.rotary_dim", "needs a fixed size for the last axis")
        self.primes = tuple(islice(self._unused_primes(), len(self.sizes)))
        self.sample = tuple(2 * prime for prime in self.primes)
        self.dtypes = tuple(dict.fromkeys(self.at(self.sample, each).dtype for each in spellings))
        self.sizes = [
            size._replace(name=self._name(size.name), values=self._even_if_needed(position))
            for position, size in enumerate(self.sizes)
        ]
        self.symbols = tuple(
            Given(name, values[0], values[-1], math.gcd(*values[:2])) for name, values in self.sizes
        )
        self.at(self.lows)
        self.at(self.highs)

    def at(self, sizes: Sizes, dtype: str | None = None) -> AnyOperator:
        return read_workload(self.fields([*sizes]) | ({} if dtype is None else {"dtype": dtype}))

    def expression(self, number: int) -> Size:
        """Express a length of the sample in terms of `symbols`."""
        factor = Fraction(number)
        product: Size = 1
        for prime, length, symbol in zip(self.primes, self.sample, self.symbols, strict=True):
            if number % prime == 0:
                factor, product = factor / length, product * symbol
        return product * factor.numerator // factor.denominator

    def _unused_primes(self) -> Iterator[int]:
        shapes = self.at((2,) * len(self.sizes)).shapes_by_name().values()
        lengths = {length for shape in shapes for length in shape}
        for number in count(3, 2):
            if all(number % n for n in range(3, number)) and all(n % number for n in lengths):
                yield number

    def _last_axis(self) -> str:
        fields = self._fields
        return (
            f"dim{len(fields.get('to' if isinstance(fields.get('to'), list) else 'shape', ())) - 1}"
        )

    def _name(self, name: str) -> str:
        """Use the names `rows` and `cols` where they are clearer than the number of the axis."""
        if name == self._last_axis():
            return "length" if name == "dim0" else "cols"
        return "rows" if (name, self._last_axis()) == ("dim0", "dim1") else name

    def _even_if_needed(self, position: int) -> range:
        """Keep only the even sizes for an axis that is split into halves or into pairs."""
        values = self.sizes[position].values
        try:
            self.at(with_axis(self.sample, position, self.primes[position]))
        except ValueError:
            even = values[values[0] % 2 :: 1 + values.step % 2]
            return even if even and even[0] % 2 == 0 else values
        return values


def _listed(dtype: Any) -> list[Any]:
    if isinstance(dtype, str):
        dtype = [
            each
            for each in re.split(r"[,;、]", unicodedata.normalize("NFKC", dtype))
            if each.strip()
        ]
    listed = list(dtype) if isinstance(dtype, list | tuple) else [] if dtype is None else [dtype]
    if len(listed) > MAX_OPERATOR_DTYPES:
        raise InputError(
            "workload.dtype", f"has {len(listed)} types; the limit is {MAX_OPERATOR_DTYPES}"
        )
    return listed
