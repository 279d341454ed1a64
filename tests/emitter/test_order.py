"""L2 slices, passes and staggering change only the order of copies, so the order is checked."""

from tests.emitter.cases import Case
from tests.emitter.checks import Generated


def test_cores_finish_each_slice_in_turn_and_start_apart(standin, tmp_path):
    workload = {"op": "load", "dtype": "int8", "shape": [2, 256], "shared": True, "passes": 2}
    tiling = {"tile": [1, 64], "cores": 3, "l2_slices": 2, "core_order": "staggered"}
    copies = Generated(Case("910b2", workload, tiling)).run(standin, tmp_path).copies
    slices = ([0, 64, 256, 320], [128, 192, 384, 448])
    for core in range(3):
        expected = [at for tiles in slices for at in (tiles[core:] + tiles[:core]) * 2]
        assert [copy["offset"] for copy in copies if copy["core"] == core] == expected


def test_tiles_are_dealt_in_near_equal_consecutive_runs(standin, tmp_path):
    workload = {"op": "load", "dtype": "int8", "shape": [7 * 32]}
    copies = (
        Generated(Case("950pr", workload, {"tile": [32], "cores": 3})).run(standin, tmp_path).copies
    )
    dealt = [(copy["core"], copy["offset"] // 32) for copy in copies]
    assert dealt == list(zip([0, 0, 0, 1, 1, 2, 2], range(7), strict=True))
