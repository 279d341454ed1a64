// Status codes, data types and formats. The numbers are the vendor's: attributes hold them.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

// The vendor's name, its number, bits per element, and the name in a case.
#define TILEWRIGHT_DATA_TYPES(X)                \
    X(DT_FLOAT, 0, 32, "float32")               \
    X(DT_FLOAT16, 1, 16, "float16")             \
    X(DT_INT8, 2, 8, "int8")                    \
    X(DT_INT32, 3, 32, "int32")                 \
    X(DT_UINT8, 4, 8, "uint8")                  \
    X(DT_INT16, 6, 16, "int16")                 \
    X(DT_UINT16, 7, 16, "uint16")               \
    X(DT_UINT32, 8, 32, "uint32")               \
    X(DT_INT64, 9, 64, "int64")                 \
    X(DT_UINT64, 10, 64, "uint64")              \
    X(DT_DOUBLE, 11, 64, "float64")             \
    X(DT_BOOL, 12, 8, "bool")                   \
    X(DT_STRING, 13, 0, "string")               \
    X(DT_DUAL_SUB_INT8, 14, 8, "dual_sub_int8") \
    X(DT_DUAL_SUB_UINT8, 15, 8, "dual_sub_uint8") \
    X(DT_COMPLEX64, 16, 64, "complex64")        \
    X(DT_COMPLEX128, 17, 128, "complex128")     \
    X(DT_QINT8, 18, 8, "qint8")                 \
    X(DT_QINT16, 19, 16, "qint16")              \
    X(DT_QINT32, 20, 32, "qint32")              \
    X(DT_QUINT8, 21, 8, "quint8")               \
    X(DT_QUINT16, 22, 16, "quint16")            \
    X(DT_RESOURCE, 23, 64, "resource")          \
    X(DT_STRING_REF, 24, 0, "string_ref")       \
    X(DT_DUAL, 25, 40, "dual")                  \
    X(DT_VARIANT, 26, 64, "variant")            \
    X(DT_BF16, 27, 16, "bfloat16")              \
    X(DT_UNDEFINED, 28, 0, "undefined")         \
    X(DT_INT4, 29, 4, "int4")                   \
    X(DT_UINT1, 30, 1, "uint1")                 \
    X(DT_INT2, 31, 2, "int2")                   \
    X(DT_UINT2, 32, 2, "uint2")                 \
    X(DT_COMPLEX32, 33, 32, "complex32")        \
    X(DT_HIFLOAT8, 34, 8, "hifloat8")           \
    X(DT_FLOAT8_E5M2, 35, 8, "float8_e5m2")     \
    X(DT_FLOAT8_E4M3FN, 36, 8, "float8_e4m3fn") \
    X(DT_FLOAT8_E8M0, 37, 8, "float8_e8m0")     \
    X(DT_FLOAT6_E3M2, 38, 6, "float6_e3m2")     \
    X(DT_FLOAT6_E2M3, 39, 6, "float6_e2m3")     \
    X(DT_FLOAT4_E2M1, 40, 4, "float4_e2m1")     \
    X(DT_FLOAT4_E1M2, 41, 4, "float4_e1m2")     \
    X(DT_HIFLOAT4, 42, 4, "hifloat4")

// In the order of their numbers, from 0.
#define TILEWRIGHT_FORMATS(X)                                                                     \
    X(NCHW) X(NHWC) X(ND) X(NC1HWC0) X(FRACTAL_Z) X(NC1C0HWPAD) X(NHWC1C0) X(FSR_NCHW)            \
    X(FRACTAL_DECONV) X(C1HWNC0) X(FRACTAL_DECONV_TRANSPOSE) X(FRACTAL_DECONV_SP_STRIDE_TRANS)    \
    X(NC1HWC0_C04) X(FRACTAL_Z_C04) X(CHWN) X(FRACTAL_DECONV_SP_STRIDE8_TRANS) X(HWCN)            \
    X(NC1KHKWHWC0) X(BN_WEIGHT) X(FILTER_HWCK) X(HASHTABLE_LOOKUP_LOOKUPS)                        \
    X(HASHTABLE_LOOKUP_KEYS) X(HASHTABLE_LOOKUP_VALUE) X(HASHTABLE_LOOKUP_OUTPUT)                 \
    X(HASHTABLE_LOOKUP_HITS) X(C1HWNCoC0) X(MD) X(NDHWC) X(FRACTAL_ZZ) X(FRACTAL_NZ) X(NCDHW)     \
    X(DHWCN) X(NDC1HWC0) X(FRACTAL_Z_3D) X(CN) X(NC) X(DHWNC) X(FRACTAL_Z_3D_TRANSPOSE)           \
    X(FRACTAL_ZN_LSTM) X(FRACTAL_Z_G) X(RESERVED) X(ALL) X(NULL) X(ND_RNN_BIAS) X(FRACTAL_ZN_RNN) \
    X(NYUV) X(NYUV_A) X(NCL) X(FRACTAL_Z_WINO) X(C1HWC0) X(FRACTAL_NZ_C0_16) X(FRACTAL_NZ_C0_32)  \
    X(FRACTAL_NZ_C0_2) X(FRACTAL_NZ_C0_4) X(FRACTAL_NZ_C0_8)

namespace ge {

// Host code with `using namespace ge` relies on these.
using std::function;
using std::map;
using std::shared_ptr;
using std::string;
using std::vector;

using char_t = char;
using float32_t = float;
using float64_t = double;
using graphStatus = uint32_t;
using Status = uint32_t;

constexpr graphStatus GRAPH_SUCCESS = 0;
constexpr graphStatus GRAPH_FAILED = 0xFFFFFFFF;
constexpr graphStatus GRAPH_NOT_CHANGED = 1343242304;
constexpr graphStatus GRAPH_PARAM_INVALID = 50331649;
constexpr graphStatus GRAPH_PARAM_OUT_OF_RANGE = 50331644;
constexpr graphStatus GRAPH_NULL_PTR = 50331538;
constexpr graphStatus GRAPH_MEMCPY_FAILED = 50331537;
constexpr graphStatus GRAPH_MEMSET_FAILED = 50331536;
constexpr Status SUCCESS = 0;
constexpr Status FAILED = 0xFFFFFFFF;
constexpr int64_t UNKNOWN_DIM = -1;
constexpr int64_t UNKNOWN_DIM_NUM = -2;

// The size of a type narrower than a byte is reported as this plus its bits.
constexpr int32_t kDataTypeSizeBitOffset = 1000;

#define TILEWRIGHT_ENTRY(name, number, bits, spelling) name = number,
enum DataType { TILEWRIGHT_DATA_TYPES(TILEWRIGHT_ENTRY) DT_MAX };
#undef TILEWRIGHT_ENTRY

#define TILEWRIGHT_ENTRY(name) FORMAT_##name,
enum Format { TILEWRIGHT_FORMATS(TILEWRIGHT_ENTRY) FORMAT_END, FORMAT_MAX = 0xff };
#undef TILEWRIGHT_ENTRY

int GetSizeByDataType(DataType type);
int64_t GetSizeInBytes(int64_t elements, DataType type);
const char *GetFormatName(Format format);
inline int32_t GetPrimaryFormat(int32_t format) { return format & 0xff; }
inline int32_t GetSubFormat(int32_t format) { return (format >> 8) & 0xffff; }
inline bool HasSubFormat(int32_t format) { return GetSubFormat(format) > 0; }

class AscendString {
public:
    AscendString(const char *text = "") : text_(text ? text : "") {}
    const char *GetString() const { return text_.c_str(); }
    size_t GetLength() const { return text_.size(); }
    bool operator==(const AscendString &other) const { return text_ == other.text_; }
    bool operator!=(const AscendString &other) const { return text_ != other.text_; }
    bool operator<(const AscendString &other) const { return text_ < other.text_; }

private:
    std::string text_;
};

struct TypeUtils {
    static bool GetDataTypeLength(DataType type, uint32_t &length);
    static std::string DataTypeToSerialString(DataType type);
    static std::string FormatToSerialString(Format format) { return GetFormatName(format); }
    static AscendString DataTypeToAscendString(DataType type)
    {
        return DataTypeToSerialString(type).c_str();
    }
    static AscendString FormatToAscendString(Format format) { return GetFormatName(format); }
};

}  // namespace ge
