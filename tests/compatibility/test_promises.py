"""The checks of compatibility can fail, and let growth by."""

import copy

import pytest

from tests.compatibility.names import name_breaks, parameters
from tests.compatibility.promises import openapi_breaks, outline, reply_breaks


def schemas(document):
    return document["components"]["schemas"]


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda d: d["paths"].pop("/v1/estimate"), "is gone"),
        (lambda d: schemas(d)["Estimate"]["properties"].pop("time_us"), "time_us is gone"),
        (lambda d: schemas(d)["Estimate"]["required"].remove("terms"), "no longer required"),
        (lambda d: schemas(d)["Term"]["properties"]["us"].update(type="string"), "of type"),
        (lambda d: schemas(d)["RecommendRequest"]["required"].append("fixed"), "now required"),
        (lambda d: schemas(d)["Matmul"]["properties"].pop("bias"), "bias is gone"),
        (lambda d: schemas(d)["Matmul"]["properties"]["m"].update(maximum=9), "maximum"),
        (lambda d: schemas(d)["Named"]["properties"]["op"]["enum"].pop(), "list of values"),
        (lambda d: schemas(d)["Matmul"]["properties"].update(new={"type": "string"}), None),
        (lambda d: schemas(d)["Estimate"]["properties"].update(new={"type": "string"}), None),
        (lambda d: schemas(d)["Named"]["properties"]["op"]["enum"].append("new"), None),
    ],
)
def test_a_change_to_the_document_is_judged(api, change, expected):
    old = api.get("/openapi.json").json()
    new = copy.deepcopy(old)
    change(new)
    found = list(openapi_breaks(old, new))
    assert expected in found[0] if expected else not found


def test_a_reply_may_move_its_predictions_but_not_its_facts():
    reply = {"time_us": 1.5, "calls": [{"blockLen": 3, "why": "a"}], "notes": ["b"]}
    kept = outline(reply, exact=["calls.blockLen"], skip=[])
    assert not list(reply_breaks(kept, reply | {"time_us": 2, "notes": [], "new": 1}))
    for change in [{"time_us": "2"}, {"calls": [{"blockLen": 4, "why": "a"}]}, {"calls": []}]:
        assert list(reply_breaks(kept, reply | change))


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        (lambda chip, path=None, more=1, *, op=None, new=None: None, None),
        (lambda chip, path=None: None, "op is gone"),
        (lambda chip, *, path=None, op=None: None, "order of the arguments"),
        (lambda chip, path, *, op=None: None, "path is now required"),
    ],
)
def test_a_change_to_a_function_is_judged(later, expected):
    old, new = (
        {"functions": {"f": parameters(each)}}
        for each in (lambda chip, path=None, *, op=None: None, later)
    )
    found = list(name_breaks(old, new))
    assert expected in found[0] if expected else not found


def test_a_class_may_gain_a_key_but_not_lose_one():
    old = {"classes": {"Reply": ["best", "best.time_us"]}}
    assert not list(name_breaks(old, {"classes": {"Reply": ["best", "best.time_us", "new"]}}))
    assert list(name_breaks(old, {"classes": {"Reply": ["best"]}})) == [
        "Reply: best.time_us is gone"
    ]
    assert list(name_breaks(old, {"classes": {}})) == ["Reply is gone"]
