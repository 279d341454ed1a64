"""Run the shell examples of docs/editors.md against the real service."""

import os
import re
import subprocess
from pathlib import Path

from tests.marks import needs

HERE = Path(__file__).parent
PAGE = (HERE.parents[1] / "docs" / "editors.md").read_text(encoding="utf-8")
EXPECTED = [
    r"\Akernel\.cpp:16:5: error: srcStride is 128.* \[stride-as-pitch\]\n\Z",
    r"DataCopy",
    r"__global__",
]


@needs("bash", "curl", "jq")
def test_the_examples_print_what_the_page_says(server):
    examples = re.findall(r"```sh\n(.*?)```", PAGE, re.S)
    environment = os.environ | {"TILEWRIGHT_SERVER": server.url}
    for example, expected in zip(examples, EXPECTED, strict=True):
        command = ["bash", "-euo", "pipefail", "-c", example]
        printed = subprocess.check_output(command, cwd=HERE, env=environment, text=True)
        assert re.search(expected, printed)
