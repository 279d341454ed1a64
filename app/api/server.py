"""Listen, serve until told to stop, then finish what was accepted."""

from __future__ import annotations

import gc
import ipaddress
import math
import signal
import socket

import uvicorn

from app.api.logs import log
from app.api.service import create_app
from app.api.settings import Settings
from cost_model import InputError

_KEEP_ALIVE_S = 75
"""It is longer than the 60 s of common load balancers, so that they close the connection first."""


def run_server(listener: socket.socket, settings: Settings) -> None:
    api = create_app(settings)
    config = uvicorn.Config(
        api,
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_keep_alive=_KEEP_ALIVE_S,
        timeout_graceful_shutdown=math.ceil(settings.deadline_s) + 1,
    )
    server = uvicorn.Server(config)
    for stop in (signal.SIGINT, signal.SIGTERM):
        # uvicorn raises the signal again after its last request. This handler turns that into a
        # clean exit.
        signal.signal(stop, server.handle_exit)
    address, port = listener.getsockname()[:2]
    if not settings.token and not ipaddress.ip_address(address).is_loopback:
        log.warning(
            "Listening on %s without a token: anyone who can reach this port can use the "
            "service. Set TILEWRIGHT_TOKEN or --token.",
            address,
        )
    log.info("Serving on http://%s:%d", f"[{address}]" if ":" in address else address, port)
    # Otherwise each full collection would visit all imported objects, and delay requests.
    gc.freeze()
    server.run([listener])


def listen(host: str, port: int) -> socket.socket:
    """Bind before the workers start, so that a port in use is reported immediately."""
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except (OSError, TypeError) as error:
        problem = f"cannot listen on {host}:{port} ({error}); choose another --host or --port"
        raise InputError("--port", problem) from None
    # asyncio sets this only on sockets that it made; without it a reply can wait 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
