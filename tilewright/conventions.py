"""What the vendor prescribes for every operator."""

import posixpath
import re
from functools import cache

from cost_model.chips import all_architectures

OPERATOR_FOLDERS = ("op_host", "op_kernel")
BLOCK_DIMS = range(1, 2**16)
"""The values of blockDim with which a kernel can be launched."""


def suits_architecture(file: str, architecture: str) -> bool:
    """False if the file's name says that it is only for other chips."""
    named = [key for key, pattern in _file_names().items() if re.search(pattern, file.lower())]
    return not named or architecture in named


@cache
def _file_names() -> dict[str, str]:
    return {arch.id: arch.host.file_names for arch in all_architectures()}


def inside_kernel(path: str) -> str:
    """Remove the folders above the operator from a path, because their names say nothing about the
    chip.
    """
    path = path.replace("\\", "/")
    return path.rpartition("op_kernel/")[2] if "op_kernel/" in path else posixpath.basename(path)
