"""Every copy API: its descriptors. The file of an architecture says which of them it has."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cache

from cost_model.chips import find_architecture
from cost_model.errors import InputError
from cost_model.isa.descriptors import cube, transfers
from cost_model.isa.descriptors.fields import Struct
from cost_model.spelling import did_you_mean

COUNT = "DataCopy(count)"
BLOCKS = "DataCopy(DataCopyParams)"
PAD = "DataCopyPad"
PAD_NARROW = "DataCopyPad(DataCopyParams)"
SLICE = "DataCopy(SliceInfo)"
ND2NZ = "DataCopy(Nd2NzParams)"
DN2NZ = "DataCopy(Dn2NzParams)"
NZ2ND = "DataCopy(Nz2NdParamsFull)"
NDDMA = "DataCopy(NdDmaParams)"
COPY = "Copy"
COPY_COUNT = "Copy(count)"
TIK = "tik.data_move"
STL_LOAD = "asc::tensor_load_async"
STL_STORE = "asc::tensor_store_async"
LOAD_2D = "LoadData(LoadData2DParams)"
LOAD_2D_V2 = "LoadData(LoadData2DParamsV2)"
LOAD_3D_V1 = "LoadData(LoadData3DParamsV1)"
LOAD_3D_V2 = "LoadData(LoadData3DParamsV2)"
LOAD_TRANSPOSE = "LoadDataWithTranspose(LoadData2dTransposeParams)"
LOAD_TRANSPOSE_V2 = "LoadDataWithTranspose(LoadData2dTransposeParamsV2)"
LOAD_SPARSE = "LoadDataWithSparse"
FIXPIPE = "Fixpipe(FixpipeParamsV220)"
FIXPIPE_C310 = f"Fixpipe({cube.FIXPIPE_PARAMS_C310.name})"

BURSTS = (COUNT, BLOCKS, PAD, PAD_NARROW)
"""The calls that copy equal bursts, with no change of layout."""


@dataclass(frozen=True, eq=False)
class Api:
    name: str
    structs: tuple[Struct, ...]
    """In the order of the call's arguments, after the two tensors."""
    evidence: str = ""
    """What confirms the byte map. Empty for an API that is not traced."""
    load_structs: tuple[Struct, ...] = ()
    """The additional structs of a copy from GM."""
    ub_to_l1_structs: tuple[Struct, ...] = ()
    """The additional structs of a copy from UB to L1."""
    takes_loop_mode: bool = False

    def paths_on(self, arch: str) -> list[str]:
        """Return the paths, each written as `gm>ub`.

        There are none if the architecture does not have the API.
        """
        return find_architecture(arch).copies.paths.get(self.name, "").split()

    def serves(self, arch: str, src: str, dst: str) -> bool:
        return f"{src}>{dst}" in self.paths_on(arch)

    def element_bytes_on(self, arch: str, path: str) -> tuple[int, ...] | None:
        """Return the element sizes that it supports, or None if it supports all."""
        sizes = find_architecture(arch).copies.element_bytes
        return sizes.get(f"{self.name} {path}") or sizes.get(self.name)

    def structs_on(self, src: str, dst: str) -> tuple[Struct, ...]:
        if (src, dst) == ("ub", "l1"):
            return self.structs + self.ub_to_l1_structs
        return self.structs + self.load_structs if src == "gm" else self.structs


_OUTPUT = "The trace reproduces output that the vendor publishes."
_UNCONFIRMED = "Unconfirmed: the trace follows the vendor's text, and no vendor output checks it."

_APIS = (
    Api(COUNT, (transfers.COUNT,), _OUTPUT, takes_loop_mode=True),
    Api(BLOCKS, (transfers.DATA_COPY_PARAMS,), _UNCONFIRMED, takes_loop_mode=True),
    Api(
        PAD,
        (transfers.DATA_COPY_EXT_PARAMS, transfers.PADDING_MODE),
        "Loads into UB reproduce the vendor's golden data, Compact and loop mode included. "
        "Unconfirmed: gaps, left padding, Compact stores and loads into L1.",
        load_structs=(transfers.DATA_COPY_PAD_EXT_PARAMS, transfers.SET_PAD_VALUE),
        ub_to_l1_structs=(transfers.ND2NZ_PARAMS,),
        takes_loop_mode=True,
    ),
    Api(
        PAD_NARROW,
        (transfers.DATA_COPY_PARAMS_IN_BYTES, transfers.PADDING_MODE),
        "Unconfirmed: read from the vendor's source. paddingValue holds the bits of the element.",
        load_structs=(transfers.DATA_COPY_PAD_PARAMS, transfers.SET_PAD_VALUE),
        ub_to_l1_structs=(transfers.ND2NZ_PARAMS,),
        takes_loop_mode=True,
    ),
    Api(
        SLICE,
        (transfers.SLICE_ARGUMENTS,),
        f"{_OUTPUT} Unconfirmed: stores, and more than two axes.",
    ),
    Api(
        ND2NZ,
        (transfers.ND2NZ_PARAMS,),
        "The trace reproduces the vendor's output for one float16 matrix into UB. Unconfirmed: "
        "copies into L1.",
    ),
    Api(DN2NZ, (transfers.DN2NZ_PARAMS,), _UNCONFIRMED),
    Api(
        NZ2ND,
        (transfers.NZ2ND_PARAMS_FULL,),
        "The trace reproduces the vendor's output for one float16 matrix. Unconfirmed: all "
        "other cases.",
    ),
    Api(NDDMA, (transfers.NDDMA_LOOP_INFO, transfers.NDDMA_FILL), _OUTPUT),
    Api(
        COPY,
        (transfers.COPY_ARGUMENTS, transfers.COPY_REPEAT_PARAMS, transfers.MASK_MODE),
        _UNCONFIRMED,
    ),
    Api(COPY_COUNT, (transfers.COPY_COUNT,), _UNCONFIRMED),
    Api(TIK, (transfers.TIK_DATA_MOVE,), _UNCONFIRMED),
    Api(
        STL_LOAD,
        (transfers.STL_DESCRIPTOR, transfers.STL_FILL, transfers.STL_ARGUMENTS),
        "Unconfirmed: read from the asc-stl source, which calls NDDMA.",
    ),
    Api(STL_STORE, (transfers.STL_DESCRIPTOR, transfers.STL_ARGUMENTS), _UNCONFIRMED),
    Api(LOAD_2D, (cube.LOAD_DATA_2D_PARAMS,)),
    Api(LOAD_2D_V2, (cube.LOAD_DATA_2D_PARAMS_V2,)),
    Api(LOAD_3D_V1, (cube.LOAD_DATA_3D_PARAMS_V1,)),
    Api(LOAD_3D_V2, (cube.LOAD_DATA_3D_PARAMS_V2,)),
    Api(LOAD_TRANSPOSE, (cube.LOAD_DATA_TRANSPOSE_PARAMS,)),
    Api(LOAD_TRANSPOSE_V2, (cube.LOAD_DATA_TRANSPOSE_PARAMS_V2,)),
    Api(LOAD_SPARSE, (cube.LOAD_DATA_2D_PARAMS,)),
    Api(FIXPIPE, (cube.FIXPIPE_PARAMS_V220, cube.FIXPIPE_CONFIG)),
    Api(FIXPIPE_C310, (cube.FIXPIPE_PARAMS_C310, cube.FIXPIPE_CONFIG)),
)
APIS = {api.name: api for api in _APIS}

_SPELLINGS = {
    "DataCopyParams": BLOCKS,
    "DataCopyExtParams": PAD,
    "DataCopyPad(DataCopyExtParams)": PAD,
    "SliceInfo": SLICE,
    "Nd2Nz": ND2NZ,
    "Dn2Nz": DN2NZ,
    "Nz2Nd": NZ2ND,
    "NDDMA": NDDMA,
    "DataCopy(MultiCopyParams)": NDDMA,
    "data_move": TIK,
    "LoadData": LOAD_2D,
    "LoadData2D": LOAD_2D,
    "LoadData3D": LOAD_3D_V2,
    "LoadDataWithTranspose": LOAD_TRANSPOSE,
    "LoadDataWithSparse(LoadData2DParams)": LOAD_SPARSE,
    "Fixpipe": FIXPIPE,
    "Fixpipe(FixpipeParamsC310)": FIXPIPE_C310,
}
_NOT_MODELLED = {
    r"ssbuf": "SSBuffer is not modelled; pass the data through GM",
    r"hccl": "the HCCL library is not modelled; for a copy between cards, use remote_gm",
}


def _key(spelling: str) -> str:
    return re.sub(r"^(ascendc|asc)::|\s", "", spelling.strip().lower())


_BY_KEY = {_key(text): APIS[name] for text, name in ({n: n for n in APIS} | _SPELLINGS).items()}


def why_not_modelled(name: str) -> str | None:
    """Why an API or a memory that the vendor has is refused here, if it is one of those."""
    return next((why for kind, why in _NOT_MODELLED.items() if re.search(kind, name.lower())), None)


def find_api(spelling: str) -> Api:
    """The API that `spelling` names, in any case, with or without its namespace."""
    if api := APIS.get(spelling) or _BY_KEY.get(_key(spelling)):
        return api
    if reason := why_not_modelled(spelling):
        raise InputError("api", reason)
    hint = did_you_mean(_key(spelling), {key: api.name for key, api in _BY_KEY.items()})
    raise InputError(
        "api", f"{spelling[:80]!r} is not a known API; {hint}choose from {', '.join(APIS)}"
    )


@cache
def field_range(arch: str, api: str, name: str, src: str, dst: str) -> tuple[int, int]:
    """The least and the greatest legal value of an integer field."""
    structs = APIS[api].structs_on(src, dst)
    fields = (each for struct in structs for each in struct.resolve(arch, src, dst))
    return next(each.range for each in fields if each.name == name and each.range)
