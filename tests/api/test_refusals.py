import json

import pytest

from cost_model.limits import MAX_FAULTS
from tilewright import limits

ADD = {"op": "add", "shape": [64, 64], "dtype": "float16"}
TILING = {"tile": [1, 64], "cores": 2}


def estimate(workload=(), tiling=(), **keys):
    body = {"chip": "910b2", "workload": ADD | dict(workload), "tiling": TILING | dict(tiling)}
    return json.dumps(body | keys)


def first_fault(api, body, path="/v1/estimate", status=422):
    reply = api.post(path, content=body)
    assert reply.status_code == status, reply.text
    fault = reply.json()["detail"][0]
    return ".".join(map(str, fault["loc"][1:])), fault["msg"]


@pytest.mark.parametrize(
    ("body", "field", "message"),
    [
        (estimate(tiling={"cores": 0}), "tiling.cores", "0 is too small; the minimum is 1"),
        (estimate(tiling={"buffers": 9}), "tiling.buffers", "9 is too large; the maximum is 8"),
        (estimate(tiling={"cores": 49}), "tiling.cores", "at most 48"),
        (estimate(tiling={"cores": 2.7}), "tiling.cores", "2.7 is not a whole number; the nearest"),
        (estimate(tiling={"cores": "many"}), "tiling.cores", "a whole number, not 'many'"),
        (estimate(tiling={"bufers": 2}), "tiling.bufers", "unknown key; did you mean buffers?"),
        (estimate({"shap": [1]}), "workload.shap", "did you mean shape?"),
        (estimate(chips="a"), "chips", "did you mean chip?"),
        (estimate({"add": 1}), "workload.add", "unknown key"),
        (estimate({"shape": [2] * 9}), "workload.shape", "has 9 items; the limit is 8"),
        (estimate({"shape": [2**21, 2**21]}), "workload.shape", str(2**40)),
        (estimate({"shape": [8, None]}), "workload.shape.1", "a whole number, not null"),
        (estimate({"cache": "wram"}), "workload.cache", "'wram' is not known; did you mean warm?"),
        (estimate({"shape": [float("nan")]}), "workload.shape.0", "not NaN"),
        (estimate({"shape": [float("inf")]}), "workload.shape.0", "infinite"),
        (estimate({"shape": [10**400]}), "workload.shape.0", "the limit is 30 digits"),
        (estimate({"dtype": "\ud800"}), "workload.dtype", "surrogate"),
        (estimate({"\udc00": 1}), "workload", "surrogate"),
        (estimate({"shape": "1," * 40_000}), "workload.shape", "80000 characters; the limit is"),
        (estimate(chip="910b9"), "chip", "'910b9' is not a known chip; did you mean"),
        ('{"chip": "910b2", "tiling": {}}', "workload", "is missing"),
        ("", "", "empty"),
        ("[]", "", "expected an object, not []"),
        ('{"chip":\n 910b2}', "", "not valid JSON: Expecting ',' delimiter at line 2, column 5"),
        ('{"chip": "a", "chip": "b"}', "", "'chip' is given twice"),
        ("{}".encode("utf-16"), "", "not UTF-8"),
        (json.dumps(dict.fromkeys(range(5000))), "", "5000 keys; the limit is 4096"),
        ("[" * 50_000, "", "nested 50000 levels deep; the limit is 32"),
        ("[" + "0," * limits.MAX_JSON_VALUES + "0]", "", "the limit is 100000"),
        ("[" + '{"a":"b"},' * limits.MAX_JSON_VALUES + "0]", "", "the limit is 100000"),
    ],
    ids=lambda value: ascii(value)[-30:],
)
def test_a_refusal_names_the_field_the_value_and_the_way_out(api, body, field, message):
    found_field, found_message = first_fault(api, body)
    assert found_field == field
    assert message in found_message


def test_a_union_is_one_fault_under_the_users_own_keys(api):
    body = {"chip": "910b2", "dtype": "half", "src": "gm", "dst": "ub", "shape": [8]}
    (fault,) = api.post("/v1/copies/plan", json=body | {"pad_value": "x"}).json()["detail"]
    assert fault["loc"] == ["body", "pad_value"]
    assert fault["msg"] == "expected a whole number or a number, not 'x'"
    assert first_fault(api, estimate(tiling={"cores": 0}), "/v1/lint")[0] == "tiling.cores"


def test_a_refusal_stays_short(api):
    body = estimate({"dtype": "x" * 60_000}, {"k" * 500 + str(n): 1 for n in range(500)})
    reply = api.post("/v1/estimate", content=body)
    assert len(reply.json()["detail"]) == MAX_FAULTS
    assert len(reply.content) < 20_000


def test_brackets_and_quotes_in_source_are_not_nesting(api):
    text = '// \\"' + "[{," * limits.MAX_JSON_VALUES + "\\"
    body = {"chip": "910b2", "files": [{"path": "a.tiling.yaml", "text": f"# {text}"}]}
    assert api.post("/v1/lint", json=body).status_code == 200


def test_too_many_files_or_items_are_refused(api):
    files = [{"path": f"{n}.h", "text": ""} for n in range(limits.MAX_FILES + 1)]
    field, message = first_fault(api, json.dumps({"chip": "a2", "files": files}), "/v1/lint")
    assert (field, message) == ("files", "has 2001 items; the limit is 2000")
    items = json.dumps({"items": [{}] * (limits.MAX_BATCH_ITEMS + 1)})
    assert first_fault(api, items, "/v1/recommend/batch")[0] == "items"


@pytest.mark.parametrize("content_type", [None, "application/x-www-form-urlencoded", "text/plain"])
def test_curl_needs_no_header_but_a_browser_does(api, content_type):
    headers = {"Content-Type": content_type} if content_type else {}
    clean = api.post("/v1/estimate", json=json.loads(estimate()))
    reply = api.post("/v1/estimate", content="\ufeff" + estimate(), headers=headers)
    assert (reply.status_code, reply.content) == (200, clean.content)
    headers["Origin"] = "https://elsewhere.example"
    assert api.post("/v1/estimate", content=estimate(), headers=headers).status_code == 415


def test_a_bad_item_loses_no_other(api):
    good = {"chip": "910b2", "workload": ADD}
    bad = [7, good | {"chip": "nope"}, good | {"fixed": {"cores": float("nan")}}, {"chip": "a2"}]
    reply = api.post("/v1/recommend/batch", content=json.dumps({"items": [good, *bad, good]}))
    first, *refused, last = reply.json()["items"]
    assert first == last == {"recommendation": api.post("/v1/recommend", json=good).json()}
    fields = [item["detail"][0]["loc"] for item in refused]
    assert fields == [[], ["chip"], ["fixed", "cores"], ["workload"]]
