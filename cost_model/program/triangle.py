"""Count the tiles that a causal mask leaves, in closed form."""

from __future__ import annotations

from cost_model.numeric import Int, ceil_div, maximum, minimum, never, pick


def live_tiles(q_len: int, kv_len: int, queries: Int, keys: Int) -> Int:
    """Count one head's tiles of `queries` x `keys` in which some query sees some key.

    The last query sees the last key. Each query before it sees one key fewer.
    """
    earlier = ceil_div(q_len, queries) - 1
    blind = minimum(maximum(q_len - kv_len, 0) // queries, earlier)
    first_sees = (blind + 1) * queries + kv_len - q_len
    rising = _floor_sum(earlier - blind, queries, first_sees + keys - 1, keys)
    return rising + ceil_div(kv_len, keys)


def _floor_sum(count: Int, step: Int, start: Int, divisor: Int) -> Int:
    """The sum of (start + i * step) // divisor for i below `count`, by Euclid's algorithm."""
    total: Int = 0
    while not never(count):
        total = total + count * (count - 1) // 2 * (step // divisor) + count * (start // divisor)
        step, start = step % divisor, start % divisor
        count, start = divmod(step * count + start, divisor)
        step, divisor = divisor, pick(step > 0, step, 1)
    return total
