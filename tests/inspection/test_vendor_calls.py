"""Calls and idioms that are evaluated further in a case than in lint."""

import pytest

import tilewright
from tests.inspection.operators import SHARES, clone, faults, files, moved, report, tensor

TENSORS = """LocalTensor<float> ub = buf.Get<float>();
    GlobalTensor<float> out;
    out.SetGlobalBuffer((__gm__ float *)y + GetBlockIdx() * 1024);"""
SELECTED = """uint64_t kept;
    GatherMask(ub, ub, buf.Get<uint32_t>(), true, COUNT, {1, 1, 8, 1}, kept);
    PipeBarrier<PIPE_ALL>();
    DataCopyPad(out, ub, {1, (uint32_t)(kept * 4), 0, 0, 0});"""


def test_a_mask_in_a_tensor_is_taken_to_keep_every_element():
    found = report(clone(), TENSORS + SELECTED.replace("COUNT", "1024"))
    assert (found.coverage.complete, faults(found)) == (True, [])
    assert (found.tensors[1].written_bytes, found.tensors[1].exact) == (16384, False)


def test_a_fault_at_the_largest_count_is_a_warning():
    found = report(clone(), TENSORS + SELECTED.replace("COUNT", "2048"))
    assert faults(found) == [("warning", "copy-out-of-bounds")]
    assert any("if GatherMask keeps every element" in f.message for f in found.findings)


def test_fills_and_assigned_elements_are_written_bytes():
    filled = report(clone(), TENSORS + "InitOutput<float>(out, 1024, 0);")
    assigned = report(clone(), TENSORS + "for (int i = 0; i < 1024; i++) { out(i) = 0; }")
    assert [moved(each)["y"][3] for each in (filled, assigned)] == [16384, 16384]
    assert filled.coverage.complete
    assert assigned.coverage.complete


def test_a_test_of_the_kind_of_core_adds_no_cube_cores():
    found = report(clone(), SHARES + "if (g_coreType == AIC) { return; }")
    assert moved(found)["y"][3] == 16384


def test_tiling_data_that_is_copied_word_by_word():
    body = """struct Own { uint32_t share; } myTiling;
        uint32_t *words = (uint32_t *)&myTiling;
        words[0] = *(__gm__ uint32_t *)tiling;"""
    found = report(clone(), body + SHARES.replace("t.share", "myTiling.share"))
    assert (found.coverage.complete, moved(found)["y"][3]) == (True, 16384)


def test_the_shape_of_a_tensor_in_a_list():
    body = """ListTensorDesc list(x);
        TensorDesc<float> desc;
        list.GetDesc(desc, 1);
        Move<float>(y, (GM_ADDR)desc.GetDataPtr(), 0, desc.GetDim() * desc.GetShape(1), buf);"""
    case = clone(48, block_dim=1) | {"inputs": [[tensor(8), tensor(2, 24)]]}
    assert moved(report(case, body))["x"][2] == 192


def test_the_scratch_area_is_an_error_only_if_its_bytes_are_used():
    body = """TQue<TPosition::VECIN, 1> top;
        pipe.InitBuffer(top, 1, 160000);
        LocalTensor<float> ub = top.AllocTensor<float>();
        Select(ub[AT], buf.Get<uint8_t>(), ub, ub, SELMODE::VSEL_TENSOR_TENSOR_MODE, 64);"""
    low, high = (faults(report(clone(), SHARES + body.replace("AT", at))) for at in ("0", "39000"))
    assert ("error", "buffer-overflow") in set(high) - set(low)


def test_a_pointer_to_an_array_of_the_tiling_data():
    body = "const int64_t *counts = t.counts; Move<float>(y, x, 0, counts[1], buf);"
    assert moved(report(clone(48, block_dim=1, counts=[8, 48]), body))["y"][3] == 192


ROWS = """GlobalTensor<int32_t> rows;
    rows.SetGlobalBuffer((__gm__ int32_t *)x);
    int32_t used = rows.GetValue(0);"""


def test_a_fill_of_what_the_data_leaves_is_evaluated_on_zeros():
    body = """for (int i = 0; i < used; i += 8) { DataCopy(out[i], ub, 8); }
        PipeBarrier<PIPE_ALL>();
        InitOutput<float>(out[used], 1024 - used, 0);"""
    found = report(clone(), TENSORS + ROWS + body)
    assert (found.coverage.complete, faults(found)) == (True, [])
    assert (found.tensors[1].written_bytes, found.tensors[1].exact) == (16384, False)


def test_an_assumption_about_the_data_is_named_although_nothing_is_found():
    def notes(fill):
        return tilewright.inspect("910b2", files=files(TENSORS + fill), cases=[clone()]).notes

    [note] = notes(ROWS + "InitOutput<float>(out[used], 1024 - used, 0);")
    assert "reads from tensors are 0, so other inputs were not checked" in note
    assert not notes("InitOutput<float>(out, 1024, 0);")


def test_a_fill_past_its_tensor():
    sure = report(clone(), TENSORS + "InitOutput<float>(out, 2048, 0);")
    assumed = report(clone(), TENSORS + ROWS + "InitOutput<float>(out[used], 2048 - used, 0);")
    assert faults(sure) == [("error", "copy-out-of-bounds")]
    assert faults(assumed) == [("warning", "copy-out-of-bounds")]
    assert any("reads from tensors are 0" in each.message for each in assumed.findings)


@pytest.mark.parametrize(
    "call",
    [
        "InitOutput<float>(out, used, 0);",
        "if (used) { InitOutput<float>(out[used], 1024 - used, 0); }",
        "Duplicate(ub, 0.0f, 1024 - used);",
    ],
)
def test_other_sizes_that_depend_on_data_stay_gaps(call):
    assert not report(clone(), TENSORS + ROWS + call).coverage.complete


def test_memcpy_between_two_numbers():
    body = """uint32_t bits = 0x44800000; float share;
        __builtin_memcpy(&share, &bits, sizeof(share));"""
    found = report(clone(), body + SHARES.replace("t.share", "(uint32_t)share"))
    assert (found.coverage.complete, moved(found)["y"][3]) == (True, 16384)
    assert not report(clone(), body.replace("sizeof(share)", "2")).coverage.complete


def test_an_alias_template_as_a_template_argument():
    before = """template <class T> struct Page { static constexpr int items = 4096 / sizeof(T); };
        template <bool paged> struct Pick { template <class T> using type = Page<T>; };
        template <template <class> class Unit> struct Share {
            static constexpr int items = Unit<float>::items;
        };"""
    (kernel,) = files(SHARES.replace("t.share", "Share<Pick<true>::template type>::items"))
    kernel["text"] = before + kernel["text"]
    (found,) = tilewright.inspect("910b2", files=[kernel], cases=[clone()]).cases
    assert (found.coverage.complete, moved(found)["y"][3]) == (True, 16384)


@pytest.mark.parametrize(
    ("blocks", "expected"), [(128, []), (130, [("error", "copy-out-of-bounds")])]
)
def test_a_copy_on_pointers(blocks, expected):
    body = f"""DataCopyUB2GMImpl((__gm__ uint32_t *)out.GetPhyAddr(),
        (__ubuf__ uint32_t *)ub.GetPhyAddr(), DataCopyParams{{1, {blocks}, 0, 0}});"""
    fill = "Duplicate(ub, 0.0f, 1040); PipeBarrier<PIPE_ALL>();"
    found = report(clone(1024, block_dim=1), TENSORS + fill + body)
    assert (found.coverage.complete, faults(found)) == (True, expected)
    assert moved(found)["y"][3] == blocks * 32


def test_an_address_that_is_a_running_sum_of_data():
    body = """for (int i = 0; i < 100000; i++) {
        DataCopy(out[used], ub, 8);
        used += rows.GetValue(i % 8);
    }"""
    found = report(clone(), TENSORS + ROWS + body)
    assert (found.coverage.complete, found.tensors[1].exact) == (True, False)


@pytest.mark.parametrize("length", [8, 4096])
def test_a_constant_table_in_gm(length):
    body = f"""constexpr __gm__ float table[{length}] = {{{"1, " * length}}};
        GlobalTensor<float> ones;
        ones.SetGlobalBuffer((__gm__ float *)table, {length});
        DataCopy(buf.Get<float>(), ones, {length});
        PipeBarrier<PIPE_ALL>();"""
    found = report(clone(), body + SHARES)
    assert (found.coverage.complete, faults(found)) == (True, [])
