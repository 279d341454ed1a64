// The shape helpers of Ops::Base, and its InferShape functions for common kinds of operator.
#pragma once

#include "tilewright/log.h"

namespace Ops {
namespace Base {

inline bool IsUnknownRank(const gert::Shape &shape)
{
    return shape.GetDimNum() == 1 && shape[0] == ge::UNKNOWN_DIM_NUM;
}

inline bool IsUnknownShape(const gert::Shape &shape)
{
    for (size_t axis = 0; axis < shape.GetDimNum(); ++axis) {
        if (shape[axis] == ge::UNKNOWN_DIM) {
            return true;
        }
    }
    return false;
}

inline void SetUnknownRank(gert::Shape &shape) { shape = {ge::UNKNOWN_DIM_NUM}; }

inline void SetUnknownShape(int64_t rank, gert::Shape &shape)
{
    shape.SetScalar();
    for (int64_t axis = 0; axis < rank; ++axis) {
        shape.AppendDim(ge::UNKNOWN_DIM);
    }
}

inline bool BroadcastShape(const std::vector<const gert::Shape *> &shapes, gert::Shape *result)
{
    size_t rank = 0;
    for (const gert::Shape *shape : shapes) {
        rank = shape->GetDimNum() > rank ? shape->GetDimNum() : rank;
    }
    gert::Shape joined;
    for (size_t fromEnd = rank; fromEnd > 0; --fromEnd) {
        int64_t size = 1;
        for (const gert::Shape *shape : shapes) {
            const size_t own = shape->GetDimNum();
            const int64_t other = fromEnd <= own ? shape->GetDim(own - fromEnd) : 1;
            if (size != 1 && other != 1 && other != size) {
                tilewright::LogError("the shapes %s do not broadcast", ToString(shapes).c_str());
                return false;
            }
            size = other == 1 ? size : other;
        }
        joined.AppendDim(size);
    }
    *result = joined;
    return true;
}

inline bool BroadcastShape(const gert::Shape *a, const gert::Shape *b, gert::Shape *result)
{
    return BroadcastShape({a, b}, result);
}

inline ge::graphStatus InferShape4Broadcast(gert::InferShapeContext *context, size_t inputs)
{
    std::vector<const gert::Shape *> shapes;
    for (size_t i = 0; i < inputs; ++i) {
        OP_CHECK_NULL_WITH_CONTEXT(context, context->GetInputShape(i));
        shapes.push_back(context->GetInputShape(i));
    }
    return BroadcastShape(shapes, context->GetOutputShape(0)) ? ge::GRAPH_SUCCESS : ge::GRAPH_FAILED;
}

inline ge::graphStatus InferShape4Broadcast(gert::InferShapeContext *context)
{
    return InferShape4Broadcast(context, 2);
}

inline ge::graphStatus InferShape4Elewise(gert::InferShapeContext *context)
{
    for (size_t i = 0; i < context->GetComputeNodeOutputNum(); ++i) {
        *context->GetOutputShape(i) = *context->GetInputShape(0);
    }
    return ge::GRAPH_SUCCESS;
}

template <typename T>
void GetValueToShape(const gert::Tensor *tensor, gert::Shape &shape)
{
    const T *values = tensor->GetData<T>();
    shape.SetScalar();
    for (int64_t i = 0; i < tensor->GetShapeSize(); ++i) {
        shape.AppendDim(values[i]);
    }
}

template <typename Context>
bool GetConstIntToShape(const Context *context, int64_t input, gert::Shape &shape)
{
    const gert::Tensor *tensor = context->GetInputTensor(input);
    if (!tensor || !tensor->GetAddr()) {
        return false;
    }
    switch (tensor->GetDataType()) {
        case ge::DT_INT32: return GetValueToShape<int32_t>(tensor, shape), true;
        case ge::DT_UINT32: return GetValueToShape<uint32_t>(tensor, shape), true;
        case ge::DT_INT64:
        case ge::DT_UINT64: return GetValueToShape<int64_t>(tensor, shape), true;
        default: return false;
    }
}

template <typename Context, typename T>
bool GetConstInt(const Context *context, int64_t input, T &value)
{
    gert::Shape values;
    if (!GetConstIntToShape(context, input, values) || values.IsScalar()) {
        return false;
    }
    value = static_cast<T>(values[0]);
    return true;
}

}  // namespace Base
}  // namespace Ops

namespace tilewright {

template <typename T>
ge::graphStatus Reduce(gert::Shape input, const T *axes, size_t count, bool keep, gert::Shape &output)
{
    const int64_t rank = input.GetDimNum();
    uint64_t reduced = 0;
    for (size_t i = 0; i < count; ++i) {
        const int64_t axis = axes[i] < 0 ? axes[i] + rank : axes[i];
        if (axis < 0 || axis >= (rank ? rank : 1)) {
            LogError("the axis %ld is outside a shape of rank %ld", int64_t(axes[i]), rank);
            return ge::GRAPH_FAILED;
        }
        reduced |= uint64_t{1} << axis;
    }
    output.SetScalar();
    for (int64_t axis = 0; axis < rank; ++axis) {
        if (!(reduced >> axis & 1)) {
            output.AppendDim(input[axis]);
        } else if (keep) {
            output.AppendDim(1);
        }
    }
    return ge::GRAPH_SUCCESS;
}

}  // namespace tilewright

namespace Ops {
namespace Base {

template <typename T>
ge::graphStatus ReduceDimsWithKeepDims(const gert::Shape *input, const T *axes, int32_t count,
                                       gert::Shape *output)
{
    return tilewright::Reduce(*input, axes, count, true, *output);
}

template <typename T>
ge::graphStatus ReduceDimsWithoutKeepDims(const gert::Shape *input, const T *axes, int32_t count,
                                          gert::Shape *output)
{
    return tilewright::Reduce(*input, axes, count, false, *output);
}

// The second input has the axes, and the first attribute is keep_dims.
inline ge::graphStatus InferShape4Reduce(gert::InferShapeContext *context)
{
    gert::Shape axes;
    const bool *keep = context->GetAttrs()->GetBool(0);
    if (!keep || !GetConstIntToShape(context, 1, axes)) {
        return ge::GRAPH_FAILED;
    }
    return tilewright::Reduce(*context->GetInputShape(0), &axes[0], axes.GetDimNum(), *keep,
                              *context->GetOutputShape(0));
}

}  // namespace Base
}  // namespace Ops
