// The TilingData of the vendor's high-level APIs, as plain structs. helpers.h has the macro form.
#pragma once

#include <cstdint>

#define TILEWRIGHT_CUBE_FIELDS(X)                                                                  \
    X(usedCoreNum) X(M) X(N) X(Ka) X(Kb) X(singleCoreM) X(singleCoreN) X(singleCoreK) X(baseM)     \
    X(baseN) X(baseK) X(depthA1) X(depthB1) X(stepM) X(stepN) X(isBias) X(transLength)             \
    X(iterateOrder) X(shareMode) X(shareL1Size) X(shareL0CSize) X(shareUbSize) X(batchM) X(batchN) \
    X(singleBatchM) X(singleBatchN) X(stepKa) X(stepKb) X(depthAL1CacheUB) X(depthBL1CacheUB)      \
    X(dbL0A) X(dbL0B) X(dbL0C) X(ALayoutInfoB) X(ALayoutInfoS) X(ALayoutInfoN) X(ALayoutInfoG)     \
    X(ALayoutInfoD) X(BLayoutInfoB) X(BLayoutInfoS) X(BLayoutInfoN) X(BLayoutInfoG)                \
    X(BLayoutInfoD) X(CLayoutInfoB) X(CLayoutInfoS1) X(CLayoutInfoN) X(CLayoutInfoG)               \
    X(CLayoutInfoS2) X(BatchNum) X(mxTypePara)

#define TILEWRIGHT_SOFTMAX_FIELDS(X)                                                            \
    X(srcM) X(srcK) X(srcSize) X(outMaxM) X(outMaxK) X(outMaxSize) X(splitM) X(splitK)          \
    X(splitSize) X(reduceM) X(reduceK) X(reduceSize) X(rangeM) X(tailM) X(tailSplitSize)        \
    X(tailReduceSize)

// Only the vendor's library reads the fields of these, and they are not documented. They have none
// here, so their values are unknown in the kernel.
#define TILEWRIGHT_OPAQUE_TILINGS(X)                                                             \
    X(BatchNormTiling) X(ConfusionTransposeTiling) X(DeepNormTiling) X(GroupNormTiling)          \
    X(LayerNormGradBetaTiling) X(LayerNormGradTiling) X(LayerNormSeparateTiling)                 \
    X(LayerNormTiling) X(PadTiling) X(RmsNormTiling) X(TopkTiling) X(UnPadTiling)

namespace AscendC {
namespace tiling {

#define TILEWRIGHT_ENTRY(Name) struct Name {};
TILEWRIGHT_OPAQUE_TILINGS(TILEWRIGHT_ENTRY)
#undef TILEWRIGHT_ENTRY

#define TILEWRIGHT_ENTRY(name) int32_t name = 0;
struct TCubeTiling {
    TILEWRIGHT_CUBE_FIELDS(TILEWRIGHT_ENTRY)
};
#undef TILEWRIGHT_ENTRY

#define TILEWRIGHT_ENTRY(name) uint32_t name = 0;
struct SoftMaxTiling {
    TILEWRIGHT_SOFTMAX_FIELDS(TILEWRIGHT_ENTRY)
};
struct LogSoftMaxTiling {
    TILEWRIGHT_SOFTMAX_FIELDS(TILEWRIGHT_ENTRY)
};
#undef TILEWRIGHT_ENTRY

}  // namespace tiling
}  // namespace AscendC

#define TILEWRIGHT_ENTRY(Name) using AscendC::tiling::Name;
TILEWRIGHT_OPAQUE_TILINGS(TILEWRIGHT_ENTRY)
#undef TILEWRIGHT_ENTRY
using AscendC::tiling::LogSoftMaxTiling;
using AscendC::tiling::SoftMaxTiling;
using AscendC::tiling::TCubeTiling;
