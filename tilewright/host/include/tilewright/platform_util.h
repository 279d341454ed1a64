// The chip's figures, as Ops::Base gives them.
#pragma once

#include "tilewright/platform.h"

namespace Ops {
namespace Base {

#define TILEWRIGHT_FIGURE(Name, value) \
    template <typename Context>        \
    uint32_t Name(const Context *)     \
    {                                  \
        return value;                  \
    }
TILEWRIGHT_FIGURE(GetAicCoreNum, tilewright::ChipNumber("cube_cores"))
TILEWRIGHT_FIGURE(GetAivCoreNum, tilewright::ChipNumber("vector_cores"))
TILEWRIGHT_FIGURE(GetUbSize, tilewright::ChipNumber("host_ub"))
TILEWRIGHT_FIGURE(GetWorkspaceSize, tilewright::ChipNumber("library_workspace"))
// The vendor documents these as constants, the same on every chip.
TILEWRIGHT_FIGURE(GetUbBlockSize, 32)
TILEWRIGHT_FIGURE(GetVRegSize, 256)
TILEWRIGHT_FIGURE(GetCacheLineSize, 256)
TILEWRIGHT_FIGURE(GetSectorCacheLineSize, 128)
TILEWRIGHT_FIGURE(GetNddmaDcacheSize, 8192)
TILEWRIGHT_FIGURE(GetSimtMaxDCacheSize, 131072)
TILEWRIGHT_FIGURE(GetSimtMaxThreadNum, 2048)
#undef TILEWRIGHT_FIGURE

}  // namespace Base
}  // namespace Ops
