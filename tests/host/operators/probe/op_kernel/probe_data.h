#pragma once

#include <array>
#include <cstdint>

namespace probe {

enum class Mode : uint8_t { OFF, ON };

struct Span {
    int16_t start;
    uint64_t end;
};

struct Base {
    uint32_t inherited;
};

struct PlainData : Base {
    static constexpr int CORES = 2;
    Mode mode;
    Span spans[CORES];
    int32_t grid[2][3];
    std::array<uint16_t, 2> pair;
    double ratio;
    float infinite;
    uint32_t bits : 3;
};

}  // namespace probe
