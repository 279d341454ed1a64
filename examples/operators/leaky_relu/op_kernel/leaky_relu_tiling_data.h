#pragma once

#include <cstdint>

// In elements.
struct CoreSplit {
    uint64_t perCore;
    uint64_t lastCore;
};

struct LeakyReluTilingData {
    CoreSplit split;
    uint32_t tileLength;
    float negativeSlope;
};
