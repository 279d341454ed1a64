"""The bytes that vector calls and register code touch. Expected values follow the API reference."""

import pytest

from cost_model.chips import find_chip
from tests.source_lint.conftest import KERNEL
from tilewright.reader import Project, ReadRegisters, Sources

TENSORS = """
    auto a = ub[2048]; auto b = ub[4096];
    auto h = ub[6144].ReinterpretCast<half>(); auto flags = ub[8192].ReinterpretCast<uint8_t>();
    auto index = ub[10240].ReinterpretCast<uint32_t>();
    __ubuf__ float *to = (__ubuf__ float *)ub.GetPhyAddr();
    __ubuf__ float *from = (__ubuf__ float *)a.GetPhyAddr();
"""


def last_call(body, chip="910b2", before=""):
    text = KERNEL.format(before=before, body=TENSORS + body)
    ((launch,),) = Project(find_chip(chip), Sources({"k.cpp": text})).launches("k.cpp", {})
    return launch.runs[0].computes[-1]


def described(call):
    return " ".join(
        "r" * each.reads
        + "w" * each.writes
        + "~" * (not each.is_exact)
        + ",".join(f"{start}-{end}" for start, end in each.ranges or ())
        for each in call.accesses
    )


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("Add(ub, a, b, 100);", "w0-400 r0-400 r0-400"),
        ("Add(ub, a, b, 0);", "w r r"),
        ("Add(ub, a, b, t.n);", "w~ r~ r~"),
        ("Axpy(ub, a, 2.0f, 8);", "rw0-32 r0-32"),
        ("Mul(ub, a, b, 10, 2, {1, 1, 0, 8, 2, 1});", "w0-40,256-296 r0-40,64-104 r0-64"),
        ("Cast(h, a, RoundMode::CAST_NONE, 100);", "w0-200 r0-400"),
        ("Cast(h, a, RoundMode::CAST_NONE, 64, 2, {1, 1, 4, 8});", "w0-256 r0-512"),
        ("uint64_t m[2] = {0xF0, 0}; Duplicate(ub, 0.0f, m, 2, 1, 4);", "w16-32,144-160"),
        ("uint64_t m[2] = {0, 1}; Abs(h, h, m, 1, {1, 1, 8, 8});", "w128-130 r128-130"),
        ("SetVectorMask<float>(3); Abs<float, false>(ub, a, 0, 1, {1, 1, 8, 8});", "w0-12 r0-12"),
        (
            "SetMaskCount(); SetVectorMask<float, MaskMode::COUNTER>(70);"
            "Abs<float, false>(ub, a, MASK_PLACEHOLDER, 1, {1, 1, 16, 8});",
            "w0-256,512-536 r0-280",
        ),
        (
            "AscendCUtils::SetMask<float>(3); AscendCUtils::SetMask<float, false>(9);"
            "Abs<float, false>(ub, a, 0, 1, {1, 1, 8, 8});",
            "w0-12 r0-12",
        ),
        ("SetVectorMask<float>(t.n); Abs<float, false>(ub, a, 0, 1, {1, 1, 8, 8});", "w~ r~"),
        (
            "SetMaskCount(); SetVectorMask<float, MaskMode::COUNTER>(80);"
            "Copy<float, false>(ub, a, MASK_PLACEHOLDER, 2, {1, 0, 16, 1});",
            "w0-320,512-832 r0-64",
        ),
        ("Compare(flags, a, b, CMPMODE::LT, 150);", "w0-16 r0-512 r0-512"),
        ("CompareScalar(flags, a, 0.0f, CMPMODE::LT, 1, 2, {1, 1, 8, 8});", "w0-16 r0-512"),
        (
            "Select(ub, flags, a, 0.0f, SELMODE::VSEL_TENSOR_SCALAR_MODE, 100);",
            "w0-400 r0-13 r0-400",
        ),
        ("Select(ub, flags, a, b, SELMODE::VSEL_CMPMASK_SPR, 128);", "w0-512 r0-8 r0-512 r0-512"),
        ("Brcb(ub, a, 2, {1, 8});", "w0-512 r0-64"),
        ("Gather(ub, a, index, 0, 10);", "w0-40 r~ r0-40"),
        ("WholeReduceSum(ub, a, 20, 3, 1, 1, 3);", "w0-12 r0-80,96-176,192-272"),
        ("WholeReduceMax(ub, a, 64, 3, 1, 1, 8);", "w0-24 r0-768"),
        (
            "WholeReduceMax(ub, a, 64, 2, 2, 1, 8, ReduceOrder::ORDER_ONLY_VALUE);",
            "w0-4,8-12 r0-512",
        ),
        ("BlockReduceSum(ub, a, 2, 20, 1, 1, 8);", "w0-12,32-44 r0-80,256-336"),
        ("PairReduceSum(ub, a, 2, 64, 1, 1, 8);", "w0-256 r0-512"),
        ("ReduceSum(ub, a, b, 1000);", "w0-4 r0-4000 rw~0-128"),
        ("ReduceMax(ub, a, b, 1000, true);", "w0-8 r0-4000 rw~"),
        ("Tanh(ub, a, flags, 100);", "w0-400 r0-400 rw~"),
        ("Transpose(h, h[256]);", "w0-512 r0-512"),
        (
            "uint32_t d[2] = {4, 8}, s[2] = {4, 1}; BroadCast<float, 2, 1>(ub, a, d, s);",
            "w0-128 r0-16",
        ),
        ("ub.SetValue(3, a.GetValue(1));", "w0-4"),
        ("float v = h.GetValue(1);", "r0-2"),
    ],
)
def test_a_vector_call_touches(body, expected):
    assert described(last_call(body)) == expected


def test_compare_takes_any_count_on_the_950():
    call = last_call("Compare(flags, a, b, CMPMODE::LT, 150);", "950pr")
    assert described(call) == "w0-19 r0-600 r0-600"


SCALE = """
template <class T> __simd_vf__ inline void Scale(__ubuf__ T *to, __ubuf__ T *from, uint32_t left) {
    Reg::RegTensor<T> v;
    Reg::MaskReg live;
    const uint16_t trips = (left + 63) / 64;
    for (uint16_t i = 0; i < trips; ++i) {
        live = Reg::UpdateMask<T>(left);
        %s
        Reg::Muls(v, v, 2.0f, live);
        %s
    }
}"""
UPDATING = "<T, Reg::PostLiteral::POST_MODE_UPDATE>"


@pytest.mark.parametrize(
    "moves",
    [
        ("Reg::LoadAlign(v, from + i * 64);", "Reg::StoreAlign(to + i * 64, v, live);"),
        (f"Reg::LoadAlign{UPDATING}(v, from, 64);", f"Reg::StoreAlign{UPDATING}(to, v, 64, live);"),
        (
            "auto at = Reg::CreateAddrReg<T>(i, 64); DataCopy(v, from, at);",
            "DataCopy(to, v, at, live);",
        ),
    ],
)
@pytest.mark.parametrize(
    "call", ["asc_vf_call<Scale<float>>(to, from, 2000);", "Scale(to, from, 2000);"]
)
def test_a_register_function_is_one_node(moves, call):
    node = last_call(call, "950pr", SCALE % moves)
    assert isinstance(node, ReadRegisters)
    assert described(node).startswith("w0-8000 r~0-8192 r0-")
    assert (node.loads, node.stores, node.instructions["Muls"]) == (32, 32, 32)


def test_a_block_of_register_code_is_one_node():
    node = last_call(
        """__VEC_SCOPE__ {
            MicroAPI::RegTensor<float> v;
            MicroAPI::MaskReg all = MicroAPI::CreateMask<float, MicroAPI::MaskPattern::ALL>();
            MicroAPI::DataCopy<float, MicroAPI::LoadDist::DIST_BRC_B32>(v, from + 1);
            MicroAPI::DataCopy<float, MicroAPI::StoreDist::DIST_PACK_B32>(to, v, all);
        }""",
        "950pr",
    )
    assert described(node) == "w0-128 r~0-4 r0-4"
