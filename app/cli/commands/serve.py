"""`tilewright serve`."""

import re
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from app.cli.errors import UsageError
from app.cli.options import Format
from tilewright.limits import DEFAULT_CACHE_MIB, DEFAULT_DEADLINE_S, DEFAULT_QUEUE


class LogLevel(StrEnum):
    DEBUG = "debug"
    INFO = "info"
    WARNING = "warning"
    ERROR = "error"


def _setting(name: str, text: str, **more: Any) -> Any:
    variable = f"TILEWRIGHT_{name.upper().replace('-', '_')}"
    return typer.Option(f"--{name}", envvar=variable, help=text, **more)


def serve(
    host: Annotated[str, _setting("host", "The address to listen on.")] = "127.0.0.1",
    port: Annotated[
        int,
        _setting("port", "The port to listen on. With 0, a free port is chosen.", min=0, max=65535),
    ] = 8000,
    workers: Annotated[
        int, _setting("workers", "The number of worker processes.", min=1, max=256)
    ] = 1,
    chips: Annotated[
        Path | None, _setting("chips", "A folder of chip profiles.", exists=True, file_okay=False)
    ] = None,
    token: Annotated[str | None, _setting("token", "Require this bearer token.")] = None,
    cors_origins: Annotated[
        str,
        _setting("cors-origins", "The web origins that may call the service, separated by commas."),
    ] = "",
    queue: Annotated[
        int, _setting("queue", "The number of requests that may wait.", min=0)
    ] = DEFAULT_QUEUE,
    deadline_s: Annotated[
        float,
        _setting("deadline-s", "The time limit for one request, in seconds.", min=0.001, max=86400),
    ] = DEFAULT_DEADLINE_S,
    cache_mib: Annotated[
        int,
        _setting(
            "cache-mib", "The memory for cached replies, in MiB. 0 turns the cache off.", min=0
        ),
    ] = DEFAULT_CACHE_MIB,
    log_level: Annotated[
        LogLevel,
        _setting(
            "log-level", "How much to log. `debug` also logs health checks.", case_sensitive=False
        ),
    ] = LogLevel.INFO,
    output: Annotated[
        Format,
        typer.Option(
            "--format",
            envvar="TILEWRIGHT_LOG_FORMAT",
            help="The format of the log.",
            case_sensitive=False,
        ),
    ] = Format.TEXT,
) -> None:
    """Run the REST service and its web page."""
    from app.api.logs import log_to_stderr
    from app.api.server import listen, run_server
    from app.api.settings import Settings
    from app.tokens import read_token
    from cost_model.chips import load_profiles

    settings = Settings(
        workers=workers,
        queue=queue,
        deadline_s=deadline_s,
        cache_mib=cache_mib,
        token=read_token(token),
        cors_origins=tuple(map(_origin, cors_origins.replace(",", " ").split())),
        profiles=load_profiles(chips) if chips else (),
    )
    with listen(host, port) as listener:
        log_to_stderr(log_level, as_json=output is Format.JSON)
        run_server(listener, settings)


def _origin(text: str) -> str:
    """Return the origin in the form that a browser sends. Any other form would never match."""
    origin = text.lower().removesuffix("/")
    if not re.fullmatch(r"\*|[a-z][\w+.-]*://[^/]+", origin):
        raise UsageError(
            f"--cors-origins: {text!r} is not an origin; write it like https://ci.example"
        )
    return origin
