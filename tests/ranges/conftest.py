import shutil
from pathlib import Path

import pytest

RANGES = """\
version: 1
chip: 910b2
symbols:
  rows: 0..40
  columns: 0..9000
  T: [float16, float32]
inputs:
  - {name: x, shape: [rows, columns], dtype: T}
  - {name: tags, shape: [rows], dtype: int32}
shapes: 600
evaluations: 40
"""


class Operator:
    """A copy of the test operator in the working directory."""

    folder = Path("ops/row_copy")
    ranges = folder / "tilewright-ranges.yaml"
    kernel = folder / "op_kernel/row_copy.cpp"

    def edit(self, file, old, new):
        assert old in file.read_text()
        file.write_text(file.read_text().replace(old, new))

    def add(self, text):
        self.ranges.write_text(self.ranges.read_text() + text)


@pytest.fixture
def operator(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(Path(__file__).parent / "row_copy", Operator.folder)
    Operator.ranges.write_text(RANGES)
    return Operator()
