// Stand-ins for the tiling helpers of the vendor's high-level APIs: temporary sizes and softmax.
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
#undef TILEWRIGHT_ENTRY

// The fields of these are not documented. They have none here, so the kernel's values are unknown.
BEGIN_TILING_DATA_DEF(LayerNormTiling) END_TILING_DATA_DEF
BEGIN_TILING_DATA_DEF(LayerNormSeparateTiling) END_TILING_DATA_DEF
BEGIN_TILING_DATA_DEF(RmsNormTiling) END_TILING_DATA_DEF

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

// The helpers differ in their arguments, but the last two numbers are always the results.
template <typename... Arguments>
void MaxMinSizes(Arguments &...arguments)
{
    TemporarySizes sizes;
    (sizes.Take(arguments), ...);
    *sizes.most = Estimate(3 * std::max(4 * sizes.elements, kRepeatBytes));
    *sizes.least = Estimate(3 * kRepeatBytes);
}

inline int64_t LastAxis(const ge::Shape &shape) { return std::max<int64_t>(1, shape.GetDim(shape.GetDimNum() - 1)); }

// One row in float32, with room for its partial results.
inline int64_t SoftMaxRowBytes(const ge::Shape &shape) { return 4 * LastAxis(shape) + kRepeatBytes + 32; }

inline void FillSoftMax(const ge::Shape &shape, uint32_t typeBytes, uint32_t workBytes,
                        AscendC::tiling::SoftMaxTiling &tiling)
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

inline void FillSoftMax(const ge::Shape &shape, uint32_t typeBytes, uint32_t workBytes,
                        optiling::SoftMaxTiling &tiling)
{
    AscendC::tiling::SoftMaxTiling plain;
    FillSoftMax(shape, typeBytes, workBytes, plain);
#define TILEWRIGHT_ENTRY(name) tiling.set_##name(plain.name);
    TILEWRIGHT_SOFTMAX_FIELDS(TILEWRIGHT_ENTRY)
#undef TILEWRIGHT_ENTRY
}

}  // namespace tilewright

namespace AscendC {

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
    X(WelfordFinalize) X(Sort) X(TopK)
TILEWRIGHT_EACH(TILEWRIGHT_SIZES)
#undef TILEWRIGHT_SIZES
#undef TILEWRIGHT_EACH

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

template <typename... Arguments>
void GetLayerNormNDTilingInfo(const Arguments &...)
{}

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

}  // namespace AscendC
