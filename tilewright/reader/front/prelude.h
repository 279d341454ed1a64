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
#define ASCENDC_ASSERT(...)
#define ASCENDC_DEBUG_ASSERT(...)
#define ASSERT(...)
#define assert(...)
#define ascendc_assert(...)
#define static_assert(...)
#define likely(x) (x)
#define unlikely(x) (x)
#define __builtin_expect(x, expected) (x)

namespace __built_in__ {
constexpr int32_t MIX = 0, AIC = 1, AIV = 2;
constexpr uint16_t ONE_BLK_SIZE = 32, ONE_REPEAT_BYTE_SIZE = 256, DEFAULT_C0_SIZE = 32;
constexpr int32_t BLOCK_CUBE = 16, DEFAULT_BLK_NUM = 8, MAX_REPEAT_TIMES = 255, K_MAX_DIM = 8;
constexpr uint8_t DEFAULT_BLK_STRIDE = 1, DEFAULT_REPEAT_STRIDE = 8;
constexpr int32_t EVENT_ID0 = 0, EVENT_ID1 = 1, EVENT_ID2 = 2, EVENT_ID3 = 3;
constexpr int32_t EVENT_ID4 = 4, EVENT_ID5 = 5, EVENT_ID6 = 6, EVENT_ID7 = 7;
constexpr uint8_t UINT8_MAX = 255;
constexpr uint16_t UINT16_MAX = 65535;
constexpr int32_t INT32_MAX = 2147483647;
constexpr uint32_t UINT32_MAX = 4294967295u;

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
constexpr uint32_t GetDataBlockSizeInBytes() { return 32; }
constexpr uint32_t GetVecLen() { return 256; }

struct ListTensorDesc {
    uint8_t *list;
    ListTensorDesc() {}
    ListTensorDesc(void *data, uint32_t length = 0, uint32_t shapeSize = 0) { list = data; }
    void Init(void *data, uint32_t length = 0, uint32_t shapeSize = 0) { list = data; }
    uint32_t GetSize() { return __list_length__(list); }
    template <class T> T *GetDataPtr(uint32_t index) { return __list_member__(list, index); }
};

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
