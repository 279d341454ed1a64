// What the evaluator knows of the vendor's headers, beyond the calls that it models itself.
// The copy descriptors are not here: they are made from their definitions in cost_model.isa.

#define GM_ADDR uint8_t *
#define GET_TILING_DATA(name, from) __tiling_type__ name = __tiling__()
#define GET_TILING_DATA_WITH_STRUCT(type, name, from) type name = __tiling__()
#define GET_TILING_DATA_PTR_WITH_STRUCT(type, name, from) type *name = __tiling__()
#define GET_TILING_DATA_MEMBER(type, member, name, from) \
    type name##_owner = __tiling__(); auto &name = name##_owner.member
#define REGISTER_TILING_DEFAULT(type) using __tiling_type__ = type
#define BEGIN_TILING_DATA_DEF(name) struct name {
#define TILING_DATA_FIELD_DEF(type, name) type name
#define TILING_DATA_FIELD_DEF_ARR(type, size, name) type name[size]
#define TILING_DATA_FIELD_DEF_STRUCT(type, name) type name
#define END_TILING_DATA_DEF };
#define TILING_KEY_IS(key) __key_is__(key)
#define TILING_KEY_VAR tilingKey
// Each template parameter of a key is {kind, bits, declared values}; see evaluator/keys.py.
#define ASCENDC_TPL_ARGS_DECL(op, ...) auto __tpl_parameters__() { return {__VA_ARGS__}; }
#define ASCENDC_TPL_BOOL_DECL(...) {0, 1}
#define ASCENDC_TPL_DTYPE_DECL(...) {0, 8}
#define ASCENDC_TPL_FORMAT_DECL(...) {0, 8}
#define ASCENDC_TPL_KERNEL_TYPE_DECL(...) {0, 8}
#define ASCENDC_TPL_UINT_DECL(name, bits, ...) {1, bits, __VA_ARGS__}
#define ASCENDC_TPL_DATATYPE_DECL(...) {2, 8}
#define ASCENDC_TPL_SEL(...)
#define ASCENDC_TPL_1_BW 1
#define ASCENDC_TPL_2_BW 2
#define ASCENDC_TPL_4_BW 4
#define ASCENDC_TPL_8_BW 8
#define ASCENDC_TPL_UI_RANGE 0
#define ASCENDC_TPL_UI_LIST 1
#define ASCENDC_TPL_UI_MIX 2
#define ASCEND_IS_AIV (g_coreType == AIV)
#define ASCEND_IS_AIC (g_coreType == AIC)
#define ASCEND_IS_NOT_AIV (g_coreType != AIV)
#define ASCEND_IS_NOT_AIC (g_coreType != AIC)
#define REGIST_MATMUL_OBJ(...) if (__register_matmuls__(__VA_ARGS__)) return
#define REGIST_CUBE_OBJ(...) REGIST_MATMUL_OBJ(__VA_ARGS__)
#define ASCENDC_ASSERT(...)
#define ASCENDC_DEBUG_ASSERT(...)
#define ASSERT(...)
#define assert(...)
#define ascendc_assert(...)
#define static_assert(...)
#define set_flag(from, to, id) AscendC::SetFlag<from, to>(id)
#define wait_flag(from, to, id) AscendC::WaitFlag<from, to>(id)
#define pipe_barrier(pipe) AscendC::PipeBarrier<pipe>()
#define likely(x) (x)
#define unlikely(x) (x)
#define __builtin_expect(x, expected) (x)

namespace __built_in__ {
constexpr int32_t MIX = 0, AIC = 1, AIV = 2;
constexpr uint16_t ONE_BLK_SIZE = 32, ONE_BLOCK_SIZE = 32;
constexpr uint16_t ONE_REPEAT_BYTE_SIZE = 256, DEFAULT_C0_SIZE = 32;
constexpr int32_t BLOCK_CUBE = 16, DEFAULT_BLK_NUM = 8, MAX_REPEAT_TIMES = 255, K_MAX_DIM = 8;
constexpr uint8_t DEFAULT_BLK_STRIDE = 1, DEFAULT_REPEAT_STRIDE = 8;
constexpr int32_t EVENT_ID0 = 0, EVENT_ID1 = 1, EVENT_ID2 = 2, EVENT_ID3 = 3;
constexpr int32_t EVENT_ID4 = 4, EVENT_ID5 = 5, EVENT_ID6 = 6, EVENT_ID7 = 7;
constexpr uint8_t UINT8_MAX = 255;
constexpr uint16_t UINT16_MAX = 65535;
constexpr int32_t INT32_MAX = 2147483647;
constexpr uint32_t UINT32_MAX = 4294967295u;
constexpr int32_t INT8_MAX = 127, INT8_MIN = -128, INT16_MAX = 32767, INT16_MIN = -32768;
constexpr int32_t INT32_MIN = -INT32_MAX - 1, INT_MAX = INT32_MAX, INT_MIN = INT32_MIN;
constexpr int64_t INT64_MAX = 9223372036854775807, INT64_MIN = -INT64_MAX - 1;
constexpr uint64_t UINT64_MAX = 18446744073709551615u, FULL_MASK = UINT64_MAX;
constexpr uint64_t MASK_PLACEHOLDER = 0, MASK_PLACEHOLDER_LIST[2] = {0, 0};
constexpr float FLT_MAX = 3.402823466e38f, FLT_MIN = 1.175494351e-38f, FLT_EPSILON = 1.1920929e-7f;
constexpr float INFINITY = __builtin_inff(), NAN = __builtin_nanf("");
constexpr int32_t ONE_BYTE_BIT_SIZE = 8, NCHW_CONV_ADDR_LIST_SIZE = 16, BYTE_PER_FRACTAL = 512;
constexpr int32_t ONE_BLK_FLOAT_NUM = 8, ONE_BLK_HALF_NUM = 16, DEFAULT_DATA_COPY_STRIDE = 0;
constexpr int32_t ONE_REPEAT_FLOAT_SIZE = 64, ONE_REPEAT_HALF_SIZE = 128;
constexpr int32_t B32_DATA_NUM_PER_BLOCK = 8, B16_DATA_NUM_PER_BLOCK = 16;
constexpr int32_t B32_DATA_NUM_PER_REPEAT = 64, B16_DATA_NUM_PER_REPEAT = 128;
constexpr int32_t B32_BYTE_SIZE = 4, B16_BYTE_SIZE = 2, B8_BYTE_SIZE = 1;
constexpr uint8_t HALF_DEFAULT_REPEAT_STRIDE = 4, ONE_FOURTH_DEFAULT_REPEAT_STRIDE = 2;
constexpr uint8_t DEFAULT_DATA_COPY_NBURST = 1, MRG_SORT_ELEMENT_LEN = 4, PAD_SIZE = 4;
constexpr int32_t HALF_FACTOR = 2;
constexpr uint32_t BRCB_BROADCAST_NUMBER = 8, CACHE_LINE_SIZE = 64, F32_NEG_INF = 0xff800000;
using event_t = int32_t;
using TEventID = int8_t;

template <class T, T v> struct integral_constant { static constexpr T value = v; };
using true_type = integral_constant<bool, true>;
using false_type = integral_constant<bool, false>;
template <class A, class B> struct is_same { static constexpr bool value = __same__<A, B>(); };
template <class A, class B> using IsSameType = is_same<A, B>;
template <class A, class B> constexpr bool is_same_v = __same__<A, B>();
template <class... All> constexpr bool is_one_of_v = __same__<All...>();
template <class... All> constexpr bool SupportType() { return __same__<All...>(); }
template <bool C, class A, class B> using conditional_t = decltype(__pick__<C, A, B>());
template <bool C, class A, class B> struct conditional { using type = conditional_t<C, A, B>; };
template <bool C, class A, class B> using Conditional = conditional<C, A, B>;
template <bool C, class T = void> using enable_if_t = decltype(__pick__<C, T>());
template <bool C, class T = void> struct enable_if { using type = enable_if_t<C, T>; };

using TrueType = true_type;
using FalseType = false_type;
template <bool v> using bool_constant = integral_constant<bool, v>;

// __kind__ is 0 for an unsigned integer, 1 for a signed one, 2 for a floating type, 3 for a class,
// 4 for a pointer and 5 for a pointer to a method.
template <class T> constexpr bool is_class_v = __kind__<T>() == 3;
template <class T> constexpr bool is_pointer_v = __kind__<T>() == 4;
template <class T> constexpr bool is_member_function_pointer_v = __kind__<T>() == 5;
template <class T> constexpr bool is_void_v = __same__<T, void>();
template <class T> struct is_class { static constexpr bool value = is_class_v<T>; };
template <class T> struct is_pointer { static constexpr bool value = is_pointer_v<T>; };
template <class T> struct is_void { static constexpr bool value = is_void_v<T>; };
template <class T> struct is_member_function_pointer {
    static constexpr bool value = is_member_function_pointer_v<T>;
};
template <class T> constexpr bool is_integral_v = __kind__<T>() == 0 || __kind__<T>() == 1;
template <class T> constexpr bool is_unsigned_v = __kind__<T>() == 0;
template <class T> constexpr bool is_floating_point_v = __same__<T, float, double>();
template <class T> constexpr bool is_signed_v = __kind__<T>() == 1 || is_floating_point_v<T>;
template <class T> struct is_integral { static constexpr bool value = is_integral_v<T>; };
template <class T> struct is_unsigned { static constexpr bool value = is_unsigned_v<T>; };
template <class T> struct is_signed { static constexpr bool value = is_signed_v<T>; };
template <class T> struct is_floating_point { static constexpr bool value = is_floating_point_v<T>; };
template <class T> struct decay { using type = T; };
template <class T> using remove_cv = decay<T>;
template <class T> using remove_const = decay<T>;
template <class T> using remove_reference = decay<T>;
template <class T> using decay_t = T;
template <class T> using remove_cv_t = T;
template <class T> using remove_const_t = T;
template <class T> using remove_reference_t = T;
template <class T> using PrimT = T;
template <class T> struct numeric_limits {
    static constexpr bool is_half = __same__<T, half>();
    static T max() {
        if (__kind__<T>() == 2) return is_half ? 65504.0f : FLT_MAX;
        return UINT64_MAX >> (64 - 8 * sizeof(T) + __kind__<T>());
    }
    static T lowest() { return __kind__<T>() == 2 ? -max() : __kind__<T>() ? -max() - 1 : 0; }
    static T min() { return __kind__<T>() != 2 ? lowest() : is_half ? 6.103515625e-5f : FLT_MIN; }
    static T infinity() { return INFINITY; }
    static T quiet_NaN() { return NAN; }
};
template <class T> void swap(T &a, T &b) { T first = a; a = b; b = first; }

template <class T> struct vector {};

template <class A, class B> auto min(A a, B b) { return a < b ? a : b; }
template <class A, class B> auto max(A a, B b) { return a > b ? a : b; }
template <class A, class B> auto CeilDivision(A a, B b) { return b == 0 ? 0 : (a + b - 1) / b; }
template <class A, class B> auto Ceil(A a, B b) { return CeilDivision(a, b); }
template <class A, class B> auto DivCeil(A a, B b) { return CeilDivision(a, b); }
template <class A, class B> auto CeilDiv(A a, B b) { return CeilDivision(a, b); }
template <class A, class B> auto ceil_div(A a, B b) { return CeilDivision(a, b); }
template <class A, class B> auto AlignUp(A a, B b) { return CeilDivision(a, b) * b; }
template <class A, class B> auto CeilAlign(A a, B b) { return CeilDivision(a, b) * b; }
template <class A, class B> auto FloorDiv(A a, B b) { return b == 0 ? a : a / b; }
template <class A, class B> auto FloorAlign(A a, B b) { return b == 0 ? 0 : a / b * b; }
template <class A> auto AlignUp(A a) { return CeilDivision(a, 32) * 32; }
constexpr uint32_t GetUbBlockSize() { return 32; }
constexpr uint32_t GetVRegSize() { return 256; }
constexpr uint32_t GetDataBlockSizeInBytes() { return 32; }
constexpr uint32_t GetVecLen() { return 256; }
constexpr int32_t GetC0Size() { return 32; }
constexpr int32_t GetC0Count(int32_t bytes) { return 32 / bytes; }
constexpr int32_t GetBitSize(int32_t bytes) { return 8 * bytes; }

template <class T> struct TensorDesc {
    T *data;
    uint64_t index;
    void SetShapeAddr(uint64_t *shape) {}
    uint64_t GetDim() { return __axis__(data, -1); }
    uint64_t GetShape(uint32_t axis) { return __axis__(data, axis); }
    uint64_t GetIndex() { return index; }
    T *GetDataPtr() { return data; }
};
struct ListTensorDesc {
    uint8_t *list;
    ListTensorDesc() {}
    ListTensorDesc(void *data, uint32_t length = 0, uint32_t shapeSize = 0) { list = data; }
    void Init(void *data, uint32_t length = 0, uint32_t shapeSize = 0) { list = data; }
    uint32_t GetSize() { return __list_length__(list); }
    template <class T> T *GetDataPtr(uint32_t index) { return __list_member__(list, index); }
    template <class T> void GetDesc(TensorDesc<T> &desc, uint32_t index) {
        desc.data = GetDataPtr<T>(index);
        desc.index = index;
    }
};

// A trait is the number of registers that hold the tensor.
constexpr int32_t RegTraitNumOne = 1, RegTraitNumTwo = 2, VECTOR_REG_WIDTH = 256;
template <class T, int32_t trait = 1> struct RegTensor { using ActualT = T; };
struct UnalignReg {};
using UnalignRegForLoad = UnalignReg;
using UnalignRegForStore = UnalignReg;

struct UnaryRepeatParams {
    uint16_t dstBlkStride = 1, srcBlkStride = 1;
    uint8_t dstRepStride = 8, srcRepStride = 8;
};
struct BinaryRepeatParams {
    uint8_t dstBlkStride = 1, src0BlkStride = 1, src1BlkStride = 1;
    uint8_t dstRepStride = 8, src0RepStride = 8, src1RepStride = 8;
};
struct TransDataTo5HDParams {
    bool dstHighHalf = false, srcHighHalf = false;
    uint8_t repeatTimes = 1;
    uint16_t dstRepStride = 0, srcRepStride = 0;
};
struct BrcbRepeatParams { uint16_t dstBlkStride = 1, dstRepStride = 8; };
struct GatherMaskParams {
    uint8_t src0BlockStride = 1;
    uint16_t repeatTimes = 0, src0RepeatStride = 8;
    uint8_t src1RepeatStride = 8;
};
struct GatherRepeatParams { uint16_t dstBlkStride = 1, dstRepStride = 8; };
struct SumParams { uint32_t outter = 1, inner, n; };
using MeanParams = SumParams;
struct CumSumInfo { uint32_t outter, inner; };
struct TopKInfo { int32_t outter = 1, inner, n; };
struct SoftMaxShapeInfo { uint32_t srcM, srcK, oriSrcM, oriSrcK; };
struct SelectWithBytesMaskShapeInfo { uint32_t firstAxis, srcLastAxis, maskLastAxis; };
using DropOutShapeInfo = SelectWithBytesMaskShapeInfo;
struct DequantParams { uint32_t m, n, calCount; };
struct TransposeParamsExt { uint16_t nSize, cSize, hSize, wSize; int transposeType; };
struct PadParams { uint16_t leftPad, rightPad; int32_t padValue; };
struct UnPadParams { uint16_t leftPad, rightPad; };
struct MrgSort4Info {
    uint16_t elementLengths[4];
    bool ifExhaustedSuspension;
    uint16_t validBit, repeatTimes;
};
template <class T> struct MrgSortSrcList { LocalTensor<T> src1, src2, src3, src4; };
template <class T> uint32_t GetSortLen(uint32_t count) { return count * 8 / sizeof(T); }
template <class T> uint32_t GetSortOffset(uint32_t offset) { return offset * 8 / sizeof(T); }

template <class T, uint8_t dim> struct NdDmaParams { NdDmaLoopInfo<dim> loopInfo; T constantValue; };
template <class T, uint8_t dim> using MultiCopyParams = NdDmaParams<T, dim>;
struct NdDmaConfig {
    static constexpr uint16_t unsetPad = 0xffff;
    bool isNearestValueMode = false;
    uint16_t loopLpSize = 0xffff, loopRpSize = 0xffff;
    bool ascOptimize = false;
};
using MultiCopyConfig = NdDmaConfig;
constexpr NdDmaConfig kDefaultNdDmaConfig{};
constexpr NdDmaConfig kDefaultMultiCopyConfig{};
}
