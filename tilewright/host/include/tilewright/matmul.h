// A stand-in for the vendor's matmul tiling, whose search is not documented.
//
// The shapes, the bias flag and a split that the host fixes are exact. The rest is a plain, legal
// tiling, and it passes through StandIn.
#pragma once

#include <algorithm>

#include "tilewright/helper_structs.h"
#include "tilewright/op_impl.h"
#include "tilewright/platform.h"
#include "tilewright/tiling_data.h"

namespace optiling {

#define TILEWRIGHT_ENTRY(name) TILING_DATA_FIELD_DEF(int32_t, name)
BEGIN_TILING_DATA_DEF(TCubeTiling)
TILEWRIGHT_CUBE_FIELDS(TILEWRIGHT_ENTRY)
END_TILING_DATA_DEF;
#undef TILEWRIGHT_ENTRY

}  // namespace optiling

namespace matmul_tiling {

enum class TPosition {
    GM, A1, A2, B1, B2, C1, C2, CO1, CO2, VECIN, VECOUT, VECCALC, LCM = VECCALC, SPM, SHM = SPM, TSCM, MAX
};
enum class CubeFormat { ND, NZ, ZN, ZZ, NN, ND_ALIGN, SCALAR, VECTOR };
enum class MatrixTraverse { NOSET, FIRSTM, FIRSTN };
enum class MatrixMadType { NORMAL, HF32, MXMODE };
enum class DequantType { SCALAR, TENSOR };
enum class ScheduleType { INNER_PRODUCT, OUTER_PRODUCT, N_BUFFER_33 };

#define TILEWRIGHT_ENTRY(name, number, bits, spelling) name = number,
enum class DataType { TILEWRIGHT_DATA_TYPES(TILEWRIGHT_ENTRY) DT_MAX, DT_BFLOAT16 = DT_BF16 };
#undef TILEWRIGHT_ENTRY

struct PlatformInfo {
    platform_ascendc::SocVersion socVersion;
    uint64_t l1Size = 0, l0CSize = 0, ubSize = 0, l0ASize = 0, l0BSize = 0;
};

struct MatmulConfigParams {
    MatmulConfigParams(int32_t type = 1, bool cache = false,
                       ScheduleType schedule = ScheduleType::INNER_PRODUCT,
                       MatrixTraverse order = MatrixTraverse::NOSET, bool vectorNd2Nz = false)
        : mmConfigType(type), enableL1CacheUB(cache), scheduleType(schedule), traverse(order),
          enVecND2NZ(vectorNd2Nz)
    {}

    int32_t mmConfigType;
    bool enableL1CacheUB;
    ScheduleType scheduleType;
    MatrixTraverse traverse;
    bool enVecND2NZ;
};

// A setting that the stand-in does not follow. The fields that it could change are approximate.
#define TILEWRIGHT_ACCEPTED(Name)     \
    template <typename... Any>        \
    int32_t Name(const Any &...)      \
    {                                 \
        return 0;                     \
    }

class MatmulApiTilingBase {
public:
    MatmulApiTilingBase() = default;
    explicit MatmulApiTilingBase(const platform_ascendc::PlatformAscendC &) {}
    explicit MatmulApiTilingBase(const PlatformInfo &) {}

    int32_t SetAType(TPosition, CubeFormat, DataType type, bool = false) { return type_ = type, 0; }
    int32_t SetShape(int32_t m, int32_t n, int32_t k) { return shape_ = {m, n, k}, 0; }
    int32_t SetOrgShape(int32_t m, int32_t n, int32_t k) { return SetOrgShape(m, n, k, k); }
    int32_t SetOrgShape(int32_t m, int32_t n, int32_t ka, int32_t kb)
    {
        return whole_ = {m, n, ka}, kb_ = kb, 0;
    }
    int32_t SetSingleShape(int32_t m = -1, int32_t n = -1, int32_t k = -1) { return single_ = {m, n, k}, 0; }
    int32_t SetFixSplit(int32_t m = -1, int32_t n = -1, int32_t k = -1) { return base_ = {m, n, k}, 0; }
    int32_t SetDim(int32_t cores) { return cores_ = cores, 0; }
    int32_t SetBias(bool bias = false) { return bias_ = bias, 0; }
    int32_t EnableBias(bool bias = false) { return SetBias(bias); }
    void SetMatmulConfigParams(const MatmulConfigParams &) {}
    TILEWRIGHT_ACCEPTED(SetMatmulConfigParams)
    TILEWRIGHT_ACCEPTED(SetBType)
    TILEWRIGHT_ACCEPTED(SetCType)
    TILEWRIGHT_ACCEPTED(SetBiasType)
    TILEWRIGHT_ACCEPTED(SetBufferSpace)
    TILEWRIGHT_ACCEPTED(SetTraverse)
    TILEWRIGHT_ACCEPTED(SetMadType)
    TILEWRIGHT_ACCEPTED(SetDequantType)
    TILEWRIGHT_ACCEPTED(SetSplitRange)
    TILEWRIGHT_ACCEPTED(SetSingleRange)
    TILEWRIGHT_ACCEPTED(SetAlignSplit)
    TILEWRIGHT_ACCEPTED(SetDoubleBuffer)
    TILEWRIGHT_ACCEPTED(SetSparse)
    TILEWRIGHT_ACCEPTED(SetSplitK)
    TILEWRIGHT_ACCEPTED(EnableMultiCoreSplitK)
    TILEWRIGHT_ACCEPTED(SetALayout)
    TILEWRIGHT_ACCEPTED(SetBLayout)
    TILEWRIGHT_ACCEPTED(SetCLayout)
    TILEWRIGHT_ACCEPTED(SetBatchNum)
    TILEWRIGHT_ACCEPTED(SetScaleAType)
    TILEWRIGHT_ACCEPTED(SetScaleBType)
    TILEWRIGHT_ACCEPTED(SetBatchInfoForNormal)

    int32_t GetBaseM() const { return result_.baseM; }
    int32_t GetBaseN() const { return result_.baseN; }
    int32_t GetBaseK() const { return result_.baseK; }
    int32_t GetSingleShape(int32_t &m, int32_t &n, int32_t &k) const
    {
        return m = result_.singleCoreM, n = result_.singleCoreN, k = result_.singleCoreK, 0;
    }
    int32_t GetCoreNum(int32_t &cores, int32_t &alongM, int32_t &alongN) const
    {
        alongM = Parts(result_.M, result_.singleCoreM);
        alongN = Parts(result_.N, result_.singleCoreN);
        return cores = result_.usedCoreNum, 0;
    }

    int64_t GetTiling(AscendC::tiling::TCubeTiling &tiling)
    {
        const Sizes shape = Or(shape_, Or(whole_, single_)), whole = Or(whole_, shape);
        if (shape.m <= 0 || shape.n <= 0 || shape.k <= 0) {
            tilewright::LogError("matmul tiling: M, N and K are %d, %d and %d", shape.m, shape.n, shape.k);
            return -1;
        }
#define TILEWRIGHT_ENTRY(name) result_.name = tilewright::StandIn(0);
        TILEWRIGHT_CUBE_FIELDS(TILEWRIGHT_ENTRY)
#undef TILEWRIGHT_ENTRY
        result_.M = whole.m;
        result_.N = whole.n;
        result_.Ka = whole.k;
        result_.Kb = kb_ > 0 ? kb_ : whole.k;
        result_.isBias = bias_;
        SplitAcrossCores(shape);
        SplitIntoBlocks();
        tiling = result_;
        return 0;
    }
    int64_t GetTiling(optiling::TCubeTiling &tiling)
    {
        const int64_t status = GetTiling(result_);
#define TILEWRIGHT_ENTRY(name) tiling.set_##name(result_.name);
        TILEWRIGHT_CUBE_FIELDS(TILEWRIGHT_ENTRY)
#undef TILEWRIGHT_ENTRY
        return status;
    }

private:
    struct Sizes {
        int32_t m = -1, n = -1, k = -1;
    };

    static Sizes Or(Sizes given, Sizes other)
    {
        return {given.m < 0 ? other.m : given.m, given.n < 0 ? other.n : given.n,
                given.k < 0 ? other.k : given.k};
    }
    static int32_t Parts(int64_t size, int64_t part) { return part > 0 ? (size + part - 1) / part : 0; }
    static int32_t Aligned(int32_t size) { return Parts(size, 16) * 16; }
    static int32_t GivenOr(int32_t given, int32_t estimate)
    {
        return given > 0 ? given : tilewright::StandIn(estimate);
    }

    void SplitAcrossCores(Sizes shape)
    {
        const int32_t alongM = std::max(1, std::min(cores_, Parts(shape.m, 128)));
        const int32_t alongN = std::max(1, std::min(cores_ / alongM, Parts(shape.n, 128)));
        const Sizes share = {std::min(shape.m, Aligned(Parts(shape.m, alongM))),
                             std::min(shape.n, Aligned(Parts(shape.n, alongN))), shape.k};
        const Sizes given = cores_ > 1 ? single_ : Or(single_, shape);
        result_.singleCoreM = GivenOr(given.m, share.m);
        result_.singleCoreN = GivenOr(given.n, share.n);
        result_.singleCoreK = GivenOr(given.k, share.k);
        const int64_t used = int64_t{Parts(shape.m, result_.singleCoreM)} * Parts(shape.n, result_.singleCoreN);
        result_.usedCoreNum = cores_ > 1 ? tilewright::StandIn(std::min<int64_t>(cores_, used)) : 1;
    }

    // A base block that fills half of L0A or L0B, for double buffering.
    void SplitIntoBlocks()
    {
        const int64_t bytes = std::max<int64_t>(1, ge::GetSizeInBytes(1, static_cast<ge::DataType>(type_)));
        result_.baseM = GivenOr(base_.m, std::min(128, Aligned(result_.singleCoreM)));
        result_.baseN = GivenOr(base_.n, std::min(128, Aligned(result_.singleCoreN)));
        const int32_t longest = std::max({16, result_.baseM, result_.baseN});
        const int32_t fits = tilewright::ChipNumber("l0a") / 2 / bytes / longest / 16 * 16;
        result_.baseK = GivenOr(base_.k, std::max(16, std::min(fits, Aligned(result_.singleCoreK))));
        result_.stepM = result_.stepN = result_.stepKa = result_.stepKb = tilewright::StandIn(1);
        result_.batchM = result_.batchN = result_.singleBatchM = result_.singleBatchN = tilewright::StandIn(1);
        result_.depthA1 = result_.depthB1 = result_.dbL0A = result_.dbL0B = tilewright::StandIn(2);
        result_.dbL0C = tilewright::StandIn(1);
        const int64_t baseM = result_.baseM, baseN = result_.baseN;
        result_.shareL1Size = tilewright::StandIn(2 * (baseM + baseN) * result_.baseK * bytes);
        result_.shareL0CSize = tilewright::StandIn(baseM * baseN * 4);
    }

    Sizes shape_, whole_, single_, base_;
    int32_t kb_ = -1, cores_ = 1;
    bool bias_ = false;
    DataType type_ = DataType::DT_FLOAT16;
    AscendC::tiling::TCubeTiling result_;
};

#undef TILEWRIGHT_ACCEPTED

struct MatmulApiTiling : MatmulApiTilingBase {
    using MatmulApiTilingBase::MatmulApiTilingBase;
};
struct MultiCoreMatmulTiling : MatmulApiTilingBase {
    using MatmulApiTilingBase::MatmulApiTilingBase;
};
struct BatchMatmulTiling : MatmulApiTilingBase {
    using MatmulApiTilingBase::MatmulApiTilingBase;
};

struct SysTilingTempBufSize {
    int32_t ubSize = 0, l1Size = 0, l0cSize = 0;
};

}  // namespace matmul_tiling

// The local memory that the Matmul library takes for a tiling.
#define TILEWRIGHT_ENTRY(Name)                                                                               \
    inline int32_t Name(optiling::TCubeTiling &tiling, matmul_tiling::SysTilingTempBufSize &sizes)           \
    {                                                                                                        \
        return sizes = {int32_t(tilewright::StandIn(0)), tiling.get_shareL1Size(), tiling.get_shareL0CSize()}, 0; \
    }                                                                                                        \
    inline int32_t Name##V2(AscendC::tiling::TCubeTiling &tiling, matmul_tiling::SysTilingTempBufSize &sizes) \
    {                                                                                                        \
        return sizes = {int32_t(tilewright::StandIn(0)), tiling.shareL1Size, tiling.shareL0CSize}, 0;        \
    }
TILEWRIGHT_ENTRY(MatmulGetTmpBufSize)
TILEWRIGHT_ENTRY(MultiCoreMatmulGetTmpBufSize)
TILEWRIGHT_ENTRY(BatchMatmulGetTmpBufSize)
#undef TILEWRIGHT_ENTRY
