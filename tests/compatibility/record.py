"""Record what this version promises: `python -m tests.compatibility.record`. It needs g++.

It rewrites openapi/openapi.json and this version's folder under releases/, from requests.yaml and
samples/. Run it last before a release. A folder never changes once its version is out.
"""

import json
import shutil
import subprocess
import sys
import tempfile
import tomllib
from importlib.metadata import version
from pathlib import Path

import yaml
from fastapi.testclient import TestClient

from app.api.openapi import write_document
from app.api.service import create_app
from tests.compatibility.names import public_names
from tests.compatibility.promises import ask, command_line, outline

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
PREDICTED_KEYS = ["alternatives", "pipes_us"]
"""Which keys these hold depends on the model and the search."""
SOFTMAX = "recommend softmax --shape 512,1000 --dtype float16 --chip 910b2 --save"
WRITERS = [
    f"{SOFTMAX} saved.tiling.json",
    f"{SOFTMAX} saved.tiling.yaml",
    "lint faulty.tiling.yaml --write-baseline baseline.json",
    "calibrate runs.jsonl --chip 910b2 --out calibrated.toml",
    "inspect scaled_add --chip 910b2 --cases calls.jsonl --run-host --save cases.jsonl",
    "optimize twice.cpp --chip 910b2 --value blockDim=8 --trials 2 -q --study optimize.journal",
    "ranges scaled_add --chip 910b2 --run-host",
]


def exchange(client, request):
    reply = ask(client, request)
    skipped = [*request.pop("skip", ()), *PREDICTED_KEYS]
    kept = outline(reply.json(), request.pop("exact", ()), skipped)
    return request | {"status": reply.status_code, "reply": kept}


def write_files(folder):
    """The samples, and what the commands make of them."""
    shutil.copytree(HERE / "samples", folder)
    shutil.copy(ROOT / "tests/optimizer/twice.cpp", folder)
    for part in ("op_host", "op_kernel"):
        shutil.copytree(ROOT / "examples/operators/scaled_add" / part, folder / "scaled_add" / part)
    script = f"import sys; sys.path.insert(0, {str(ROOT)!r}); from app.cli.main import main; main()"
    for arguments in WRITERS:
        command = [sys.executable, "-c", script, *arguments.split()]
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    for hidden in folder.glob(".*"):  # A cache is not a stored format.
        shutil.rmtree(hidden)


def record(folder):
    requests = yaml.safe_load((HERE / "requests.yaml").read_text())
    with TestClient(create_app()) as client:
        promises = {
            "exchanges": [exchange(client, request) for request in requests],
            "flags": command_line(),
            "names": public_names(),
            "openapi": client.get("/openapi.json").json(),
        }
    for name, value in promises.items():
        (folder / f"{name}.json").write_text(json.dumps(value, indent=1) + "\n")
    write_files(folder / "files")


def main():
    current = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    if version("tilewright") != current:
        sys.exit(f"version {version('tilewright')} is installed; install {current} first")
    write_document(ROOT / "openapi/openapi.json")
    with tempfile.TemporaryDirectory() as draft:
        record(Path(draft))
        shutil.rmtree(HERE / "releases" / current, ignore_errors=True)
        shutil.copytree(draft, HERE / "releases" / current, copy_function=shutil.copyfile)
    (HERE / "releases" / current).chmod(0o755)


if __name__ == "__main__":
    main()
