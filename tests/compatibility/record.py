"""Record what this version promises: `python -m tests.compatibility.record`.

It rewrites openapi/openapi.json and this version's folder under releases/. For a new version, first
copy the last folder, for its hand-written files. A folder never changes once its version is out.
"""

import json
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import yaml
from fastapi.testclient import TestClient

from app.api.openapi import write_document
from app.api.service import create_app
from tests.compatibility.promises import ask, command_line, outline

HERE = Path(__file__).parent
SOFTMAX = "recommend softmax --shape 512,1000 --dtype float16 --chip 910b2 --save"
WRITERS = [
    f"{SOFTMAX} saved.tiling.json",
    f"{SOFTMAX} saved.tiling.yaml",
    "lint faulty.tiling.yaml --write-baseline baseline.json",
]


def exchange(client, request):
    reply = ask(client, request)
    kept = outline(reply.json(), request.pop("exact", ()), request.pop("skip", ()))
    return request | {"status": reply.status_code, "reply": kept}


def record(folder):
    write_document(HERE.parents[1] / "openapi/openapi.json")
    requests = yaml.safe_load((HERE / "requests.yaml").read_text())
    with TestClient(create_app()) as client:
        exchanges = [exchange(client, request) for request in requests]
        document = client.get("/openapi.json").json()
    for name, value in [("exchanges", exchanges), ("flags", command_line()), ("openapi", document)]:
        (folder / f"{name}.json").write_text(json.dumps(value, indent=1) + "\n")
    for arguments in WRITERS:
        command = [Path(sys.executable).with_name("tilewright"), *arguments.split()]
        subprocess.run(command, cwd=folder / "files", check=True, stdout=subprocess.DEVNULL)


if __name__ == "__main__":
    record(HERE / "releases" / version("tilewright"))
