// What the evaluator knows of the vendor's headers for the cube, beside prelude.h.
// The structs that are plain lists of fields are made from their definitions in cost_model.isa.
// A struct holds only the members that change what is read or written, or how long that takes.

namespace __built_in__ {
struct MmadParams {
    uint16_t m = 0, n = 0, k = 0;
    uint8_t unitFlag = 0;
    bool cmatrixSource = false, cmatrixInitVal = true;
};
struct LoadData3DParamsV2Pro { uint16_t channelSize = 0; bool enTranspose = false, enSmallK = false,
    filterSizeW = false, filterSizeH = false, fMatrixCtrl = false; uint64_t extConfig = 0, filterConfig = 0; };
struct LoadDataRepeatParam { uint16_t repeatStride = 0; uint8_t repeatTime = 1, repeatMode = 0; uint16_t dstStride = 0; };
using LoadDataRepeatParamWithStride = LoadDataRepeatParam;

template <class T> struct InitConstValueParams {
    InitConstValueParams() {}
    InitConstValueParams(uint16_t repeats, T value) { repeatTimes = repeats; }
    InitConstValueParams(uint16_t repeats, uint16_t blocks, uint16_t gap, T value) {
        repeatTimes = repeats, blockNum = blocks;
    }
    uint16_t repeatTimes = 0, blockNum = 0;
};

struct DataCopyCO12DstParams {
    uint16_t nSize = 0, mSize = 0;
    uint32_t dstStride = 0;
    uint16_t srcStride = 0;
    int quantPre = QuantMode_t::NoQuant;
    uint8_t reluPre = 0;
    bool channelSplit = false, nz2ndEn = false;
    uint8_t unitFlag = 0;
};
struct FixpipeConfig { int format; bool isToUB = false; };
constexpr FixpipeConfig CFG_NZ = {CO2Layout::NZ};
constexpr FixpipeConfig CFG_ROW_MAJOR = {CO2Layout::ROW_MAJOR};
constexpr FixpipeConfig CFG_COLUMN_MAJOR = {CO2Layout::COLUMN_MAJOR};
struct Nz2NdParams {
    uint16_t ndNum = 1, srcNdStride = 0;
    uint32_t dstNdStride = 0;
    uint16_t srcNzC0Stride = 0, dnNum = 1, srcNzMatrixStride = 0;
    uint32_t dstDnMatrixStride = 0;
};
using Nz2DnParams = Nz2NdParams;
template <int format = 0> struct FixpipeParamsArch3510 {
    uint16_t nSize = 0, mSize = 0, srcStride = 0;
    uint32_t dstStride = 0;
    int quantPre = QuantMode_t::NoQuant;
    uint64_t deqScalar;
    bool reluEn = false, isChannelSplit = false, subBlockId = false;
    uint8_t unitFlag = 0, dualDstCtl = 0;
    Nz2NdParams params;
};
template <int format = 0> using FixpipeParamsC310 = FixpipeParamsArch3510<format>;
using FixpipeParamsM300 = FixpipeParamsV220;

// The Matmul library. Its objects and its tiling API are in evaluator/vendor/matmul.

struct TCubeTiling {
    int32_t usedCoreNum, M, N, Ka, Kb, singleCoreM, singleCoreN, singleCoreK, baseM, baseN, baseK;
    int32_t depthA1, depthB1, stepM, stepN, isBias, transLength, iterateOrder, shareMode, shareL1Size;
    int32_t shareL0CSize, shareUbSize, batchM, batchN, singleBatchM, singleBatchN, stepKa, stepKb;
    int32_t depthAL1CacheUB, depthBL1CacheUB, dbL0A, dbL0B, dbL0C;
    int32_t ALayoutInfoB, ALayoutInfoS, ALayoutInfoN, ALayoutInfoG, ALayoutInfoD;
    int32_t BLayoutInfoB, BLayoutInfoS, BLayoutInfoN, BLayoutInfoG, BLayoutInfoD;
    int32_t CLayoutInfoB, CLayoutInfoS1, CLayoutInfoN, CLayoutInfoG, CLayoutInfoS2, BatchNum, mxTypePara;
};

template <int POSITION, int FORMAT, class TYPE, bool ISTRANS = false, int LAYOUT = LayoutMode::NONE,
          bool IBSHARE = false, int SOURCE = TPosition::GM>
struct MatmulType {
    static constexpr int pos = POSITION, format = FORMAT, layout = LAYOUT;
    static constexpr bool isTrans = ISTRANS, ibShare = IBSHARE;
    using T = TYPE;
};
template <auto COPY_OUT = 0, auto COPY_A = 0, auto COPY_B = 0> struct MatmulCallBackFunc {};

struct MatmulConfig {
    bool doNorm = false, doBasicBlock = false, doMultiDataLoad = false;
    uint32_t basicM = 0, basicN = 0, basicK = 0;
    bool intrinsicsCheck = false, isNBatch = false, enVecND2NZ = false, doSpecialBasicBlock = false;
    uint32_t doMTE2Preload = 0, singleCoreM = 0, singleCoreN = 0, singleCoreK = 0;
    uint32_t stepM = 0, stepN = 0, baseMN = 0, singleCoreMN = 0;
    bool enUnitFlag = true, isPerTensor = false, hasAntiQuantOffset = false, doIBShareNorm = false;
    bool doSpecialMDL = false, isPartialOutput = false, enableMixDualMaster = false;
    bool enableKdimReorderLoad = false;
};
template <class... Rest> MatmulConfig GetIBShareNormConfig(Rest... rest) { return {.doIBShareNorm = true}; }
template <class... Rest> MatmulConfig GetSpecialMDLConfig(Rest... rest) {
    return {.enUnitFlag = false, .doSpecialMDL = true};
}
template <class... Rest> MatmulConfig GetBasicConfig(uint32_t m, uint32_t n, uint32_t k, Rest... rest) {
    return {.doBasicBlock = true, .basicM = m, .basicN = n, .basicK = k, .enUnitFlag = false};
}
MatmulConfig GetNormalConfig(bool = false, bool = false, bool = false, int = 0, bool = true, int = 0,
                             int = 0, bool unitFlag = true, bool dual = false, int = 0) {
    return {.doNorm = true, .enUnitFlag = unitFlag, .enableMixDualMaster = dual};
}
MatmulConfig GetMDLConfig(bool = false, bool = false, uint32_t = 0, bool = false, bool = false,
                          bool = false, bool unitFlag = false, bool = true, bool = true, bool = false,
                          bool dual = false, bool reorder = false, bool = false) {
    return {.doMultiDataLoad = true, .enUnitFlag = unitFlag, .enableMixDualMaster = dual,
            .enableKdimReorderLoad = reorder};
}
constexpr MatmulConfig CFG_NORM = GetNormalConfig();
constexpr MatmulConfig CFG_MDL = GetMDLConfig();
constexpr MatmulConfig CFG_IBSHARE_NORM = GetIBShareNormConfig();
constexpr MatmulConfig MM_CFG_BB = GetBasicConfig(128, 128, 128);

struct MatmulShapeParams { uint32_t singleCoreM, singleCoreN, singleCoreK, basicM, basicN, basicK; };
struct MatmulQuantParams { bool isPerTensor, hasAntiQuantOffset; };
struct MatmulBatchParams { bool isNBatch; int batchMode; bool isBiasBatch; int bmmOutMode; };
struct MatmulBiasParams { bool enableSetBias; };
struct MatmulFuncParams {
    bool intrinsicsCheck, enVecND2NZ, enableDoubleCache, enableL1CacheUB;
    uint32_t doMTE2Preload;
    int iterateOrder, scheduleType;
    bool enableReuse, enableUBReuse, isPartialOutput, isA2B2Shared, isEnableChannelSplit;
    bool enableKdimReorderLoad;
};
template <class T> void __configure__(MatmulConfig &config, T part) {
    if (__same__<T, MatmulShapeParams>()) {
        config.singleCoreM = part.singleCoreM, config.singleCoreN = part.singleCoreN;
        config.singleCoreK = part.singleCoreK;
        config.basicM = part.basicM, config.basicN = part.basicN, config.basicK = part.basicK;
    }
    if (__same__<T, MatmulFuncParams>()) {
        config.isPartialOutput = part.isPartialOutput;
        config.enableKdimReorderLoad = part.enableKdimReorderLoad;
    }
}
template <int mode, class... Parts> MatmulConfig GetMMConfig(Parts... parts) {
    MatmulConfig config = mode == MatmulConfigMode::CONFIG_MDL ? CFG_MDL : CFG_NORM;
    if (mode == MatmulConfigMode::CONFIG_SPECIALMDL) config = GetSpecialMDLConfig();
    (__configure__(config, parts), ...);
    return config;
}

// -1 leaves a field to the tiling that the object is given when it runs.
struct MatmulApiStaticTiling {
    int32_t usedCoreNum = -1, M = -1, N = -1, Ka = -1, Kb = -1;
    int32_t singleCoreM = -1, singleCoreN = -1, singleCoreK = -1, baseM = -1, baseN = -1, baseK = -1;
    int32_t depthA1 = -1, depthB1 = -1, stepM = -1, stepN = -1, stepKa = -1, stepKb = -1;
    int32_t isBias = -1, iterateOrder = -1, dbL0A = -1, dbL0B = -1, dbL0C = -1;
    MatmulConfig cfg = CFG_NORM;
};
template <class A, class B, class C, class Bias>
MatmulApiStaticTiling GetMatmulApiTiling(MatmulConfig config, int32_t l1Size = 0) {
    MatmulApiStaticTiling tiling;
    tiling.cfg = config;
    if (config.basicM && config.basicN && config.basicK) {
        tiling.baseM = config.basicM, tiling.baseN = config.basicN, tiling.baseK = config.basicK;
    }
    if (config.singleCoreM && config.singleCoreN && config.singleCoreK) {
        tiling.M = tiling.singleCoreM = config.singleCoreM;
        tiling.N = tiling.singleCoreN = config.singleCoreN;
        tiling.Ka = tiling.Kb = tiling.singleCoreK = config.singleCoreK;
        tiling.iterateOrder = 0, tiling.dbL0C = 1;
    }
    return tiling;
}
}
