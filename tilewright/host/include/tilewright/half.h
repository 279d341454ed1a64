// The two 16-bit float types of Ops::Base. Both round to the nearest even value.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>

namespace Ops {
namespace Base {

struct bfloat16 {
    bfloat16(float number = 0)
    {
        uint32_t bits;
        std::memcpy(&bits, &number, sizeof bits);
        value = std::isnan(number) ? 0x7FC0 : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
    }
    operator float() const
    {
        const uint32_t bits = uint32_t{value} << 16;
        float number;
        std::memcpy(&number, &bits, sizeof number);
        return number;
    }

    uint16_t value;
};

struct fp16_t {
    fp16_t() : val(0) {}
    fp16_t(uint16_t bits) : val(bits) {}
    template <typename T>
    fp16_t(T number)
    {
        const double size = std::fabs(static_cast<double>(number));
        if (size < 65520) {
            const int exponent = size < 0x1p-14 ? -14 : std::ilogb(size);
            val = ((exponent + 14) << 10) + std::lrint(std::ldexp(size, 10 - exponent));
        } else {
            val = std::isnan(size) ? 0x7E00 : 0x7C00;
        }
        val |= std::signbit(static_cast<double>(number)) ? 0x8000 : 0;
    }
    float toFloat() const
    {
        const int exponent = val >> 10 & 31, fraction = val & 1023;
        const float size = exponent == 31  ? (fraction ? NAN : INFINITY)
                           : exponent == 0 ? std::ldexp(fraction, -24)
                                           : std::ldexp(1024 + fraction, exponent - 25);
        return val >> 15 ? -size : size;
    }
    operator float() const { return toFloat(); }

    uint16_t val;
};

}  // namespace Base
}  // namespace Ops
