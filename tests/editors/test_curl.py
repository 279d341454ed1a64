"""Run the shell examples of docs/editors.md against the real service."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from benchmarks.servers import serving

HERE = Path(__file__).parent
PAGE = (HERE.parents[1] / "docs" / "editors.md").read_text(encoding="utf-8")
EXPECTED = [
    r"\Akernel\.cpp:16:5: error: srcStride is 128.* \[stride-as-pitch\]\n\Z",
    r"DataCopy",
    r"__global__",
]


@pytest.mark.skipif(
    not all(map(shutil.which, ("bash", "curl", "jq"))), reason="needs bash, curl and jq on PATH"
)
def test_the_examples_print_what_the_page_says():
    examples = re.findall(r"```sh\n(.*?)```", PAGE, re.S)
    with serving() as server:
        environment = os.environ | {"TILEWRIGHT_SERVER": server.url, "no_proxy": "127.0.0.1"}
        for example, expected in zip(examples, EXPECTED, strict=True):
            command = ["bash", "-euo", "pipefail", "-c", example]
            printed = subprocess.check_output(command, cwd=HERE, env=environment, text=True)
            assert re.search(expected, printed)
