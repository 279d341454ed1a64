// Stand-ins for the tiling helpers of the vendor's high-level APIs: temporary sizes and tilings.
//
// The vendor documents what each answer means, but not its formula. So each is an estimate of the
// right order of size, and it passes through StandIn.
#pragma once

#include "tilewright/matmul.h"

namespace optiling {

#define TILEWRIGHT_ENTRY(name) TILING_DATA_FIELD_DEF(uint32_t, name)
BEGIN_TILING_DATA_DEF(SoftMaxTiling)
TILEWRIGHT_SOFTMAX_FIELDS(TILEWRIGHT_ENTRY)
END_TILING_DATA_DEF;
BEGIN_TILING_DATA_DEF(LogSoftMaxTiling)
TILEWRIGHT_SOFTMAX_FIELDS(TILEWRIGHT_ENTRY)
END_TILING_DATA_DEF;
#undef TILEWRIGHT_ENTRY

#define TILEWRIGHT_ENTRY(Name) BEGIN_TILING_DATA_DEF(Name) END_TILING_DATA_DEF
TILEWRIGHT_OPAQUE_TILINGS(TILEWRIGHT_ENTRY)
#undef TILEWRIGHT_ENTRY

}  // namespace optiling

namespace tilewright {

constexpr int64_t kRepeatBytes = 256;

inline uint32_t Estimate(int64_t value) { return std::min<int64_t>(StandIn(value), UINT32_MAX); }

// The least is one vector repeat for each of a few intermediate results. The most is the whole
// tensor in float32 for each.
struct TemporarySizes {
    void Take(const ge::Shape &shape) { elements = std::max(elements, shape.GetShapeSize()); }
    void Take(ge::Shape &shape) { Take(static_cast<const ge::Shape &>(shape)); }
    void Take(uint32_t &number) { most = least, least = &number; }
    template <typename T>
    void Take(const T &)
    {}

    int64_t elements = 0;
    uint32_t *most = nullptr, *least = nullptr;
};

template <typename... Arguments>
uint32_t MaxSize(const Arguments &...arguments)
{
    TemporarySizes sizes;
    (sizes.Take(arguments), ...);
    return Estimate(3 * std::max(4 * sizes.elements, kRepeatBytes));
}

inline uint32_t MinSize() { return Estimate(3 * kRepeatBytes); }

// The helpers differ in their arguments, but the last two numbers are always the results.
template <typename... Arguments>
void MaxMinSizes(Arguments &...arguments)
{
    TemporarySizes sizes;
    (sizes.Take(arguments), ...);
    *sizes.most = MaxSize(arguments...);
    *sizes.least = MinSize();
}

inline int64_t LastAxis(const ge::Shape &shape) { return std::max<int64_t>(1, shape.GetDim(shape.GetDimNum() - 1)); }

// One row in float32, with room for its partial results.
inline int64_t SoftMaxRowBytes(const ge::Shape &shape) { return 4 * LastAxis(shape) + kRepeatBytes + 32; }

template <typename Plain>
auto FillSoftMax(const ge::Shape &shape, uint32_t typeBytes, uint32_t workBytes, Plain &tiling)
    -> decltype(void(tiling.srcM))
{
    const int64_t k = LastAxis(shape), m = shape.GetShapeSize() / k, block = 32 / std::max(1u, typeBytes);
    const int64_t rows = std::max<int64_t>(1, std::min(m, workBytes / SoftMaxRowBytes(shape)));
    tiling.srcM = tiling.outMaxM = m;
    tiling.srcK = tiling.splitK = k;
    tiling.srcSize = m * k;
    tiling.outMaxK = tiling.reduceK = Estimate(block);
    tiling.outMaxSize = Estimate(m * block);
    tiling.splitM = tiling.reduceM = Estimate(rows);
    tiling.splitSize = Estimate(rows * k);
    tiling.reduceSize = Estimate(rows * block);
    tiling.rangeM = Estimate(m / rows);
    tiling.tailM = Estimate(m % rows);
    tiling.tailSplitSize = Estimate(m % rows * k);
    tiling.tailReduceSize = Estimate(m % rows * block);
}

template <typename WithSetters>
auto FillSoftMax(const ge::Shape &shape, uint32_t typeBytes, uint32_t workBytes, WithSetters &tiling)
    -> decltype(void(tiling.get_srcM()))
{
    AscendC::tiling::SoftMaxTiling plain;
    FillSoftMax(shape, typeBytes, workBytes, plain);
#define TILEWRIGHT_ENTRY(name) tiling.set_##name(plain.name);
    TILEWRIGHT_SOFTMAX_FIELDS(TILEWRIGHT_ENTRY)
#undef TILEWRIGHT_ENTRY
}

}  // namespace tilewright

namespace AscendC {

using TensorShape = ge::Shape;
using TensorDataType = ge::DataType;

enum class SortType { RADIX_SORT, MERGE_SORT };
struct SortConfig {
    SortType type = SortType::RADIX_SORT;
    bool isDescend = false, hasSrcIndex = false, hasDstIndex = false;
};

constexpr uint32_t BLOCK_CUBE = 16;
constexpr uint32_t ONE_BLK_SIZE = 32;

enum class ReducePattern { AR, RA, R, ARA, ARAR, RAR, RARA };

enum TopKMode { TOPK_NORMAL, TOPK_NSMALL };
enum class TopKAlgo { RADIX_SELECT, MERGE_SORT };
enum class TopKOrder { UNSET, LARGEST, SMALLEST };
struct TopKConfig {
    TopKAlgo algo = TopKAlgo::MERGE_SORT;
    TopKOrder order = TopKOrder::UNSET;
    bool sorted = true;
};

#define TILEWRIGHT_SIZES(Name)                                                       \
    template <typename... Arguments>                                                 \
    bool Get##Name##MaxMinTmpSize(Arguments &&...arguments)                          \
    {                                                                                \
        return tilewright::MaxMinSizes(arguments...), true;                          \
    }                                                                                \
    inline void Get##Name##TmpBufferFactorSize(uint32_t, uint32_t &live, uint32_t &extra) \
    {                                                                                \
        live = tilewright::Estimate(3);                                              \
        extra = tilewright::Estimate(0);                                             \
    }
#define TILEWRIGHT_EACH(X)                                                                        \
    X(Acos) X(Acosh) X(Asin) X(Asinh) X(Atan) X(Atanh) X(Axpy) X(Ceil) X(Clamp) X(Cos) X(Cosh)    \
    X(CumSum) X(Digamma) X(Erf) X(Erfc) X(Exp) X(Floor) X(Fmod) X(Frac) X(Lgamma) X(Log) X(Log10) \
    X(Log2) X(Power) X(Round) X(Sign) X(Sin) X(Sinh) X(Tan) X(Tanh) X(Trunc) X(Xor) X(Gelu)       \
    X(GeGLU) X(ReGlu) X(Sigmoid) X(Silu) X(SwiGLU) X(Swish) X(AscendQuant) X(AscendDequant)       \
    X(AscendAntiQuant) X(BroadCast) X(DropOut) X(Pad) X(UnPad) X(Select) X(SelectWithBytesMask)   \
    X(Sum) X(Mean) X(ReduceSum) X(ReduceMax) X(ReduceMin) X(ReduceMean) X(ReduceProd)             \
    X(ReduceAny) X(ReduceAll) X(LayerNorm) X(Normalize) X(RmsNorm) X(WelfordUpdate)               \
    X(WelfordFinalize) X(Sort) X(TopK) X(AntiQuantize) X(Arange) X(ArithProgression)              \
    X(BatchNorm) X(BitwiseAnd) X(BitwiseNot) X(BitwiseOr) X(BitwiseXor) X(ConfusionTranspose)     \
    X(DeepNorm) X(Dequantize) X(Fma) X(GroupNorm) X(Hypot) X(IsInf) X(IsNan) X(LayerNormGrad)     \
    X(LayerNormGradBeta) X(LogicalAnd) X(LogicalAnds) X(LogicalNot) X(LogicalOr) X(LogicalOrs)    \
    X(LogicalXor) X(Quantize) X(ReduceXorSum) X(Rint) X(SinCos) X(SoftMaxFlashV3) X(Transpose)    \
    X(Where)
TILEWRIGHT_EACH(TILEWRIGHT_SIZES)
#undef TILEWRIGHT_SIZES
#undef TILEWRIGHT_EACH

#define TILEWRIGHT_SIZES(Name)                                    \
    template <typename... Arguments>                              \
    uint32_t Get##Name##MinTmpSize(const Arguments &...)          \
    {                                                             \
        return tilewright::MinSize();                             \
    }                                                             \
    template <typename... Arguments>                              \
    uint32_t Get##Name##MaxTmpSize(const Arguments &...arguments) \
    {                                                             \
        return tilewright::MaxSize(arguments...);                 \
    }
TILEWRIGHT_SIZES(AscendAntiQuant)
TILEWRIGHT_SIZES(DropOut)
TILEWRIGHT_SIZES(Gelu)
TILEWRIGHT_SIZES(Select)
TILEWRIGHT_SIZES(SelectWithBytesMask)
#undef TILEWRIGHT_SIZES

inline void GetSiluTmpSize(const ge::Shape &shape, uint32_t, bool, uint32_t &most, uint32_t &least)
{
    tilewright::MaxMinSizes(shape, most, least);
}

inline void GetSwishTmpSize(const ge::Shape &shape, uint32_t, bool, uint32_t &most, uint32_t &least)
{
    tilewright::MaxMinSizes(shape, most, least);
}

#define TILEWRIGHT_SIZES(Name)                                                                  \
    template <typename... Options>                                                              \
    uint32_t Get##Name##MinTmpSize(const ge::Shape &shape, const Options &...)                  \
    {                                                                                           \
        return tilewright::Estimate(tilewright::SoftMaxRowBytes(shape));                        \
    }                                                                                           \
    template <typename... Options>                                                              \
    uint32_t Get##Name##MaxTmpSize(const ge::Shape &shape, const Options &...)                  \
    {                                                                                           \
        const int64_t rows = shape.GetShapeSize() / tilewright::LastAxis(shape);                \
        return tilewright::Estimate(rows * tilewright::SoftMaxRowBytes(shape));                 \
    }
TILEWRIGHT_SIZES(SoftMax)
TILEWRIGHT_SIZES(SoftMaxGrad)
TILEWRIGHT_SIZES(SoftMaxFlash)
TILEWRIGHT_SIZES(SoftMaxFlashV2)
TILEWRIGHT_SIZES(LogSoftMax)
#undef TILEWRIGHT_SIZES

inline uint32_t GetSortTmpSize(const platform_ascendc::PlatformAscendC &, uint32_t elements, uint32_t)
{
    return tilewright::Estimate(int64_t{8} * elements);
}

inline uint32_t GetConcatTmpSize(const platform_ascendc::PlatformAscendC &, uint32_t, uint32_t)
{
    return tilewright::Estimate(0);
}

// Each of these fills a struct that has no fields here. Those that can fail always succeed.
#define TILEWRIGHT_ENTRY(Name)         \
    template <typename... Arguments>   \
    bool Name(const Arguments &...)    \
    {                                  \
        return true;                   \
    }
TILEWRIGHT_ENTRY(GetBatchNormNDTilingInfo)
TILEWRIGHT_ENTRY(GetConfusionTransposeOnlyTilingInfo)
TILEWRIGHT_ENTRY(GetConfusionTransposeTilingInfo)
TILEWRIGHT_ENTRY(GetDeepNormTilingInfo)
TILEWRIGHT_ENTRY(GetGroupNormNDTilingInfo)
TILEWRIGHT_ENTRY(GetLayerNormGradBetaNDTilingInfo)
TILEWRIGHT_ENTRY(GetLayerNormGradNDTilingInfo)
TILEWRIGHT_ENTRY(GetLayerNormNDTilingInfo)
TILEWRIGHT_ENTRY(GetLayerNormNDTillingInfo)
TILEWRIGHT_ENTRY(GetRmsNormTilingInfo)
TILEWRIGHT_ENTRY(GetTransposeTilingInfo)
TILEWRIGHT_ENTRY(PadTilingFunc)
TILEWRIGHT_ENTRY(TopKTilingFunc)
TILEWRIGHT_ENTRY(UnPadTilingFunc)
#undef TILEWRIGHT_ENTRY

// The answer depends on the split that the vendor chooses. It is false, and true in a variant.
template <typename Tiling>
bool IsBasicBlockInSoftMax(const Tiling &, uint32_t = 2)
{
    return tilewright::Estimate(0) != 0;
}

template <typename Tiling>
void LogSoftMaxTilingFunc(const ge::Shape &shape, uint32_t typeBytes, uint32_t workBytes, Tiling &tiling)
{
    tilewright::FillSoftMax(shape, typeBytes, workBytes, tiling);
}

template <typename Tiling>
void SoftMaxTilingFunc(const ge::Shape &shape, uint32_t typeBytes, uint32_t workBytes, Tiling &tiling)
{
    tilewright::FillSoftMax(shape, typeBytes, workBytes, tiling);
}

template <typename Tiling>
void SoftMaxGradTilingFunc(const ge::Shape &shape, uint32_t typeBytes, uint32_t workBytes,
                           Tiling &tiling, bool = false)
{
    tilewright::FillSoftMax(shape, typeBytes, workBytes, tiling);
}

template <typename Tiling>
void SoftMaxFlashTilingFunc(const ge::Shape &shape, uint32_t typeBytes, uint32_t workBytes,
                            Tiling &tiling, bool = false)
{
    tilewright::FillSoftMax(shape, typeBytes, workBytes, tiling);
}

template <typename Tiling>
void SoftMaxFlashV2TilingFunc(const ge::Shape &shape, uint32_t, uint32_t maxTypeBytes,
                              uint32_t workBytes, Tiling &tiling, bool = false, bool = false, bool = false)
{
    tilewright::FillSoftMax(shape, maxTypeBytes, workBytes, tiling);
}

template <typename Tiling>
void SoftMaxFlashV3TilingFunc(const ge::Shape &shape, uint32_t, uint32_t maxTypeBytes,
                              uint32_t workBytes, Tiling &tiling, bool, bool = false)
{
    tilewright::FillSoftMax(shape, maxTypeBytes, workBytes, tiling);
}

}  // namespace AscendC
