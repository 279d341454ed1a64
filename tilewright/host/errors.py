"""The error that a build raises."""

from __future__ import annotations

from cost_model.errors import InputError


class HostBuildError(InputError):
    """There is no compiler, or the host code does not build. The message says what to do."""

    def __init__(self, message: str) -> None:
        super().__init__("op_host", message)
        self.args = (message,)
