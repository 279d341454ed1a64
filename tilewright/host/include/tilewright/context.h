// The contexts of InferShape, InferDataType, TilingParse and the tiling function.
//
// An index is of one of two kinds. GetInputShape counts the tensors that are present, so an absent
// optional input or a tensor list moves those after it. GetOptional..., GetRequired... and
// GetDynamic... count the arguments of the OpDef.
#pragma once

#include <cstring>

#include "tilewright/tensors.h"

namespace fe {
class PlatFormInfos;
}

namespace gert {

struct AnchorInstanceInfo {
    size_t GetInstanceStart() const { return start; }
    size_t GetInstanceNum() const { return count; }

    size_t start, count;
};

}  // namespace gert

namespace tilewright {

// The inputs or the outputs of a case.
struct Arguments {
    gert::Tensor *At(size_t index) const { return index < tensorCount ? tensors + index : nullptr; }
    const gert::AnchorInstanceInfo *Span(size_t argument) const
    {
        return argument < argumentCount ? spans + argument : nullptr;
    }
    gert::Tensor *Of(size_t argument, size_t member = 0) const
    {
        const gert::AnchorInstanceInfo *span = Span(argument);
        return span && member < span->count ? At(span->start + member) : nullptr;
    }

    size_t argumentCount, tensorCount;
    gert::AnchorInstanceInfo *spans;
    gert::Tensor *tensors;
};

}  // namespace tilewright

namespace gert {

struct ComputeNodeInfo {
    const char *GetNodeType() const { return type; }
    const char *GetNodeName() const { return type; }
    size_t GetInputsNum() const { return inputs.tensorCount; }
    size_t GetOutputsNum() const { return outputs.tensorCount; }
    size_t GetIrInputsNum() const { return inputs.argumentCount; }
    size_t GetIrOutputsNum() const { return outputs.argumentCount; }
    const AnchorInstanceInfo *GetInputInstanceInfo(size_t i) const { return inputs.Span(i); }
    const AnchorInstanceInfo *GetOutputInstanceInfo(size_t i) const { return outputs.Span(i); }
    const CompileTimeTensorDesc *GetInputTdInfo(size_t i) const { return inputs.At(i); }
    const CompileTimeTensorDesc *GetOutputTdInfo(size_t i) const { return outputs.At(i); }
    const RuntimeAttrs *GetAttrs() const { return &attrs; }

    const char *type;
    tilewright::Arguments inputs, outputs;
    RuntimeAttrs attrs;
};

// The four ways to name an input, for one property of it.
#define TILEWRIGHT_INPUT_GETTERS(Type, Name, read)                                           \
    Type GetInput##Name(size_t i) const { return read(node->inputs.At(i)); }                 \
    Type GetOptionalInput##Name(size_t i) const { return read(node->inputs.Of(i)); }         \
    Type GetRequiredInput##Name(size_t i) const { return read(node->inputs.Of(i)); }         \
    Type GetDynamicInput##Name(size_t i, size_t member) const                                \
    {                                                                                        \
        return read(node->inputs.Of(i, member));                                             \
    }

struct ExtendedKernelContext {
    const char *GetNodeType() const { return node->type; }
    const char *GetNodeName() const { return node->type; }
    const ComputeNodeInfo *GetComputeNodeInfo() const { return node; }
    size_t GetComputeNodeInputNum() const { return node->GetInputsNum(); }
    size_t GetComputeNodeOutputNum() const { return node->GetOutputsNum(); }
    const AnchorInstanceInfo *GetIrInputInstanceInfo(size_t i) const { return node->inputs.Span(i); }
    const AnchorInstanceInfo *GetIrOutputInstanceInfo(size_t i) const
    {
        return node->outputs.Span(i);
    }
    const RuntimeAttrs *GetAttrs() const { return &node->attrs; }
    TILEWRIGHT_INPUT_GETTERS(const CompileTimeTensorDesc *, Desc, )
    const CompileTimeTensorDesc *GetOutputDesc(size_t i) const { return node->outputs.At(i); }

    ComputeNodeInfo *node = nullptr;
};

struct InferShapeContext : ExtendedKernelContext {
    TILEWRIGHT_INPUT_GETTERS(const Shape *, Shape, ShapeOf)
    TILEWRIGHT_INPUT_GETTERS(const Tensor *, Tensor, )
    Shape *GetOutputShape(size_t i) { return ShapeOf(node->outputs.At(i)); }

private:
    static Shape *ShapeOf(Tensor *tensor) { return tensor ? &tensor->shape.MutableShape() : nullptr; }
};

struct InferDataTypeContext : ExtendedKernelContext {
    TILEWRIGHT_INPUT_GETTERS(ge::DataType, DataType, TypeOf)
    ge::DataType GetOutputDataType(size_t i) const { return TypeOf(node->outputs.At(i)); }
    ge::graphStatus SetOutputDataType(size_t i, ge::DataType type)
    {
        Tensor *tensor = node->outputs.At(i);
        if (!tensor) {
            return ge::GRAPH_PARAM_INVALID;
        }
        tensor->type = type;
        return ge::GRAPH_SUCCESS;
    }

private:
    static ge::DataType TypeOf(Tensor *tensor) { return tensor ? tensor->type : ge::DT_UNDEFINED; }
};

// Every case has a known shape, so InferShapeRange is compiled but never called.
struct InferShapeRangeContext : ExtendedKernelContext {
    const Range<Shape> *GetInputShapeRange(size_t) const;
    const Range<Shape> *GetOptionalInputShapeRange(size_t) const;
    const Range<Shape> *GetRequiredInputShapeRange(size_t) const;
    const Range<Shape> *GetDynamicInputShapeRange(size_t, size_t) const;
    const TensorRange *GetInputTensorRange(size_t) const;
    const TensorRange *GetOptionalInputTensorRange(size_t) const;
    Range<Shape> *GetOutputShapeRange(size_t);
};

struct TilingParseContext : ExtendedKernelContext {
    fe::PlatFormInfos *GetPlatformInfo() const { return platform; }
    const char *GetCompiledJson() const { return "{}"; }
    template <typename T>
    T *GetCompiledInfo() const
    {
        return static_cast<T *>(compileInfo);
    }

    fe::PlatFormInfos *platform = nullptr;
    void *compileInfo = nullptr;
};

struct TilingData {
    size_t GetCapacity() const { return capacity; }
    size_t GetDataSize() const { return size; }
    void SetDataSize(size_t bytes) { size = bytes; }
    void *GetData() { return data; }
    const void *GetData() const { return data; }
    void *Expand(size_t bytes)
    {
        if (size + bytes > capacity) {
            return nullptr;
        }
        size += bytes;
        return data + size - bytes;
    }
    template <typename T>
    ge::graphStatus Append(const T *values, size_t count)
    {
        void *end = Expand(sizeof(T) * count);
        if (!end) {
            return ge::GRAPH_FAILED;
        }
        tilewright::NoteStruct<T>(std::memcpy(end, values, sizeof(T) * count));
        return ge::GRAPH_SUCCESS;
    }
    template <typename T>
    ge::graphStatus Append(const T &value)
    {
        return Append(&value, 1);
    }

    size_t capacity = 0, size = 0;
    char *data = nullptr;
};

struct TilingContext : ExtendedKernelContext {
    static constexpr size_t kMaxWorkspaces = 16;

    TILEWRIGHT_INPUT_GETTERS(const StorageShape *, Shape, ShapeOf)
    TILEWRIGHT_INPUT_GETTERS(const Tensor *, Tensor, )
    const StorageShape *GetOutputShape(size_t i) const { return ShapeOf(node->outputs.At(i)); }

    // The tensors of a case are contiguous.
    bool InputIsView(size_t) const { return false; }
    bool OptionalInputIsView(size_t) const { return false; }
    bool OutputIsView(size_t) const { return false; }
    const Stride *GetInputStride(size_t) const { return nullptr; }
    const Stride *GetOptionalInputStride(size_t) const { return nullptr; }
    const Stride *GetRequiredInputStride(size_t) const { return nullptr; }
    const Stride *GetDynamicInputStride(size_t, size_t) const { return nullptr; }
    const Stride *GetOutputStride(size_t) const { return nullptr; }

    fe::PlatFormInfos *GetPlatformInfo() const { return platform; }
    const void *GetCompileInfo() const { return compileInfo; }
    template <typename T>
    const T *GetCompileInfo() const
    {
        return static_cast<const T *>(compileInfo);
    }
    int32_t GetDeterministic() const { return 0; }
    int32_t GetDeterministicLevel() const { return 0; }

    TilingData *GetRawTilingData() const { return tilingData; }
    template <typename T>
    T *GetTilingData()
    {
        if (sizeof(T) > tilingData->capacity) {
            return nullptr;
        }
        tilingData->size = sizeof(T);
        tilewright::NoteStruct<T>(tilingData->data);
        return reinterpret_cast<T *>(tilingData->data);
    }
    size_t *GetWorkspaceSizes(size_t count)
    {
        if (count > kMaxWorkspaces) {
            return nullptr;
        }
        workspaceCount = count;
        return workspaces;
    }
    size_t GetWorkspaceNum() const { return workspaceCount; }

#define TILEWRIGHT_SETTING(Type, Name, member)        \
    Type Get##Name() const { return member; }         \
    ge::graphStatus Set##Name(Type value)             \
    {                                                 \
        member = value;                               \
        return ge::GRAPH_SUCCESS;                     \
    }
    TILEWRIGHT_SETTING(uint64_t, TilingKey, tilingKey)
    TILEWRIGHT_SETTING(uint32_t, BlockDim, blockDim)
    TILEWRIGHT_SETTING(uint32_t, SimdNumBlocks, blockDim)
    TILEWRIGHT_SETTING(uint32_t, AicpuBlockDim, aicpuBlockDim)
    TILEWRIGHT_SETTING(uint32_t, AicpuNumBlocks, aicpuBlockDim)
    TILEWRIGHT_SETTING(uint32_t, ScheduleMode, scheduleMode)
    TILEWRIGHT_SETTING(uint32_t, LocalMemorySize, localMemorySize)
    TILEWRIGHT_SETTING(uint32_t, DynUBufSize, localMemorySize)
    TILEWRIGHT_SETTING(int32_t, TilingCond, tilingCond)
    TILEWRIGHT_SETTING(bool, NeedAtomic, needAtomic)
#undef TILEWRIGHT_SETTING
    bool NeedAtomic() const { return needAtomic; }

    fe::PlatFormInfos *platform = nullptr;
    void *compileInfo = nullptr;
    TilingData *tilingData = nullptr;
    uint64_t tilingKey = 0;
    uint32_t blockDim = 0, aicpuBlockDim = 0, scheduleMode = 0, localMemorySize = 0;
    int32_t tilingCond = 0;
    bool needAtomic = false;
    size_t workspaceCount = 0, workspaces[kMaxWorkspaces] = {};

private:
    static const StorageShape *ShapeOf(Tensor *tensor) { return tensor ? &tensor->shape : nullptr; }
};

#undef TILEWRIGHT_INPUT_GETTERS

}  // namespace gert
