"""`tilewright serve`."""

from typing import Annotated

import typer


def serve(
    host: Annotated[str, typer.Option(envvar="TILEWRIGHT_HOST")] = "127.0.0.1",
    port: Annotated[int, typer.Option(envvar="TILEWRIGHT_PORT", min=0, max=65535)] = 8000,
    workers: Annotated[int, typer.Option(envvar="TILEWRIGHT_WORKERS", min=1)] = 1,
) -> None:
    """Run the REST service."""
    import uvicorn

    uvicorn.run("app.api.service:create_app", factory=True, host=host, port=port, workers=workers)
