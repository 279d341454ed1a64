// One case: read its line, call the operator's functions, and write what they decided.
#pragma once

#include <sys/mman.h>

#include "faults.h"
#include "registry.h"

namespace tilewright {
namespace {

// The words of a case's line. What it allocates lives until the case ends.
class CaseReader {
public:
    explicit CaseReader(char *line) : at_(line) {}
    ~CaseReader()
    {
        while (void *block = blocks_) {
            blocks_ = *static_cast<void **>(block);
            std::free(block);
        }
    }

    int64_t Number() { return std::strtoll(at_, &at_, 10); }

    void ReadArguments(Arguments &arguments)
    {
        arguments.argumentCount = Number();
        arguments.tensorCount = Number();
        arguments.spans = Allocate<gert::AnchorInstanceInfo>(arguments.argumentCount);
        arguments.tensors = Allocate<gert::Tensor>(arguments.tensorCount);
        for (size_t argument = 0, next = 0; argument < arguments.argumentCount; ++argument) {
            const size_t count = Number();
            arguments.spans[argument] = {next, count};
            for (size_t member = 0; member < count; ++member, ++next) {
                ReadTensor(arguments.tensors[next]);
                arguments.tensors[next].argument = argument;
            }
        }
    }

    void ReadAttrs(gert::RuntimeAttrs &attrs)
    {
        attrs.count = Number();
        attrs.values = Allocate<void *>(attrs.count);
        for (size_t i = 0; i < attrs.count; ++i) {
            const int depth = Number();
            attrs.values[i] = depth == 0 ? Bytes() : ReadList(*Allocate<gert::ContinuousVector>(1), depth);
        }
    }

private:
    // Zeroed, with a margin: a string needs its end, and hosts read an attribute as a wider type.
    template <typename T>
    T *Allocate(size_t count)
    {
        void **block = static_cast<void **>(std::calloc(count * sizeof(T) + 32, 1));
        *block = blocks_;
        blocks_ = block;
        return reinterpret_cast<T *>(block + 2);
    }

    bool TakeWord(const char *word)
    {
        const size_t length = std::strlen(word);
        const bool matches = std::strncmp(at_ + 1, word, length) == 0 && at_[length + 1] == ' ';
        at_ += matches ? length + 1 : 0;
        return matches;
    }

    // `x` and two hexadecimal digits a byte, or `-` for no value.
    void *Bytes()
    {
        const bool present = at_[1] == 'x';
        at_ += 2;
        const size_t size = std::strcspn(at_, " \n") / 2;
        char *bytes = present ? Allocate<char>(size) : nullptr;
        for (size_t i = 0; i < 2 * size; ++i, ++at_) {
            bytes[i / 2] = bytes[i / 2] << 4 | (*at_ <= '9' ? *at_ - '0' : *at_ - 'a' + 10);
        }
        return bytes;
    }

    void *ReadList(gert::ContinuousVector &list, int depth)
    {
        list.size = Number();
        if (depth == 1) {
            list.data = Bytes();
            return &list;
        }
        auto *rows = Allocate<gert::ContinuousVector>(list.size);
        for (size_t i = 0; i < list.size; ++i) {
            ReadList(rows[i], 1);
        }
        list.data = rows;
        return &list;
    }

    void ReadTensor(gert::Tensor &tensor)
    {
        for (const TypeRow &row : kTypes) {
            if (TakeWord(row.name)) {
                tensor.type = row.type;
                break;
            }
        }
        tensor.format.storage = static_cast<ge::Format>(Number());
        const bool isFractal = tensor.format.storage == ge::FORMAT_FRACTAL_NZ;
        tensor.format.origin = isFractal ? ge::FORMAT_ND : tensor.format.storage;
        for (int64_t rank = Number(); rank > 0; --rank) {
            tensor.shape.MutableOriginShape().AppendDim(Number());
        }
        tensor.shape.MutableStorageShape() = tensor.shape.GetOriginShape();
        tensor.value = Bytes();
    }

    char *at_;
    void *blocks_ = nullptr;
};

// Standard output and standard error are one file. Some operators log their errors there.
void ClearPrinted()
{
    std::fflush(nullptr);
    if (lseek(STDOUT_FILENO, 0, SEEK_CUR) > 0 && ftruncate(STDOUT_FILENO, 0) == 0) {
        lseek(STDOUT_FILENO, 0, SEEK_SET);
    }
}

void AppendRefusal(std::string &json)
{
    Append(json, "\"refused\":\"%s\",\"errors\":[", state.stage);
    for (int i = 0; i < state.errorCount; ++i) {
        AppendString(json, state.errors[i]);
        json += ",";
    }
    Close(json, "],\"printed\":");
    std::fflush(nullptr);
    char printed[1024] = {};
    const off_t size = lseek(STDOUT_FILENO, 0, SEEK_CUR), kept = sizeof printed - 1;
    const bool read = pread(STDOUT_FILENO, printed, kept, size > kept ? size - kept : 0) > 0;
    AppendString(json, read ? printed : "");
}

bool InferOutputs(const Functions &functions, gert::ComputeNodeInfo &node, std::string &json)
{
    gert::InferShapeContext shapes;
    gert::InferDataTypeContext types;
    shapes.node = types.node = &node;
    for (size_t i = 0; i < node.outputs.tensorCount && functions.inferShape; ++i) {
        gert::Shape &shape = node.outputs.tensors[i].shape.MutableOriginShape();
        shape.isSet = !shape.IsScalar();
    }
    state.stage = "InferShape";
    if (functions.inferShape && functions.inferShape(&shapes) != ge::GRAPH_SUCCESS) {
        return false;
    }
    state.stage = "InferDataType";
    if (functions.inferType && functions.inferType(&types) != ge::GRAPH_SUCCESS) {
        return false;
    }
    json += "\"outputs\":[";
    for (size_t i = 0; i < node.outputs.tensorCount; ++i) {
        gert::Tensor &tensor = node.outputs.tensors[i];
        tensor.shape.MutableStorageShape() = tensor.shape.GetOriginShape();
        const gert::Shape &shape = tensor.GetOriginShape();
        Append(json, "[\"%s\",", RowOf(tensor.type).name);
        (json += shape.isSet ? Ops::Base::ToString(shape) : "null") += "],";
    }
    Close(json, "],");
    return true;
}

bool ParseCompileInfo(const Functions &functions, gert::TilingContext &context)
{
    if (!functions.parse) {
        return true;
    }
    gert::TilingParseContext parse;
    parse.node = context.node;
    parse.platform = context.platform;
    parse.compileInfo = context.compileInfo = functions.newCompileInfo();
    state.stage = "TilingParse";
    return functions.parse(&parse) == ge::GRAPH_SUCCESS;
}

void AppendDecision(std::string &json, const gert::TilingContext &context)
{
    Append(json, "\"key\":%lu,\"block_dim\":%u,\"workspace\":%zu,\"schedule_mode\":%u,\"size\":%zu,",
           context.tilingKey, context.blockDim, context.workspaces[0], context.scheduleMode,
           context.tilingData->size);
    json += "\"narrowed\":[";
    for (int i = 0; i < state.narrowedCount; ++i) {
        const auto &each = state.narrowed[i];
        Append(json, "%s{\"field\":\"%s\",\"value\":%lu,\"type\":\"%sint%zu_t\"}", i ? "," : "",
               each.field, each.value, each.isSigned ? "" : "u", 8 * each.size);
    }
    json += "],";
    if (savedLayout.size() > 0) {
        // A string, so that the reader parses each different layout only once.
        Close((json += "\"layout\":\"[") += savedLayout, "]\",");
    } else if (state.structName) {
        Append(json, "\"struct\":\"%s\",", state.structName);
    }
    json += "\"bytes\":\"";
    size_t size = std::min(context.tilingData->size, kTilingCapacity);
    while (size > 0 && tilingBytes[size - 1] == 0) {
        --size;
    }
    const size_t start = json.size();
    json.resize(start + 2 * size);
    char *digit = &json[start];
    for (size_t i = 0; i < size; ++i) {
        *digit++ = "0123456789abcdef"[tilingBytes[i] >> 4 & 15];
        *digit++ = "0123456789abcdef"[tilingBytes[i] & 15];
    }
    json += "\"";
}

bool Tile(const Functions &functions, gert::ComputeNodeInfo &node, std::string &json)
{
    static fe::PlatFormInfos platform;
    gert::TilingData data{kTilingCapacity, 0, tilingBytes};
    madvise(tilingBytes, kTilingCapacity, MADV_DONTNEED);  // Zeroes only the pages that were used.
    savedLayout.clear();
    gert::TilingContext context;
    context.node = &node;
    context.platform = &platform;
    context.tilingData = &data;
    if (!ParseCompileInfo(functions, context)) {
        return false;
    }
    state.stage = "The tiling function";
    const ge::graphStatus status = functions.tiling(&context);
    SaveBoundDefinition();
    if (status == ge::GRAPH_SUCCESS) {
        AppendDecision(json, context);
    }
    return status == ge::GRAPH_SUCCESS;
}

std::string RunCase(char *line)
{
    static const char *type = ChipText("operator");
    static const Functions &functions = FunctionsOf(type);
    ClearPrinted();
    CaseReader reader(line);
    state = {"start", static_cast<int>(reader.Number())};
    const bool infers = reader.Number();
    gert::ComputeNodeInfo node{type};
    reader.ReadArguments(node.inputs);
    reader.ReadArguments(node.outputs);
    reader.ReadAttrs(node.attrs);

    std::string json = "{";
    if ((infers && !InferOutputs(functions, node, json)) || !Tile(functions, node, json)) {
        AppendRefusal(json);
    }
    Append(json, ",\"stand_in\":%d,\"missing_value\":%zu,\"attrs_read\":%lu}\n", state.usedStandIn,
           state.missingValue, state.attrsRead);
    return json;
}

}  // namespace
}  // namespace tilewright
