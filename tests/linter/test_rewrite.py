"""A fix changes the values that it names, and nothing else that the user wrote."""

import itertools
import re

import pytest

from tilewright.linter.tilings.document import read_documents
from tilewright.linter.tilings.rewrite import rewrite

LAYOUTS = {
    "block.yaml": """\
tiling:  # c1
  # c2
  view: [8, 8]  # c3
  tile:  # c4
    - 1  # c5
    - 64
  cores:   4  # c6
# c7
after: 1
""",
    "flow.yaml": "tiling: {view: [8, 8], tile: [1, 64], cores: 4}  # c1\nafter: 1\n",
    "wrapped.yaml": "tiling: {view: [8, 8],  # c1\n  tile: [1, 64],\n  cores: 4}\nafter: 1\n",
    "no_last_newline.yaml": "after: 1\ntiling:\n  view: [8, 8]\n  tile: [1, 64]\n  cores: 4",
    "line.json": '{"tiling":{"view":[8,8],"tile":[1,64],"cores":4},"after":1}',
    "tabs.json": """\
{
\t"tiling": {
\t\t"view": [8, 8], // c1
\t\t"tile": [
\t\t\t1, /* c2 */
\t\t\t64
\t\t],
\t\t"cores": 4 // c3
\t},
\t"after": 1
}
""",
}
WRITTEN = {"view": [8, 8], "tile": [1, 64], "cores": 4}


def rewritten(text, name, wanted):
    is_json = name.endswith(".json")
    node = read_documents(text, is_json=is_json)[0].children["tiling"]
    start, end, new = rewrite(text, node, wanted, is_json=is_json)
    return text[:start] + new + text[end:]


def every_change():
    """Each key kept, changed or removed, with and without new keys."""
    options = [(value, [7, 9], None) for value in WRITTEN.values()]
    for values in itertools.product(*options):
        kept = {key: value for key, value in zip(WRITTEN, values, strict=True) if value}
        yield kept | {"core_order": "staggered", "l2_bypass": True}
        if kept:
            yield kept


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("name", LAYOUTS)
def test_every_change_reads_back_and_keeps_the_comments(name, newline):
    text = LAYOUTS[name].replace("\n", newline)
    for wanted in every_change():
        new = rewritten(text, name, wanted)
        [root] = read_documents(new, is_json=name.endswith(".json"))
        assert root.value == {"tiling": wanted, "after": 1}, new
        assert sorted(re.findall(r"c\d", new)) == re.findall(r"c\d", text), new
        assert not re.search(r"[\r\n]", new.replace(newline, "")), new
        assert not re.search(r",\s*(//[^\r\n]*\s*)*}", new), f"a trailing comma is not JSON: {new}"


def test_the_layout_stays():
    wanted = {"tile": [2, 64], "cores": 48, "buffers": 2}
    assert rewritten(LAYOUTS["flow.yaml"], "flow.yaml", wanted) == (
        "tiling: {tile: [2, 64], cores: 48, buffers: 2}  # c1\nafter: 1\n"
    )
    assert rewritten(
        LAYOUTS["block.yaml"], "block.yaml", WRITTEN | {"cores": 48, "buffers": 2}
    ) == (LAYOUTS["block.yaml"].replace("4  # c6", "48  # c6\n  buffers: 2"))
