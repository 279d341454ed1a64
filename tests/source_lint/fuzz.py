"""Fuzz the source linter, outside CI. Needs `pip install atheris`.

python tests/source_lint/fuzz.py -max_total_time=600 -timeout=30 CORPUS_DIR tests/source_lint/cases
"""

import random
import re
import sys

import atheris

with atheris.instrument_imports(
    include=["tilewright.reader.front"], exclude=["app", "cost_model", "pydantic", "numpy"]
):
    from cost_model.chips import find_chip
    from tilewright.inputs import SourceFile
    from tilewright.linter.source.plan import lint_source

CHIPS = [find_chip(name) for name in ("910b2", "950pr", "310p")]
NUMBERS = [b"0", b"1", b"-1", b"33", b"255", b"65536", b"4294967295u", b"0x7fffffffffffffff"]


def mutate(data, max_size, seed):
    """Mostly swap like for like, so that the text still parses and reaches the evaluator."""
    rng = random.Random(seed)
    pattern = rng.choice([rb"\w+", rb"\b\d+\b", rb"[-+*/%<>=&|]+", rb"[^\n]+\n", None])
    found = list(re.finditer(pattern, data)) if pattern else []
    if not found:
        return atheris.Mutate(data, max_size)
    old = rng.choice(found)
    new = rng.choice(NUMBERS) if old[0].isdigit() else rng.choice(found)[0]
    return (data[: old.start()] + new + data[old.end() :])[:max_size]


def lint(data):
    text = data.decode(errors="replace")
    values = dict.fromkeys(re.findall(r"uint32_t (\w+);", text), 24) | {"blockDim": 3}
    lint_source(CHIPS[len(data) % 3], [SourceFile(path="k.cpp", text=text)], values)


if __name__ == "__main__":
    atheris.Setup(sys.argv, lint, custom_mutator=mutate)
    atheris.Fuzz()
