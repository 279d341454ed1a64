"""What users type gives the clean answer, or is told that it is ambiguous or unsupported."""

import pytest

SAME_CHIP = {
    "ascend910b1": ["Ascend910B1"],
    "ascend910b2": ["ascend910b2", " 910B2 "],
    "ascend910b3": ["Ascend910B3", "910B3"],
    "ascend910b4": ["Ascend910B4"],
    "ascend910b4-1": ["Ascend910B4-1"],
    "ascend910_9391": ["Ascend910_9391"],
    "ascend910_9381": ["Ascend910_9381"],
    "ascend910_9372": ["Ascend910_9372", "_9372"],
    "ascend910_9392": ["Ascend910_9392", "_9392"],
    "ascend910_9382": ["Ascend910_9382", "_9382"],
    "ascend910_9362": ["Ascend910_9362", "_9362"],
    "ascend950pr": ["Ascend950PR_9589"],
    "ascend950pr_9599": ["Ascend950PR_9599"],
    "ascend950dt": ["Ascend950DT"],
    "ascend310p3": ["Ascend310P3"],
    "ascend910a": ["Ascend910A"],
}
FAMILIES = {
    "ascend910b": "ascend910b2c|910b|ascend910b|ASCEND910B|ASCEND_910B|A2|Atlas A2 训练系列产品",
    "ascend910_93": "ascend910_93|910c|ASCEND_910C|A3|Atlas 800T A3",
    "ascend910": "dav-2201|DAV_2201|dav_c220|dav-c220|__NPU_ARCH__ == 2201",
    "ascend950": "ascend950|Ascend910_95|A5|Atlas 950|dav-3510|arch35",
    "ascend310p": "ascend310p|310p|300I Duo|dav-2002|dav_m200",
    "ascend910a": "ascend910proa",
}
SAME = {
    ("dtype", "float16"): "half|fp16|DT_FLOAT16|ACL_FLOAT16|torch.float16|ge::DT_FLOAT16| Half ",
    ("dtype", "bfloat16"): "bfloat16_t|bf16|DT_BF16|DT_BFLOAT16|torch.bfloat16",
    ("dtype", "float32"): "float|fp32|FLOAT|DT_FLOAT|ge::DT_FLOAT",
    ("dtype", "int8"): "int8_t|INT8",
    ("dtype", "bool"): "DT_BOOL",
    ("op", "add"): "Add|AddCustom|add_custom|aclnnAdd|aclnnAdd_AddAiCore_Add| ADD ",
    ("op", "copy"): "aclnnInplaceCopy",
    ("op", "rms_norm"): "RmsNorm",
    ("op", "softmax"): "SoftmaxV2",
    ("op", "swiglu"): "SwiGlu",
    ("op", "add_rms_norm"): "AddRmsNorm|npu_add_rms_norm",
    ("op", "dequant_swiglu_quant"): "npu_dequant_swiglu_quant",
    ("shape", (8, 2048)): '[8,2048]|(8, 2048)|8×2048|8x2048|8,2048|"8,2048"|"""8,2048"""|8，2048'
    "|8,2048;;",
}
REFUSED = {
    ("chip", "ambiguous"): "Ascend910",
    ("chip", "not supported"): "Ascend310B1|Ascend310B4",
    ("dtype", "not supported"): "DT_INT4|DT_FLOAT8_E4M3FN|DT_HIFLOAT8|DT_FLOAT4_E2M1",
    ("dtype", "several types"): "DT_BF16;DT_BF16|DT_BF16;FLOAT",
    ("shape", "several shapes"): '136,5120;320,48,16,16|"136,5120;320,48,16,16"',
    ("shape", "not a list"): ";;",
    ("shape", "dynamic"): "-1|-1,2048|[-2]",
}
COPY = {"op": "copy", "shape": [8, 2048], "dtype": "float16"}


def each(table):
    return [(*key, spelling) for key, text in table.items() for spelling in text.split("|")]


def estimate(api, chip="910b2", **keys):
    body = {"chip": chip, "workload": COPY | keys, "tiling": {"tile": [1, 2048], "cores": 8}}
    return api.post("/v1/estimate", json=body)


def plan(api, chip):
    body = {"chip": chip, "dtype": "half", "src": "gm", "dst": "ub", "shape": [8, 2048]}
    return api.post("/v1/copies/plan", json=body).json()


@pytest.mark.parametrize(("name", "spellings"), SAME_CHIP.items())
def test_a_part_is_found(api, name, spellings):
    for spelling in spellings:
        assert plan(api, spelling)["chip"] == name
        assert estimate(api, spelling).json()["time_us"] == estimate(api, name).json()["time_us"]


@pytest.mark.parametrize(("family", "spellings"), FAMILIES.items())
def test_a_family_says_which_part_was_assumed(api, family, spellings):
    for spelling in spellings.split("|"):
        reply = plan(api, spelling)
        assert reply["chip"].startswith(family)
        assert "assumed" in reply["assumptions"][0], spelling


@pytest.mark.parametrize(("key", "clean", "spelling"), each(SAME))
def test_a_spelling_gives_the_clean_answer(api, key, clean, spelling):
    reply = estimate(api, **{key: spelling})
    assert (reply.status_code, reply.content) == (200, estimate(api, **{key: clean}).content)


@pytest.mark.parametrize(
    ("spelling", "clean"),
    [("MatMulV2", "matmul"), ("MatMulV3", "matmul"), ("aclnnAddmm_CastAiCore_Cast", "cast")],
)
def test_an_operator_with_keys_of_its_own_is_found(api, spelling, clean):
    keys = {"m": 16, "n": 16, "k": 16} if clean == "matmul" else {"shape": [64], "to": "fp32"}
    asked, expected = (
        api.post(
            "/v1/recommend", json={"chip": "a2", "workload": {"op": op, "dtype": "half", **keys}}
        )
        for op in (spelling, clean)
    )
    assert (asked.status_code, asked.content) == (200, expected.content)


def test_a_reply_says_how_the_workload_was_read(api):
    typed = {"op": "AddCustom", "shape": "8,192", "dtype": "half"}
    reply = api.post("/v1/recommend", json={"chip": "910b2", "workload": typed}).json()
    read = {"op": "add", "shape": [8, 192], "dtype": "float16"}
    assert reply["best"]["estimate"]["workload"] == read
    assert estimate(api, shape="8×2048", dtype="fp16").json()["workload"] == COPY


@pytest.mark.parametrize(("key", "reason", "spelling"), each(REFUSED))
def test_the_rest_are_told_why_not(api, key, reason, spelling):
    (fault,) = estimate(api, **{key: spelling}).json()["detail"]
    assert reason in fault["msg"]
