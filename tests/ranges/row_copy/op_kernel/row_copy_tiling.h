#pragma once

#include <cstdint>

struct RowCopyTiling {
    uint64_t rows;
    uint64_t columns;
    uint64_t rowsPerCore;
    uint64_t tile;
};
