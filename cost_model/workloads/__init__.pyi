from .attention.operator import Attention
from .base import Operator
from .catalog import OPERATORS, AnyOperator, Workload, read_workload
from .matmul.cube_calls import CubeCall, CubeSetup
from .matmul.cube_tiling import (
    cube_setup,
    cube_tiling,
    library_options,
)
from .matmul.operator import CubeProduct, Matmul
from .matmul.sides import K, M, N
from .names import parse_op
from .packing import with_packed_rows
from .space import JointSpace, PooledSpace, Space, Structure
from .tensors import Tensor, dense
from .views import Axes, Lift, dense_strides, with_axis
from .windows import TileWindow

__all__ = [
    "OPERATORS",
    "AnyOperator",
    "Attention",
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
    "PooledSpace",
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
    "with_packed_rows",
]
