#pragma once

#include <cstdint>

namespace AscendC::tiling {

struct TCubeTiling {
    int32_t usedCoreNum, M, N, Ka, Kb, singleCoreM, singleCoreN, singleCoreK, baseM, baseN, baseK;
    int32_t depthA1, depthB1, stepM, stepN, stepKa, stepKb, isBias, iterateOrder, dbL0A, dbL0B, dbL0C;
    // An operator's host code fills these in too. The stand-in does not read them.
    int32_t transLength, shareMode, shareL1Size, shareL0CSize, shareUbSize, batchM, batchN, singleBatchM;
    int32_t singleBatchN, depthAL1CacheUB, depthBL1CacheUB, BatchNum, mxTypePara;
    int32_t ALayoutInfoB, ALayoutInfoS, ALayoutInfoN, ALayoutInfoG, ALayoutInfoD;
    int32_t BLayoutInfoB, BLayoutInfoS, BLayoutInfoN, BLayoutInfoG, BLayoutInfoD;
    int32_t CLayoutInfoB, CLayoutInfoS1, CLayoutInfoN, CLayoutInfoG, CLayoutInfoS2;
};

}  // namespace AscendC::tiling
