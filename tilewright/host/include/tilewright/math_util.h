// The integer helpers of Ops::Base. A zero divisor gives the documented result, not a fault.
#pragma once

#include <cmath>
#include <limits>
#include <type_traits>

namespace Ops {
namespace Base {

template <typename T>
constexpr auto FloorDiv(T x, T y) -> std::enable_if_t<std::is_integral<T>::value, T>
{
    return y == 0 ? x : x / y;
}

template <typename T>
constexpr auto CeilDiv(T x, T y) -> std::enable_if_t<std::is_integral<T>::value, T>
{
    return y == 0 ? x : x / y + (x % y != 0 && (x < 0) == (y < 0));
}

template <typename T>
constexpr auto FloorAlign(T x, T unit) -> std::enable_if_t<std::is_integral<T>::value, T>
{
    return unit == 0 ? 0 : x / unit * unit;
}

template <typename T>
constexpr auto CeilAlign(T x, T unit) -> std::enable_if_t<std::is_integral<T>::value, T>
{
    return CeilDiv(x, unit) * unit;
}

template <typename T>
auto IsFloatEqual(T a, T b) -> std::enable_if_t<std::is_floating_point<T>::value, bool>
{
    return std::fabs(a - b) <= std::numeric_limits<T>::epsilon();
}

inline uint64_t LastPow2(uint64_t n) { return n == 0 ? 0 : uint64_t{1} << (63 - __builtin_clzll(n)); }

}  // namespace Base
}  // namespace Ops
