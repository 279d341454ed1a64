"""Convert a reply of the driver into the `host` of a case."""

from __future__ import annotations

import re
from functools import cache
from typing import TYPE_CHECKING

from tilewright.cases import HostDecision, HostFault, HostRefusal, NarrowedField
from tilewright.host.build import Build, advice
from tilewright.host.cache import Cache
from tilewright.host.errors import HostBuildError
from tilewright.host.layouts import decode
from tilewright.host.linker import qualified_name, symbol_at
from tilewright.host.process import HostLimits, Reply
from tilewright.host.sources import HostSources
from tilewright.host.structs import Structs

if TYPE_CHECKING:
    from tilewright.host.debug_info import DebugInfo

_NULL_PAGE_BYTES = 4096
_MAX_TILING_BYTES = 2**18
_FAULTS = {
    "division": "divided by zero",
    "address": "crashed: it used an invalid address or overflowed its stack",
    "instruction": "crashed: it reached an invalid instruction; a `return` may be missing",
    "abort": "crashed: it called abort(), or an assertion failed",
    "exception": "threw an exception that nothing catches",
    "exit": "called exit()",
    "ended": "ended its process",
}
_LOG_PREFIX = re.compile(r"^(?:\[[^\]]*\]\s*)+(?:OpName:\s*\[[^\]]*\]\s*)?")


class Replies:
    def __init__(self, build: Build, sources: HostSources, builds: Cache) -> None:
        @cache
        def debug_info() -> DebugInfo:
            from tilewright.host.debug_info import DebugInfo  # Most runs do not need it.

            return DebugInfo(build.program)

        self._build, self._debug_info = build, debug_info
        self._structs = Structs(build.program.name, sources, builds, debug_info)
        self._line_of = cache(lambda address: debug_info().line_of(address))

    def host_of(self, reply: Reply, limits: HostLimits) -> HostDecision | HostRefusal | HostFault:
        if "fault" in reply:
            return self.fault(reply, limits)
        if "refused" in reply:
            return HostRefusal(refused=_logged(reply))
        data = bytes.fromhex(reply["bytes"]).ljust(min(reply["size"], _MAX_TILING_BYTES), b"\0")
        return HostDecision.model_construct(
            tiling_key=reply["key"],
            block_dim=reply["block_dim"],
            workspace_bytes=reply["workspace"],
            tiling_data=decode(self._structs.layout_of(reply), data),
            schedule_mode=reply["schedule_mode"],
            narrowed=tuple(NarrowedField(**each) for each in reply["narrowed"]),
        )

    def fault(self, reply: Reply, limits: HostLimits) -> HostFault:
        """Describe a fault.

        Raises HostBuildError if the code used something that no compiled file defines.
        """
        kind = reply["fault"]
        if kind == "undefined":
            if symbol := symbol_at(reply["address"], self._build.undefined):
                raise HostBuildError(self._why_undefined(symbol))
            kind = "address"
        if kind == "hang":
            what = f"did not finish in {reply['seconds']:.2g} s"
            if reply["seconds"] < 0.999 * limits.case_seconds:
                what += ", the shorter limit that applies after three cases have hung"
        elif kind == "memory":
            what = f"asked for more than the limit of {limits.memory_bytes // 2**20} MiB of memory"
        elif kind == "address" and reply["address"] < _NULL_PAGE_BYTES:
            what = "crashed: it used a null pointer"
        else:
            what = _FAULTS[kind] + (f": {reply['detail']}" if reply.get("detail") else "")
        stage = reply.get("stage", "start").replace("start", "The host code")
        places = map(self._line_of, _instruction_addresses(reply))
        path, line = next(filter(None, places), (None, None))
        return HostFault(fault=f"{stage} {what}.", path=path, line=line)

    def _why_undefined(self, symbol: str) -> str:
        text = (
            f"the host code uses {'::'.join(qualified_name(symbol))}, which none of the compiled "
            "files defines"
        )
        if self._build.failed:
            return (
                f"{text}. A file did not compile: {advice(next(iter(self._build.failed.values())))}"
            )
        return f"{text}. Put its source in op_host, or give cases that have `host`"


def _instruction_addresses(reply: Reply) -> list[int]:
    """Return the address of the instruction in each frame.

    A frame normally has the address after a call, but the frame that a signal interrupted has the
    exact address.
    """
    stopped = reply.get("stopped_at")
    return [frame if frame == stopped else frame - 1 for frame in reply.get("frames", ())]


def _logged(reply: Reply) -> str:
    """Return the errors in the order in which they were logged, so that the first cause comes
    first.
    """
    printed = reply["printed"].strip().splitlines()
    lines = reply["errors"] or [line for line in printed if "error" in line.lower()] or printed[-1:]
    texts = (_LOG_PREFIX.sub("", line).strip().strip('"') or line for line in lines[:3])
    return "; ".join(dict.fromkeys(texts)) or f"{reply['refused']} failed and logged no message"
