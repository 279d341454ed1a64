#pragma once

#include <cstdint>

struct ScaledAddTilingData {
    uint64_t length;
    uint64_t perCore;
    uint32_t tileLength;
    float alpha;
};
