"""Rewrite openapi/openapi.json, from the top of the checkout: `python -m app.api.openapi`."""

import json
from pathlib import Path

from app.api.service import create_app


def write_document(path: Path) -> None:
    path.write_text(json.dumps(create_app().openapi(), indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    write_document(Path("openapi/openapi.json"))
