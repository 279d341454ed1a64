// Vector arithmetic, with the types that each architecture's documentation lists for it.
#include <algorithm>
#include <cmath>
#include <iterator>

#include "machine.h"

namespace standin {
namespace {

using Types = uint32_t;
template <typename... T>
constexpr Types Of(T... types) { return ((1u << types) | ...); }

constexpr Types FLOATS = Of(F16, F32);
constexpr Types A2_NUMBERS = FLOATS | Of(I16, I32);
constexpr Types WORDS = A2_NUMBERS | Of(U16, U32, BF16);
constexpr Types BYTES = Of(I8, U8);
constexpr Types LONGS = Of(I64, U64);

Types TypesOf(Op op, bool withScalar, bool counted)
{
    if (op == EXP || op == LN || op == SQRT) return FLOATS;
    if (op == DIV && withScalar) return 0;
    if (!Is950()) return op == FILL || op == COPY ? WORDS : op == DIV || op == ABS ? FLOATS : A2_NUMBERS;
    if (op == COPY) return WORDS | BYTES | LONGS;
    if (op == ABS) return A2_NUMBERS | (counted ? Of(I8, I64) : 0);
    Types types = WORDS | (counted ? LONGS | BYTES : 0);
    if (op == MUL || op == DIV) types &= ~BYTES;
    if (op == DIV) types &= ~Of(BF16);
    return withScalar && op != FILL ? types & ~Of(U16, U32) : types;
}

void RequireType(Type type, Types allowed)
{
    Require(allowed & Of(type), "this architecture does not have this instruction for this type");
}

constexpr uint32_t PLAIN = 1 << NONE;
constexpr uint32_t ROUNDED = 1 << RINT | 1 << FLOOR | 1 << CEIL | 1 << ROUND | 1 << TRUNC;
constexpr uint32_t EITHER = PLAIN | ROUNDED;

struct Conversion {
    Type from;
    Types to;
    uint32_t modesOnA2, modesOn950;
};
constexpr Conversion CONVERSIONS[] = {
    {I8, Of(F16), PLAIN, PLAIN},          {I8, Of(I16, I32), 0, PLAIN},
    {U8, Of(F16), PLAIN, PLAIN},          {U8, Of(U16, U32), 0, PLAIN},
    {I16, Of(F16), EITHER, ROUNDED},      {I16, Of(F32), PLAIN, PLAIN},
    {I16, Of(U8, I32, U32), 0, PLAIN},    {U16, Of(U8, U32), 0, PLAIN},
    {F16, BYTES, EITHER, ROUNDED},        {F16, Of(I16, I32), ROUNDED, ROUNDED},
    {F16, Of(F32), PLAIN, PLAIN},         {F16, Of(BF16), 0, ROUNDED},
    {BF16, Of(I32), ROUNDED, ROUNDED},    {BF16, Of(F32), PLAIN, PLAIN},
    {BF16, Of(F16), 0, ROUNDED},          {I32, Of(I16, I64), PLAIN, PLAIN},
    {I32, Of(F32), EITHER, ROUNDED},      {I32, Of(U8, U16), 0, PLAIN},
    {U32, Of(U8, I16, U16), 0, PLAIN},    {F32, Of(F16), EITHER, EITHER},
    {F32, Of(I16, BF16, I32, F32, I64), ROUNDED, ROUNDED},
    {I64, Of(I32), PLAIN, PLAIN},         {I64, Of(F32), ROUNDED, ROUNDED},
    {I64, Of(F64), 0, ROUNDED},           {F64, Of(BF16, F32), 0, ROUNDED},
    {F64, Of(I32, I64), 0, 1 << TRUNC},
};

Number Apply(Op op, Number a, Number b)
{
    switch (op) {
        case ADD: return a + b;
        case SUB: return a - b;
        case MUL: return a * b;
        case DIV: return a / b;
        case MAX: return a > b || a != a ? a : b;
        case MIN: return a < b || a != a ? a : b;
        case EXP: return std::exp(double(a));
        case LN: return std::log(double(a));
        case SQRT: return std::sqrt(double(a));
        case ABS: return std::fabs(a);
        default: return a;
    }
}

bool Holds(Relation relation, Number a, Number b)
{
    const bool results[] = {a < b, a > b, a == b, a <= b, a >= b, a != b};
    return results[relation];
}

Number ToWhole(Number number, Rounding rounding)
{
    const Number rounded[] = {std::rint(number), std::rint(number),  std::floor(number),
                              std::ceil(number), std::round(number), std::trunc(number)};
    return rounded[rounding];
}

// Rounds as asked to the 11 significant bits of a half, or to the fewer bits of a subnormal one.
Number ToHalf(Number number, Rounding rounding)
{
    if (!std::isfinite(number)) return number;
    const int lastBit = int(std::fmax(std::logb(number), -14)) - 10;
    return std::ldexp(ToWhole(std::ldexp(number, -lastBit), rounding), lastBit);
}

// Conversions to an integer round as asked, and saturate. NaN becomes 0.
Number ToInteger(Number number, Type type, Rounding rounding)
{
    if (std::isnan(number)) return 0;
    const bool isSigned = Of(type) & Of(I8, I16, I32, I64);
    const Number limit = std::ldexp(1.0L, 8 * SizeOf(type) - isSigned);
    return std::clamp(ToWhole(number, rounding), isSigned ? -limit : 0, limit - 1);
}

int64_t Offset(const Operand &operand, int64_t repeat, int64_t lane)
{
    const int64_t byte = lane * SizeOf(operand.tensor.type);
    return BLOCK * (repeat * operand.repeatStride + byte / BLOCK * operand.blockStride) + byte % BLOCK;
}

bool Same(const Operand &a, const Operand &b)
{
    return !a.isScalar && !b.isScalar && a.tensor.address == b.tensor.address &&
           SizeOf(a.tensor.type) == SizeOf(b.tensor.type) && a.blockStride == b.blockStride &&
           a.repeatStride == b.repeatStride;
}

Value Lane(const Operand &operand, int64_t repeat, int64_t lane, bool inPlace = false)
{
    if (operand.isScalar) return {operand.scalar, true};
    return ReadValue(operand.tensor, Offset(operand, repeat, lane), inPlace);
}

// An empty instruction is not guaranteed to be a no-op on the 950.
void Begin(const char *name, std::initializer_list<Operand> operands, Extent extent)
{
    Issue(V, name);
    int64_t repeats = extent.repeats;
    for (const Operand &operand : operands) {
        if (operand.isScalar) continue;
        RequireAligned(operand.tensor);
        if (extent.repeats == COUNTED) repeats = std::max(repeats, RepeatsOf(extent.lanes, operand.tensor.type));
    }
    LogCompute(name, repeats);
    if (extent.repeats == COUNTED) return RequireRange("count", extent.lanes, 1, INT32_MAX);
    RequireRange("mask", extent.lanes, 1, REPEAT / SizeOf(operands.begin()->tensor.type));
    RequireRange("repeatTime", extent.repeats, 1, 255);
}

// Copy and Select keep every bit, so they do not go through numbers.
void CopyLane(const Operand &dst, const Operand &src, int64_t repeat, int64_t lane)
{
    for (int i = 0; i < SizeOf(dst.tensor.type); ++i)
        Write(dst.tensor, Offset(dst, repeat, lane) + i,
              Read(src.tensor, Offset(src, repeat, lane) + i, Same(dst, src)));
}

}  // namespace

void Elementwise(const char *name, Op op, Operand dst, Operand a, Operand b, Extent extent)
{
    Begin(name, {dst, a, b}, extent);
    const Type type = dst.tensor.type;
    RequireType(type, TypesOf(op, b.isScalar, extent.repeats == COUNTED));
    if (op == COPY) RequireRange("a repeat size", std::max(dst.repeatStride, a.repeatStride), 0, 4095);
    // One repeat may feed the next only where the destination is the second source and stays put.
    const bool accumulates = dst.repeatStride == 0 && extent.repeats > 1;
    Require(!accumulates || (Same(dst, b) && !Same(dst, a) && op <= MIN && op != DIV &&
                             (Of(type) & Of(F16, F32, I32))),
            "a repeat overwrites the one before it");
    for (int64_t repeat = 0; repeat < std::max<int64_t>(extent.repeats, 1); ++repeat)
        for (int64_t lane = 0; lane < extent.lanes; ++lane) {
            if (op == COPY) {
                CopyLane(dst, a, repeat, lane);
                continue;
            }
            const Value x = Lane(a, repeat, lane, Same(dst, a)), y = Lane(b, repeat, lane, Same(dst, b));
            WriteValue(dst.tensor, Offset(dst, repeat, lane),
                       {Apply(op, x.number, y.number), x.defined && y.defined}, accumulates);
        }
}

void Cast(const Local &dst, const Local &src, Rounding rounding, int64_t count)
{
    Begin("Cast", {{dst}, {src}}, {count});
    Require(std::any_of(std::begin(CONVERSIONS), std::end(CONVERSIONS), [&](const Conversion &c) {
        return c.from == src.type && c.to & Of(dst.type) && (Is950() ? c.modesOn950 : c.modesOnA2) >> rounding & 1;
    }), "this architecture does not have this conversion in this rounding mode");
    const bool toWhole = src.type == F32 && dst.type == F32;
    Require(!IsFloat(dst.type) || toWhole || dst.type == F16 || rounding <= RINT,
            "only rounding to nearest is modelled for this conversion");
    for (int64_t i = 0; i < count; ++i) {
        Value value = Lane({src}, 0, i, Same({dst}, {src}));
        if (!IsFloat(dst.type)) value.number = ToInteger(value.number, dst.type, rounding);
        else if (toWhole) value.number = ToWhole(value.number, rounding);
        else if (dst.type == F16) value.number = ToHalf(value.number, rounding);
        WriteValue(dst, i * SizeOf(dst.type), value);
    }
}

// Poison is tracked by the byte, so a mask byte counts as defined if its first bit is.
void Compare(const Local &dst, Operand a, Operand b, Relation relation, int64_t count)
{
    Begin("Compare", {a, b, {dst}}, {count});
    RequireType(dst.type, BYTES);
    RequireType(a.tensor.type, Is950() ? WORDS | BYTES | LONGS : FLOATS | (relation == EQ ? Of(I32) : 0));
    Require(count * SizeOf(a.tensor.type) % REPEAT == 0, "count must cover a multiple of 256 bytes");
    for (int64_t first = 0; first < count; first += 8) {
        Byte bits = {0, Lane(a, 0, first).defined && Lane(b, 0, first).defined};
        for (int bit = 0; bit < 8; ++bit)
            bits.value |= Holds(relation, Lane(a, 0, first + bit).number, Lane(b, 0, first + bit).number) << bit;
        Write(dst, first / 8, bits);
    }
}

void Select(const Local &dst, const Local &mask, Operand a, Operand b, int64_t count)
{
    Begin("Select", {{dst}, {mask}, a, b}, {count});
    RequireType(dst.type, Is950() ? WORDS | BYTES | LONGS : FLOATS);
    Require(Is950() || HighestTensorEnd() <= 184 * 1024, "a tensor lies in the top 8 KiB of UB, which Select uses");
    for (int64_t i = 0; i < count; ++i) {
        const Byte bits = Read(mask, i / 8);
        const bool takesA = bits.value >> i % 8 & 1;
        const Operand &chosen = takesA ? a : b, &other = takesA ? b : a;
        Lane(other, 0, i, Same({dst}, other));
        if (chosen.isScalar || !bits.defined) WriteValue(dst, i * SizeOf(dst.type), {b.scalar, bits.defined});
        else CopyLane({dst}, chosen, 0, i);
    }
}

void Reduce(Op op, const Local &dst, int64_t dstStride, Operand src, Extent extent)
{
    Begin("ReduceRepeat", {src}, extent);
    RequireType(dst.type, Is950() ? FLOATS | Of(I32, U32) : FLOATS);
    RequireRange("srcRepStride", src.repeatStride, 0, 65535);
    for (int64_t repeat = 0; repeat < extent.repeats; ++repeat) {
        Value total = Lane(src, repeat, 0);
        for (int64_t lane = 1; lane < extent.lanes; ++lane) {
            const Value next = Lane(src, repeat, lane);
            total = {Apply(op, total.number, next.number), total.defined && next.defined};
        }
        WriteValue(dst, repeat * dstStride * SizeOf(dst.type), total);
    }
}

}  // namespace standin
