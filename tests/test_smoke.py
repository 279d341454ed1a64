"""Each command and each route, once. `make lowest` runs this with the oldest dependencies."""

import json
import shlex
import shutil
from pathlib import Path

import httpx
import pytest

from app.cli.main import build
from app.client import Client
from benchmarks.load import KERNEL
from benchmarks.servers import serving
from cost_model import InputError

ROOT = Path(__file__).parent.parent
ADD = "add --shape 64,1024 --dtype half --chip 910b2"
TUNE = f"tune {ADD} --run 'echo time_us=5{{cores}}' --trials"
PROFILE = (
    "Name,Type,Accelerator Core,Duration(us),Block Dim,Input Shapes,Input Data Types,"
    "Output Shapes,Output Data Types\n"
    'a,Add,AI_VECTOR_CORE,90,8,"8,64;8,64",FLOAT;FLOAT,"8,64",FLOAT'
)
RUN = {
    "chip": "910b2",
    "workload": {"op": "copy", "shape": [64, 1024], "dtype": "float16"},
    "tiling": {"tile": [1, 1024], "cores": 8},
    "measured": {"time_us": 5.0},
}
USES = [
    # The arguments, the exit status, and a part of what is printed.
    ("--version", 0, "tilewright 0."),
    ("bench suite --chip 910b2 --quick --only copy", 0, "run.sh"),
    ("calibrate runs.jsonl --chip 910b2 --out card.toml", 0, "card.toml"),
    ("capability --chip 910b2 --runs runs.jsonl --plots plots", 0, "GB/s"),
    ("chips", 0, "ascend910b2"),
    ("copy --chip 910b2 --dtype half --shape 1024,1000 --extent 32,59", 0, "DataCopyPad"),
    (f"estimate {ADD} --tile 1,1024 --cores 8", 0, " us"),
    (f"estimate {ADD} --tile 1,1024 --cores 99", 2, "at most 48"),
    (f"generate {ADD} --out kernel", 0, "kernel"),
    (
        "generate add --shape 1..999 --dtype half --chip 910b2 --project operator -o op",
        0,
        "op_host",
    ),
    ("inspect rows.cpp --chip 910b2 --value n=1000", 1, "summed over cores"),
    ("lint rows.cpp --chip 910b2 --value n=1000 --format sarif", 1, "copy-size-unaligned"),
    ("lint faults.tiling.yaml", 1, "buffer-overflow"),
    ("optimize twice.cpp --chip 910b2 --value blockDim=8 --trials 4", 0, "+constexpr"),
    ("ranges . --chip 910b2", 2, "add --run-host"),
    (f"recommend {ADD} --save add.tiling.yaml", 0, "cores"),
    ("recommend matmul -m 512 -n 512 -k 512 --dtype half --chip 910b2", 0, "base"),
    ("recommend --no-such-flag", 2, "no-such-flag"),
    ("review kernel_details.csv --chip 910b2", 0, "1 modelled"),
    ("rule buffer-overflow", 0, "Why"),
    ("serve --workers many", 2, "many"),
    ("table add --shape 1..4,1024 --dtype half --chip 910b2 --out add.h", 0, "Buckets"),
    ("trace DataCopyPad blockCount=2 blockLen=24 --chip 910b2 --dtype half", 0, "GM to UB"),
    (f"{TUNE} 4 --study study.log", 0, "cores"),
    (f"{TUNE} 1 --study sqlite:///study.db", 0, "cores"),
]
COMMANDS = [command.name for command in build().registered_commands]


@pytest.fixture
def inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("rows.cpp").write_text(KERNEL)
    shutil.copy(ROOT / "tests/optimizer/twice.cpp", ".")
    Path("kernel_details.csv").write_text(PROFILE + "\n")
    Path("runs.jsonl").write_text(f"{json.dumps(RUN)}\n" * 3)
    faults = ROOT / "examples/tilings/faults.tiling.yaml"
    Path(faults.name).write_bytes(faults.read_bytes())


def test_every_command_is_used():
    assert set(COMMANDS) <= {arguments.split()[0] for arguments, _, _ in USES}


@pytest.mark.parametrize("command", COMMANDS)
def test_help(cli, command):
    status, out, _ = cli(command, "--help")
    assert (status, f"tilewright {command}" in out) == (0, True)


@pytest.mark.parametrize(("arguments", "expected", "text"), USES)
def test_command(cli, inputs, arguments, expected, text):
    status, out, err = cli(*shlex.split(arguments))
    assert status == expected, err
    assert text in out + err


def test_service():
    request = {key: RUN[key] for key in ("chip", "workload", "tiling")}
    with serving() as server, Client(server.url) as client:
        with httpx.Client(base_url=server.url, trust_env=False) as http:
            for page in ("/", "/docs", "/assets/swagger-ui-bundle.js", "/web/form", "/v1/chips"):
                assert http.get(page).status_code == 200, page
            assert http.post("/web/trial", json=request).json()["tiles"]["busy_cores"] == 8
            document = http.get("/openapi.json").json()
            for path, operations in document["paths"].items():
                if "post" in operations:
                    assert http.post(path, json=_example(document, path)).status_code == 200, path
                    assert http.post(path, json={"typo": 1}).status_code == 422, path
        assert client.estimate(**request).tiles == 64
        with pytest.raises(InputError, match="cores"):
            client.estimate(**request | {"tiling": {"tile": [1, 1024], "cores": 0}})
    assert server.process.returncode == 0


def _example(document, path):
    schema = document["paths"][path]["post"]["requestBody"]["content"]["application/json"]["schema"]
    schema = document["components"]["schemas"][schema["$ref"].rpartition("/")[2]]
    fields = {k: v["examples"][0] for k, v in schema["properties"].items() if "examples" in v}
    return schema.get("examples", [fields])[0]
