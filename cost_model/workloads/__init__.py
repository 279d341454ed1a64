"""The operators. Each file or folder holds a request type, its space, lowering and reference."""

from cost_model.workloads.base import Operator
from cost_model.workloads.catalog import OPERATORS, AnyOperator, Workload, read_workload
from cost_model.workloads.matmul.cube_tiling import (
    CubeCall,
    CubeSetup,
    cube_setup,
    cube_tiling,
    library_options,
)
from cost_model.workloads.matmul.operator import CubeProduct, Matmul
from cost_model.workloads.matmul.sides import K, M, N
from cost_model.workloads.names import parse_op
from cost_model.workloads.space import JointSpace, Space, Structure
from cost_model.workloads.tensors import Tensor, dense
from cost_model.workloads.views import Axes, Lift, dense_strides, with_axis
from cost_model.workloads.windows import TileWindow

__all__ = [
    "OPERATORS",
    "AnyOperator",
    "Axes",
    "CubeCall",
    "CubeProduct",
    "CubeSetup",
    "JointSpace",
    "K",
    "Lift",
    "M",
    "Matmul",
    "N",
    "Operator",
    "Space",
    "Structure",
    "Tensor",
    "TileWindow",
    "Workload",
    "cube_setup",
    "cube_tiling",
    "dense",
    "dense_strides",
    "library_options",
    "parse_op",
    "read_workload",
    "with_axis",
]
