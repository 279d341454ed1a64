"""Files of cases."""

from __future__ import annotations

import json
from pathlib import Path

from tilewright.cases import Case


def read_cases(path: Path) -> list[Case]:
    return [Case.model_validate(json.loads(line)) for line in path.read_text().splitlines() if line]
