"""Hold what is priced equal to what the stand-in logged."""

from collections import Counter

from cost_model.dtypes import size_of
from cost_model.pricing import derive
from cost_model.program import CallCounter, with_contexts


def check_counts(chip, workload, program, log):
    traffic = derive(chip, program)
    made, priced = _made(log), _priced(traffic)
    if program.uses_library:
        _check_work_items(workload, program, traffic, log)
        priced = {key: n for key, n in priced.items() if key[0] not in ("loads", "LoadData")}
    differences = {
        key: f"{made.get(key, 0)} made, {priced.get(key, 0)} priced"
        for key in {*made, *priced}
        if abs(made.get(key, 0) - priced.get(key, 0)) > 1e-6
    }
    assert not differences, differences
    assert len({copy["core"] for copy in log.copies}) == program.nest.useful_cores


def _made(log):
    counts = Counter()
    for copy in log.copies:
        side = "stores" if copy["is_store"] else "loads"
        counts[side, "calls"] += 1
        counts[side, "bursts"] += copy["bursts"]
        counts[side, "bytes"] += copy["bursts"] * copy["burst_bytes"]
    for call in log.computes:
        counts[call["name"], "calls"] += 1
        counts[call["name"], "repeats"] += call["repeats"]
    return counts


def _priced(traffic):
    counts = Counter({("SyncAll", "calls"): traffic.barriers * traffic.cores})
    for side, streams in (("loads", traffic.loads), ("stores", traffic.stores)):
        for stream in streams:
            counts[side, "calls"] += stream.calls
            counts[side, "bursts"] += stream.bursts
            counts[side, "bytes"] += stream.moved_bytes
    for step in traffic.steps:
        counts[step.name, "calls"] += step.calls
        counts[step.name, "repeats"] += step.repeats
    return counts


def _check_work_items(matmul, program, traffic, log):
    """The stand-in does not know what the vendor's library keeps in L1, so loads have only bounds.

    A work item loads each of its panels at least once, and at most once for each base block.
    """
    (context,) = (at for node, at in with_contexts(program.body) if getattr(node, "inside", ()))
    assert len(log.work_items) == CallCounter(program.nest).total(context)
    taken = Counter(item["core"] for item in log.work_items)
    assert max(taken.values()) == program.nest.busiest.tiles
    size, stored = size_of(matmul.dtype), size_of(matmul.result_dtype())
    least = {
        "a": sum(item["rows"] * item["depth"] for item in log.work_items),
        "b": sum(item["columns"] * item["depth"] for item in log.work_items),
    }
    most = {
        "a": sum(block["bursts"] for block in log.copies) * matmul.k,
        "b": sum(block["burst_bytes"] // stored for block in log.copies) * matmul.k,
    }
    for stream in (each for each in traffic.loads if each.operand in least):
        assert least[stream.operand] <= round(stream.moved_bytes / size) <= most[stream.operand]
