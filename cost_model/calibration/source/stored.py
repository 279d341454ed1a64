"""A summary as JSON. It holds numbers, and no name or text from the kernel's source."""

from __future__ import annotations

from dataclasses import MISSING, fields
from typing import Any

from cost_model.pricing import (
    Event,
    Order,
    Repeat,
    Script,
    Sharing,
    Stream,
    Summary,
    Traffic,
    rolled,
)
from cost_model.program import WORKSPACE, HandOver, Indexing

VERSION = 1
_DIGITS = 7
_NESTED = ("loads", "stores", "steps", "partners", "hand_over")


def encoded(summary: Summary) -> dict[str, Any]:
    """Encode a summary. Keys and trailing fields of events that have their default are left out."""
    groups = zip(summary.traffic.groups, summary.scripts, strict=True)
    return {
        "version": VERSION,
        "reads_tiling": summary.reads_tiling,
        "buffers": summary.buffers,
        "call_sites": summary.call_sites,
        "groups": [_group(traffic) | _script(script) for traffic, script in groups],
    }


def decoded(stored: dict[str, Any]) -> Summary:
    if stored["version"] != VERSION:
        raise ValueError(f"a summary has version {stored['version']}, and not {VERSION}")
    first, *others = stored["groups"]
    partners = tuple(_traffic(each, hand_over=HandOver("round trip")) for each in others)
    scripts = tuple(
        Script(tuple(Event(*event) for event in group["events"]), _order(group["order"]))
        for group in stored["groups"]
    )
    traffic = _traffic(first, partners=partners)
    return Summary(
        traffic, scripts, stored["reads_tiling"], stored["buffers"], stored["call_sites"]
    )


def _short(value: Any) -> Any:
    if isinstance(value, tuple):
        return [_short(each) for each in value]
    if not isinstance(value, float):
        return value
    return int(value) if value.is_integer() else float(f"{value:.{_DIGITS}g}")


def _group(traffic: Traffic) -> dict[str, Any]:
    defaults = {each.name: each.default for each in fields(Traffic)}
    keys = {
        name: _short(value)
        for name, value in vars(traffic).items()
        if name not in _NESTED and (defaults[name] is MISSING or value != defaults[name])
    }
    return {"traffic": keys, "streams": list(map(_stream, traffic.loads + traffic.stores))}


def _stream(stream: Stream) -> list[Any]:
    """Encode a stream: whether it is an exchange, its required fields, and then the others
    by name.
    """
    defaults, given = Stream._field_defaults, stream._asdict()
    usual = [_short(value) for name, value in given.items() if name not in defaults]
    others = {name: _short(given[name]) for name in defaults if given[name] != defaults[name]}
    return [stream.operand == WORKSPACE, *usual[1:], others]


def _traffic(group: dict[str, Any], **keys: Any) -> Traffic:
    streams = []
    for number, (is_exchange, *usual, others) in enumerate(group["streams"]):
        kinds: dict[str, Any] = {"sharing": Sharing, "indexing": Indexing}
        named = {key: kinds[key](*own) if key in kinds else own for key, own in others.items()}
        streams.append(Stream(WORKSPACE if is_exchange else str(number), *usual, **named))
    loads = tuple(stream for stream in streams if stream.src == "gm")
    stores = tuple(streams[len(loads) :])
    return Traffic(loads=loads, stores=stores, steps=(), **group["traffic"], **keys)


def _script(script: Script) -> dict[str, Any]:
    """Encode a script. The lines of events are removed, so that more events are equal."""
    numbers: dict[Event, int] = {}

    def renumbered(order: Order) -> Order:
        return rolled(
            [
                numbers.setdefault(script.events[item]._replace(line=0), len(numbers))
                if isinstance(item, int)
                else Repeat(item.trips, renumbered(item.body))
                for item in order
            ]
        )

    order = _short(renumbered(script.order))
    return {"events": list(map(_event, numbers)), "order": order}


def _event(event: Event) -> list[Any]:
    values: list[Any] = _short(event)
    while values[-1] == Event._field_defaults.get(Event._fields[len(values) - 1], MISSING):
        values.pop()
    return values


def _order(items: list[Any]) -> Order:
    return tuple(
        item if isinstance(item, int) else Repeat(item[0], _order(item[1])) for item in items
    )
