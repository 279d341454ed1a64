"""The best tiling of one shape, as `fixed` for another."""

import pytest

from tilewright import InputError, estimate, recommend


def shaped(op, *shape, **keys):
    return {"op": op, "shape": shape, "dtype": "half", **keys}


def matmul(m, n, k):
    return {"op": "matmul", "m": m, "n": n, "k": k, "dtype": "half"}


def best_of(workload):
    return recommend("910b2", workload).best


@pytest.mark.parametrize(
    ("old", "new", "kept"),
    [
        (shaped("add", 8192, 8192), shaped("add", 4000, 7777), ["tile", "cores"]),
        (shaped("softmax", 4096, 1024), shaped("softmax", 8192, 1024), ["tile"]),
        (shaped("softmax", 4096, 1024), shaped("softmax", 1024, 4096), []),
        (shaped("sum", 3, 10**6, axes=[1]), shaped("sum", 4096, 1000, axes=[1]), []),
        (shaped("nd2nz", 1000, 500), shaped("nd2nz", 4000, 500), ["tile"]),
        (matmul(4096, 4096, 4096), matmul(512, 512, 512), ["base"]),
        (matmul(1024, 1024, 1024), matmul(4096, 4096, 4096), ["base"]),
    ],
)
def test_what_belongs_to_the_old_shape_is_chosen_again(old, new, kept):
    fixed = best_of(old).tiling
    reply = recommend("910b2", new, fixed=fixed)
    for key in (*kept, "buffers", "core_order", "l2_bypass"):
        assert getattr(reply.best.tiling, key) == getattr(fixed, key)
    assert any("for another shape" in note for note in reply.assumptions)
    assert estimate("910b2", new, reply.best.tiling).time_us == reply.best.estimate.time_us
    assert reply.best.estimate.time_us < 1.5 * best_of(new).estimate.time_us


def test_the_few_cores_of_a_small_shape_are_not_kept():
    fixed = best_of(shaped("add", 64, 64)).tiling
    reply = recommend("910b2", shaped("add", 8192, 8192), fixed=fixed)
    assert reply.best.tiling.cores > 8 * fixed.cores


@pytest.mark.parametrize("workload", [shaped("softmax", 512, 1000), matmul(100, 500, 300)])
def test_for_its_own_shape_all_of_it_is_kept(workload):
    fixed = best_of(workload).tiling
    reply = recommend("910b2", workload, fixed=fixed)
    assert reply.best.tiling == fixed
    assert not any("another shape" in note for note in reply.assumptions)


def test_a_wrong_view_or_a_broken_limit_is_still_refused():
    add = shaped("add", 64, 1024)
    with pytest.raises(InputError, match=r"fixed\.view"):
        recommend("910b2", add, fixed={"view": [3, 3]})
    with pytest.raises(InputError, match=r"fixed\.cores"):
        recommend("910b2", add, fixed=best_of(add).tiling.model_copy(update={"cores": 99}))


def test_a_kept_work_item_that_leaves_cores_idle_is_pointed_out():
    fixed = {"single_core": [256, 256, 512], "cores": 24}
    reply = recommend("910b2", matmul(512, 512, 512), fixed=fixed)
    assert any("4 of 24 cores have work" in note for note in reply.assumptions)
