// Element types as bits and as numbers.
#include <cmath>
#include <cstring>

#include "machine.h"

namespace standin {
namespace {

struct Format {
    int fractionBits, bias;
};

Format FormatOf(Type type) { return type == F16 ? Format{10, 15} : Format{7, 127}; }

Number DecodeHalf(Format format, uint64_t bits)
{
    const int exponent = (bits & 0x7FFF) >> format.fractionBits;
    const int fraction = bits & ((1 << format.fractionBits) - 1);
    const int significand = exponent ? fraction + (1 << format.fractionBits) : fraction;
    const int scale = (exponent ? exponent : 1) - format.bias - format.fractionBits;
    double size = std::ldexp(significand, scale);
    if (exponent == 2 * format.bias + 1) size = fraction ? NAN : INFINITY;
    return bits & 0x8000 ? -size : size;
}

// Rounds to nearest, ties to even.
uint64_t EncodeHalf(Format format, double number)
{
    const uint64_t sign = std::signbit(number) ? 0x8000 : 0;
    const uint64_t infinity = uint64_t(2 * format.bias + 1) << format.fractionBits;
    if (std::isnan(number)) return 0x7FFF;
    if (std::isinf(number)) return sign | infinity;
    const int exponent = std::fmax(std::logb(number), 1 - format.bias);
    const uint64_t units = std::rint(std::ldexp(std::fabs(number), format.fractionBits - exponent));
    const uint64_t bits = (uint64_t(exponent + format.bias - 1) << format.fractionBits) + units;
    return sign | (bits < infinity ? bits : infinity);
}

template <typename To, typename From>
To Bits(From from)
{
    To to{};
    std::memcpy(&to, &from, sizeof(To) < sizeof(From) ? sizeof(To) : sizeof(From));
    return to;
}

}  // namespace

int SizeOf(Type type)
{
    constexpr int SIZES[] = {1, 1, 2, 2, 4, 4, 8, 8, 2, 2, 4, 8};
    return SIZES[type];
}

bool IsFloat(Type type) { return type >= F16; }

Number Decode(Type type, uint64_t bits)
{
    switch (type) {
        case I8: return int8_t(bits);
        case I16: return int16_t(bits);
        case I32: return int32_t(bits);
        case I64: return int64_t(bits);
        case F16:
        case BF16: return DecodeHalf(FormatOf(type), bits);
        case F32: return Bits<float>(bits);
        case F64: return Bits<double>(bits);
        default: return bits;
    }
}

uint64_t Encode(Type type, Number number)
{
    switch (type) {
        case F16:
        case BF16: return EncodeHalf(FormatOf(type), number);
        case F32: return Bits<uint64_t>(float(number));
        case F64: return Bits<uint64_t>(double(number));
        default: return std::fabs(number) < 0x1p126L ? uint64_t(__int128(number)) : 0;
    }
}

}  // namespace standin
