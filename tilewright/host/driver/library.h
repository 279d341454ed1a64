// The functions that the headers declare for data types, TilingData and tiling keys.
#pragma once

#include "state.h"
#include "tilewright/template_argument.h"

namespace tilewright {
namespace {

struct TypeRow {
    ge::DataType type;
    const char *vendorName;
    int bits;
    const char *name;
};

#define TILEWRIGHT_ENTRY(name, number, bits, spelling) {ge::name, #name, bits, spelling},
const TypeRow kTypes[] = {TILEWRIGHT_DATA_TYPES(TILEWRIGHT_ENTRY)};
#undef TILEWRIGHT_ENTRY
#define TILEWRIGHT_ENTRY(name) #name,
const char *const kFormats[] = {TILEWRIGHT_FORMATS(TILEWRIGHT_ENTRY)};
#undef TILEWRIGHT_ENTRY

const TypeRow &RowOf(ge::DataType type)
{
    for (const TypeRow &row : kTypes) {
        if (row.type == type) {
            return row;
        }
    }
    return RowOf(ge::DT_UNDEFINED);
}

// The layout of the TilingDef that was saved at the start of the tiling data, as JSON.
TILEWRIGHT_DRIVER_DATA std::string savedLayout;
TILEWRIGHT_DRIVER_DATA const optiling::TilingDef *boundDefinition;

void SaveBoundDefinition()
{
    if (boundDefinition) {
        boundDefinition->SaveToBuffer(tilingBytes, kTilingCapacity);
        boundDefinition = nullptr;
    }
}

// The position of a value among those of an ASCENDC_TPL_UINT_DECL, or -1.
int64_t PositionOf(uint64_t value, const TemplateValue *declared, size_t count)
{
    size_t next = 1;
    int64_t position = 0;
    if (declared[0].number != ASCENDC_TPL_UI_LIST) {
        for (uint64_t ranges = declared[next++].number; ranges > 0 && next + 1 < count; --ranges) {
            const uint64_t low = declared[next++].number, high = declared[next++].number;
            if (low <= value && value <= high) {
                return position + value - low;
            }
            position += high - low + 1;
        }
    }
    for (; next < count; ++next, ++position) {
        if (declared[next].number == value) {
            return position;
        }
    }
    return -1;
}

}  // namespace

uint64_t EncodeTilingKey(const std::vector<TemplateParameter> &parameters,
                         std::initializer_list<TemplateValue> values)
{
    uint64_t key = 0, shift = 0;
    for (size_t i = 0; i < parameters.size() && i < values.size(); ++i) {
        const std::vector<TemplateValue> &declared = parameters[i].declared;
        const uint64_t value = values.begin()[i].number;
        const int64_t code = declared.size() ? PositionOf(value, declared.data(), declared.size()) : value;
        if (code < 0 || shift + parameters[i].bits > 64) {
            return UINT64_MAX;
        }
        key |= static_cast<uint64_t>(code) << shift;
        shift += parameters[i].bits;
    }
    return key;
}

}  // namespace tilewright

int ge::GetSizeByDataType(DataType type)
{
    const int bits = tilewright::RowOf(type).bits;
    return bits == 0 ? -1 : bits % 8 ? kDataTypeSizeBitOffset + bits : bits / 8;
}

int64_t ge::GetSizeInBytes(int64_t elements, DataType type)
{
    const int bits = tilewright::RowOf(type).bits;
    return bits == 0 || elements < 0 ? -1 : (elements * bits + 7) / 8;
}

const char *ge::GetFormatName(Format format)
{
    const int32_t primary = GetPrimaryFormat(format);
    return primary < FORMAT_END ? tilewright::kFormats[primary] : "RESERVED";
}

bool ge::TypeUtils::GetDataTypeLength(DataType type, uint32_t &length)
{
    const int size = GetSizeByDataType(type);
    length = size > 0 ? size : length;
    return size > 0;
}

std::string ge::TypeUtils::DataTypeToSerialString(DataType type)
{
    return tilewright::RowOf(type).vendorName;
}

std::string Ops::Base::ToString(const gert::Shape &shape)
{
    std::string text = "[";
    for (size_t axis = 0; axis < shape.GetDimNum() && axis < gert::Shape::kMaxDimNum; ++axis) {
        tilewright::Append(text, axis ? ", %ld" : "%ld", shape[axis]);
    }
    return text += "]";
}

void optiling::TilingDef::AddField(tilewright::Field &field, const void *value)
{
    char *self = reinterpret_cast<char *>(this);
    field.value = static_cast<const char *>(value) - self;
    ptrdiff_t &link = lastField_ ? reinterpret_cast<tilewright::Field *>(self + lastField_)->next : firstField_;
    link = lastField_ = reinterpret_cast<char *>(&field) - self;
}

// Returns the size. The layout is JSON, escaped for use inside a JSON string. For each field it has
// [name, offset, kind, size, count, nested layout].
size_t optiling::TilingDef::Write(char *buffer, std::string *layout) const
{
    const char *self = reinterpret_cast<const char *>(this);
    size_t offset = 0;
    for (ptrdiff_t at = firstField_; at != 0;) {
        const auto &field = *reinterpret_cast<const tilewright::Field *>(self + at);
        const size_t unit = field.kind == 's' ? 8 : field.size;
        offset = (offset + unit - 1) / unit * unit;
        if (layout) {
            tilewright::Append(*layout, R"([\"%s\",%zu,\"%c\",%zu,%zu,[)", field.name, offset, field.kind,
                               field.size, field.count);
        }
        if (field.kind == 's') {
            const auto &nested = *reinterpret_cast<const TilingDef *>(self + field.value);
            offset += nested.Write(buffer ? buffer + offset : nullptr, layout);
        } else {
            const size_t bytes = field.size * (field.count ? field.count : 1);
            if (buffer) {
                std::memcpy(buffer + offset, self + field.value, bytes);
            }
            offset += bytes;
        }
        if (layout) {
            tilewright::Close(*layout, "]],");
        }
        at = field.next;
    }
    return (offset + 7) / 8 * 8;
}

void optiling::TilingDef::SaveToBuffer(void *buffer, size_t capacity) const
{
    if (GetDataSize() > capacity) {
        return tilewright::LogError("TilingData of %zu B does not fit in %zu B", GetDataSize(), capacity);
    }
    std::string *layout = buffer == tilewright::tilingBytes ? &tilewright::savedLayout : nullptr;
    if (layout) {
        layout->clear();
    }
    Write(static_cast<char *>(buffer), layout);
}

void optiling::TilingDef::SetDataPtr(void *buffer)
{
    if (buffer && buffer == tilewright::tilingBytes) {
        tilewright::boundDefinition = this;
    }
}

// The fields are plain numbers, so they still have their values here.
optiling::TilingDef::~TilingDef()
{
    if (tilewright::boundDefinition == this) {
        tilewright::SaveBoundDefinition();
    }
}

// CANN prepares its cache of matmul tilings here. They are weak, because a repository may define them.
namespace optiling {
__attribute__((weak)) bool TilingPrepareForOpCache(gert::TilingContext *) { return true; }
__attribute__((weak)) bool TilingPrepareForOpCache(gert::TilingParseContext *) { return true; }
}  // namespace optiling
