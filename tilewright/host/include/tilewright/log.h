// Logging. Errors become the message of a refusal. As with the vendor's default log level, the
// arguments of other levels are not evaluated.
#pragma once

#include <string>

#include "tilewright/context.h"

#define DLOG_DEBUG 0
#define DLOG_INFO 1
#define DLOG_WARN 2
#define DLOG_ERROR 3
#define DLOG_EVENT 16
#define DLOG_TYPE_DEBUG 0
#define MSG_LENGTH 1024
#define OP_MODULE_ID 63
#ifndef OPS_UTILS_LOG_SUB_MOD_NAME
#define OPS_UTILS_LOG_SUB_MOD_NAME "OP_TILING"
#endif
#ifndef OPS_UTILS_LOG_PACKAGE_TYPE
#define OPS_UTILS_LOG_PACKAGE_TYPE ""
#endif

enum { OP = OP_MODULE_ID };

inline int32_t CheckLogLevel(int32_t, int32_t level) { return level == DLOG_ERROR; }
inline int32_t AlogCheckDebugLevel(int32_t, int32_t level) { return level == DLOG_ERROR; }

namespace tilewright {

inline std::string Text(const std::string &text) { return text; }
inline std::string Text(const char *text) { return text ? text : "null"; }
inline std::string Text(const ge::AscendString &text) { return text.GetString(); }
template <typename T>
auto Text(T number) -> decltype(std::to_string(number))
{
    return std::to_string(number);
}

}  // namespace tilewright

namespace Ops {
namespace Base {

inline uint64_t GetTid() { return 0; }
inline const char *GetSafeStr(const char *text) { return text ? text : "nil"; }
inline const char *GetSafeStr(const std::string &text) { return text.c_str(); }
inline std::string GetOpInfo(const std::string &name) { return name; }
inline std::string GetOpInfo(const char *name) { return GetSafeStr(name); }
inline std::string GetOpInfo(const gert::ExtendedKernelContext *context)
{
    return context ? context->GetNodeType() : "nil";
}
inline std::string ToString(ge::DataType type) { return ge::TypeUtils::DataTypeToSerialString(type); }
inline std::string ToString(ge::Format format) { return ge::GetFormatName(format); }
std::string ToString(const gert::Shape &shape);
inline std::string ToString(const std::vector<const gert::Shape *> &shapes)
{
    std::string text;
    for (const gert::Shape *shape : shapes) {
        text += (text.empty() ? "" : ", ") + ToString(*shape);
    }
    return "[" + text + "]";
}

}  // namespace Base
}  // namespace Ops

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

#define OP_LOGD(...) ((void)0)
#define OP_LOGI(...) ((void)0)
#define OP_LOGW(...) ((void)0)
#define OP_EVENT(...) ((void)0)
#define D_OP_LOGD(...) ((void)0)
#define D_OP_LOGI(...) ((void)0)
#define D_OP_LOGW(...) ((void)0)

#define OP_LOGE(op, ...) ::tilewright::LogError(__VA_ARGS__)
#define D_OP_LOGE(op, ...) ::tilewright::LogError(__VA_ARGS__)
#define OP_LOGE_WITHOUT_REPORT(op, ...) ::tilewright::LogError(__VA_ARGS__)
#define OP_LOGE_LIBOPAPI_REPORT(op, ...) ::tilewright::LogError(__VA_ARGS__)

#define TILEWRIGHT_LOG_AT(level, ...) \
    ((level) == DLOG_ERROR ? ::tilewright::LogError(__VA_ARGS__) : (void)0)
#define OpLogSub(module, level, op, ...) TILEWRIGHT_LOG_AT(level, __VA_ARGS__)
#define OpLogErrSub(module, level, op, ...) TILEWRIGHT_LOG_AT(level, __VA_ARGS__)
#define DlogRecord(module, level, ...) TILEWRIGHT_LOG_AT(level, __VA_ARGS__)
#define AlogRecord(module, type, level, ...) TILEWRIGHT_LOG_AT(level, __VA_ARGS__)

// A report repeats what was logged just before it.
#define REPORT_INNER_ERR_MSG(...) ((void)0)
#define REPORT_INNER_ERROR(...) ((void)0)
#define REPORT_CALL_ERROR(...) ((void)0)
#define REPORT_PREDEFINED_ERR_MSG(...) ((void)0)

#define OP_CHECK_IF(condition, log, leave) \
    do {                                   \
        if (condition) {                   \
            log;                           \
            leave;                         \
        }                                  \
    } while (0)

#define OP_CHECK_NULL_WITH_CONTEXT(context, pointer)           \
    do {                                                       \
        if ((pointer) == nullptr) {                            \
            ::tilewright::LogError("%s is null", #pointer);    \
            return ge::GRAPH_FAILED;                           \
        }                                                      \
    } while (0)

#define TILEWRIGHT_TEXT(value) ::tilewright::Text(value).c_str()
#define TILEWRIGHT_EXPECTED(what, name, given, expected)                             \
    ::tilewright::LogError("the " what " of %s is %s; expected %s", TILEWRIGHT_TEXT(name), \
                           TILEWRIGHT_TEXT(given), TILEWRIGHT_TEXT(expected))
#define TILEWRIGHT_REASON(what, name, given, reason)                             \
    ::tilewright::LogError("the " what " of %s is %s: %s", TILEWRIGHT_TEXT(name), \
                           TILEWRIGHT_TEXT(given), TILEWRIGHT_TEXT(reason))

#define OP_LOGE_FOR_INVALID_DTYPE(op, ...) TILEWRIGHT_EXPECTED("type", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMAT(op, ...) TILEWRIGHT_EXPECTED("format", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_LISTSIZE(op, ...) TILEWRIGHT_EXPECTED("length", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPE(op, ...) TILEWRIGHT_EXPECTED("shape", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIM(op, ...) TILEWRIGHT_EXPECTED("rank", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZE(op, ...) TILEWRIGHT_EXPECTED("size", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_STRIDE(op, ...) TILEWRIGHT_EXPECTED("stride", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_TENSORNUM(op, ...) TILEWRIGHT_EXPECTED("tensor count", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUE(op, ...) TILEWRIGHT_EXPECTED("value", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPE_WITH_REASON(op, ...) TILEWRIGHT_REASON("type", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPES_WITH_REASON(op, ...) TILEWRIGHT_REASON("type", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMAT_WITH_REASON(op, ...) TILEWRIGHT_REASON("format", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMATS_WITH_REASON(op, ...) TILEWRIGHT_REASON("format", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_LISTSIZE_WITH_REASON(op, ...) TILEWRIGHT_REASON("length", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPE_WITH_REASON(op, ...) TILEWRIGHT_REASON("shape", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPES_WITH_REASON(op, ...) TILEWRIGHT_REASON("shape", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIM_WITH_REASON(op, ...) TILEWRIGHT_REASON("rank", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIMS_WITH_REASON(op, ...) TILEWRIGHT_REASON("rank", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZE_WITH_REASON(op, ...) TILEWRIGHT_REASON("size", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZES_WITH_REASON(op, ...) TILEWRIGHT_REASON("size", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_TENSORNUM_WITH_REASON(op, ...) TILEWRIGHT_REASON("tensor count", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_TENSORNUMS_WITH_REASON(op, ...) TILEWRIGHT_REASON("tensor count", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUE_WITH_REASON(op, ...) TILEWRIGHT_REASON("value", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUES_WITH_REASON(op, ...) TILEWRIGHT_REASON("value", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_ATTR(op, ...) TILEWRIGHT_EXPECTED("value", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_ATTR_SIZE(op, ...) TILEWRIGHT_EXPECTED("length", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT_DTYPE(op, ...) TILEWRIGHT_EXPECTED("type", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT_FORMAT(op, ...) TILEWRIGHT_EXPECTED("format", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT_SHAPE(op, ...) TILEWRIGHT_EXPECTED("shape", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT_SHAPESIZE(op, ...) TILEWRIGHT_EXPECTED("size", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT(op, name) ::tilewright::LogError("%s is invalid", TILEWRIGHT_TEXT(name))
#define OP_LOGE_FOR_INVALID_ARGUMENT_WITH_REASON(op, name, reason) \
    ::tilewright::LogError("%s: %s", TILEWRIGHT_TEXT(name), TILEWRIGHT_TEXT(reason))
#define OP_LOGE_FOR_INVALID_CONFIG(op, file, ...) TILEWRIGHT_EXPECTED("value", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_CONFIG_WITH_REASON(op, file, ...) TILEWRIGHT_REASON("value", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_CONFIGS_WITH_REASON(op, file, ...) TILEWRIGHT_REASON("value", __VA_ARGS__)
