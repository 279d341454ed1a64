"""With a tiling function in Python in place of a compiled one."""

import random

from hypothesis import given, settings
from hypothesis import strategies as st

from cost_model.chips import find_chip
from tilewright.cases import HostDecision, HostRefusal
from tilewright.ranges.family import Family
from tilewright.ranges.keys import EntryKeys
from tilewright.ranges.samples import Samples
from tilewright.ranges.sampling import sample
from tilewright.ranges.symbols import SizeSet


def decide(case):
    rows, columns = case.inputs[0].shape
    if not rows * columns or columns > 70_001:
        return HostRefusal(refused="no")
    return HostDecision(
        tiling_key=(columns > 12_345) + 10 * (rows > 777),
        block_dim=min(48, rows),
        workspace_bytes=0,
        tiling_data={"tile": 1111},
    )


def sampled(seed, count=2000):
    entry = EntryKeys(inputs=[{"shape": ["0..5000", "0..100000"], "dtype": "half"}])
    samples = Samples(
        Family(entry, {}),
        lambda cases: [case.model_copy(update={"host": decide(case)}) for case in cases],
        find_chip("910b2"),
    )
    sample(samples, count, seed)
    return list(samples.found)


def test_the_edges_and_both_sides_of_each_boundary_are_sampled():
    points = sampled(0)
    assert len(points) == 2000
    assert {0, 1, 2, 47, 48, 777, 778, 5000} <= {rows for rows, _ in points}
    edges = {0, 1, 1110, 1111, 1112, 12_345, 12_346, 70_001, 70_002, 100_000}
    assert edges <= {columns for _, columns in points}


def test_the_seed_decides_the_shapes():
    assert sampled(1, 200) == sampled(1, 200) != sampled(2, 200)


_RANGES = st.builds(
    lambda low, length, step: range(low, low + length, step),
    st.integers(-20, 60),
    st.integers(1, 60),
    st.integers(1, 9),
)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(_RANGES, min_size=1, max_size=3), st.integers(-30, 130))
def test_a_size_gives_only_its_own_members(parts, value):
    size, members = SizeSet(tuple(parts)), sorted({each for part in parts for each in part})
    assert size.at_most(value) == max((m for m in members if m <= value), default=members[0])
    assert size.at_least(value) == min((m for m in members if m >= value), default=members[-1])
    assert {size.draw(random.Random(value)), *size.edges} <= set(members)
    assert size.between(members[0], members[-1]) in (members[1:-1] or [None])
