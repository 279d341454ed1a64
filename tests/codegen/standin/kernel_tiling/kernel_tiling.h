#pragma once

#include <cstdint>

namespace AscendC::tiling {

struct TCubeTiling {
    int32_t usedCoreNum, M, N, Ka, Kb, singleCoreM, singleCoreN, singleCoreK, baseM, baseN, baseK;
    int32_t depthA1, depthB1, stepM, stepN, stepKa, stepKb, isBias, iterateOrder, dbL0A, dbL0B, dbL0C;
};

}  // namespace AscendC::tiling
