"""Count the moves of all cores into the streams that the cost model prices."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

from cost_model.chips import Chip
from cost_model.pricing import Sharing, Stream
from cost_model.program import WORKSPACE, Indexing
from tilewright.reader import ReadCopy, ReadSync
from tilewright.timing.cores import Group
from tilewright.timing.moves import Move, StreamKey
from tilewright.timing.panels import reuse_distances
from tilewright.timing.reuse import Distances, Touched, touched, use_of

_Shares = list[tuple[float, list[Move]]]
"""For each core that was evaluated: its weight, and its moves of one stream."""
_SHARED = 1.5
"""A tensor counts as shared if at least this many cores touch each byte, on average."""
_EXCHANGE_SHARE = 0.1
"""Partial results are at most this share of what a kernel loads."""


class StreamCounter:
    """Counts the streams for the groups of one kernel. Each stream's `core_share` is left at 0."""

    def __init__(self, chip: Chip, groups: Sequence[Group]) -> None:
        self._chip, self._groups = chip, groups
        self._touched = touched(core for group in groups for core in group.cores)
        self._footprint_bytes = sum(each.unique_bytes for each in self._touched.values())
        self._loaded_bytes = sum(t.moved_bytes for (_, load), t in self._touched.items() if load)
        self._produced = self._written_before_read()
        self._names = Counter[str]()

    def streams(self, group: Group) -> dict[StreamKey, Stream]:
        """The streams of one group, with the loads first."""
        shares: defaultdict[StreamKey, _Shares] = defaultdict(list)
        for core in group.cores:
            own: defaultdict[StreamKey, list[Move]] = defaultdict(list)
            for move in core.moves:
                own[move.key].append(move)
            for key, moves in own.items():
                shares[key].append((core.weight, moves))
        slowest = next(core for core in group.cores if core.number == group.slowest)
        scales = {use: group.size / each.cores for use, each in self._touched.items()}
        if group.launch.kind == "cube":
            distances = reuse_distances(slowest.body, slowest.moves, scales)
        else:
            distances = Distances(slowest.moves, scales).medians(slowest.body)
        return {
            key: self._stream(group, key, shares[key], distances.get(key))
            for key in sorted(shares, key=lambda key: key.shape.src != "gm")
        }

    def _written_before_read(self) -> set[str]:
        """The tensors through which cores pass data to each other, or to themselves."""
        written = {tensor for tensor, is_load in self._touched if not is_load}
        read_first = set()
        for group in self._groups:
            firsts: dict[str, bool] = {}
            for move in (move for core in group.cores for move in core.moves):
                firsts.setdefault(move.key.tensor, move.is_load)
            own = {m.key.tensor for core in group.cores for m in core.moves if not m.is_load}
            read_first |= {tensor for tensor, is_load in firsts.items() if is_load} & own
        return {tensor for tensor in written - read_first if (tensor, True) in self._touched}

    def _stream(
        self, group: Group, key: StreamKey, shares: _Shares, distance: float | None
    ) -> Stream:
        shape, first = key.shape, shares[0][1][0]
        whole = self._touched[use_of(first)]
        calls = sum(weight * move.times for weight, moves in shares for move in moves)
        moved = calls * shape.moved_bytes
        is_produced = key.tensor in self._produced
        is_exchange = is_produced and self._is_exchange(group, key.tensor)
        has_no_first_touch = is_exchange or (is_produced and first.is_load)
        grain, offset = self._alignment([move for _, moves in shares for move in moves])
        stream = Stream(
            operand=WORKSPACE if is_exchange else self._name(key),
            src=shape.src,
            dst=shape.dst,
            calls=calls,
            bursts=calls * shape.bursts,
            runs=calls * math.prod(count for count, _ in shape.gaps),
            moved_bytes=moved,
            unique_bytes=0.0 if has_no_first_touch else moved * _distinct_share(whole),
            burst_bytes=max(shape.moved_bytes // shape.bursts, 1),
            alignment_bytes=grain,
            offset_bytes=offset,
            core_share=0.0,
            engine=shape.engine,
            atomic=shape.atomic,
            indexing=Indexing(True, _distinct_share(whole), 1.0) if whole.is_indexed else None,
        )
        if not first.is_load:
            return stream._replace(unique_bytes=0.0) if stream.is_direct else stream
        run = group.launch.runs[0]
        if shape.dst == "l1" and (run.matmuls or any(c.api.pipe == "M" for c in run.vectors)):
            is_rows = shape.engine == "nd2nz"
            stream = stream.with_row_pitch(shape.gaps[-1][1] if is_rows and shape.gaps else 0)
        if distance is None and is_produced:
            # Cube and vector cores pass data block by block. A barrier passes all of it at once.
            distance = 0.0 if self._groups[1:] else self._touched[key.tensor, False].unique_bytes
        return stream._replace(sharing=self._sharing(group, shares, whole, distance))

    def _name(self, key: StreamKey) -> str:
        """A unique name for a stream.

        Streams with the same name would count as reading the same bytes.
        """
        name = f"`{key.tensor.removesuffix('+?')}` at line {key.site.line}"
        self._names[name] += 1
        return name if self._names[name] == 1 else f"{name} (size {self._names[name]})"

    def _is_exchange(self, group: Group, tensor: str) -> bool:
        """Whether a tensor holds partial results, which are loaded after a barrier."""
        is_small = self._touched[tensor, True].moved_bytes <= _EXCHANGE_SHARE * self._loaded_bytes
        syncs = (node.api.syncs for node in group.body if isinstance(node, ReadSync))
        return is_small and not self._groups[1:] and "all cores" in syncs

    def _alignment(self, moves: Sequence[Move]) -> tuple[int, int]:
        """The alignment that all bursts share, and their offset from it.

        An unknown address is assumed to be as aligned as the size of its bursts.
        """
        shape = moves[0].key.shape
        addresses = [
            m.call.gm.address if isinstance(m.call, ReadCopy) else m.address for m in moves
        ]
        starts = [address for address in addresses if address is not None]
        steps = [step for move in moves for _, step in move.repeats]
        steps += [step for _, step in shape.gaps]
        runs = math.prod(count for count, _ in shape.gaps)
        if shape.bursts > runs or any(move.address is None for move in moves):
            steps.append(shape.moved_bytes // shape.bursts)
        apart = (start - starts[0] for start in starts)
        grain = math.gcd(self._chip.arch.line_bytes, *steps, *apart)
        return grain, (moves[0].address or 0) % grain

    def _sharing(
        self, group: Group, shares: _Shares, whole: Touched, distance: float | None
    ) -> Sharing:
        if distance is None:
            distance = 2 * whole.unique_bytes if whole.is_indexed else self._footprint_bytes
        reuse_bytes = min(distance, self._footprint_bytes)
        if whole.cores < _SHARED:
            return Sharing(whole.cores, 1, 0, reuse_bytes)
        together = self._together(group, shares, whole)
        if any(call.is_staggered for call in group.launch.runs[0].matmuls):
            # The library starts each core at a different load along k.
            starts = max(trips for move in shares[0][1] for trips, _ in (*move.repeats, (1, 0))[:1])
            return Sharing(whole.cores, max(together / starts, 1.0), 0, reuse_bytes)
        is_staggered = together < _SHARED
        # Cores that also load their own data soon stop reading the same window at the same time.
        shared = (t.moved_bytes for (_, load), t in self._touched.items() if load and t.cores > 1)
        is_first = all(len(moves) == moves[0].times == 1 for _, moves in shares)
        stays = is_first or 2 * sum(shared) >= self._loaded_bytes
        between = min(whole.unique_bytes, reuse_bytes) if is_staggered else 0
        return Sharing(whole.cores, together if stays else 1, between, reuse_bytes)

    def _together(self, group: Group, shares: _Shares, whole: Touched) -> float:
        """How many cores start at the same window, on average."""
        window = self._chip.arch.conflict_window_bytes
        starts = Counter((moves[0].address or 0) // window for _, moves in shares)
        cores = sum(weight for weight, _ in shares)
        if len(starts) == 1:
            return cores
        if len(group.cores) == group.size:
            return sum(count * count for count in starts.values()) / starts.total()
        # Only some cores were evaluated. If each reads everything, they differ in their order.
        return 1.0 if whole.cores * _SHARED > cores else min(whole.cores, math.sqrt(cores))


def _distinct_share(whole: Touched) -> float:
    return whole.unique_bytes / whole.moved_bytes
