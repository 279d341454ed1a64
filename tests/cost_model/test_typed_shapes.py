"""A typed shape is read as it was meant, or refused."""

import pytest

from cost_model.workloads import read_workload


@pytest.mark.parametrize(
    "text",
    [
        "4096,1000; 4096,24",
        "4096x1000, 4096x24",
        "4096 × 1000 4096 × 24",
        "4096,1000 4096,24",
        "4096,1000, 4096,24",
        "[[4096, 1000], [4096, 24]]",
        "torch.Size([4096, 1000]), torch.Size([4096, 24])",
    ],
)
def test_the_inputs_of_a_cat(text):
    cat = read_workload({"op": "cat", "shapes": text, "axis": 1, "dtype": "half"})
    assert cat.shapes == ((4096, 1000), (4096, 24))


@pytest.mark.parametrize("text", ["8,192 x 8,192", "8 192 x 8 192", "8,192, 8,192", "8x4, 8x2"])
def test_mixed_separators_in_one_shape_are_refused(api, text):
    workload = {"op": "add", "shape": text, "dtype": "half"}
    reply = api.post("/v1/recommend", json={"chip": "910b2", "workload": workload})
    assert reply.status_code == 422
    assert "mixes separators" in reply.text
