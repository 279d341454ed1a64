// Shapes, tensors and attributes, as a context gives them to host code.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <vector>

#include "tilewright/hooks.h"
#include "tilewright/types.h"

namespace ge {

// The shape that the tiling helpers take.
class Shape {
public:
    Shape() = default;
    explicit Shape(const std::vector<int64_t> &dims) : dims_(dims) {}
    size_t GetDimNum() const { return dims_.size(); }
    int64_t GetDim(size_t axis) const { return axis < dims_.size() ? dims_[axis] : 0; }
    std::vector<int64_t> GetDims() const { return dims_; }
    graphStatus SetDim(size_t axis, int64_t size)
    {
        if (axis >= dims_.size()) {
            return GRAPH_FAILED;
        }
        dims_[axis] = size;
        return GRAPH_SUCCESS;
    }
    int64_t GetShapeSize() const
    {
        int64_t elements = dims_.empty() ? 0 : 1;
        for (int64_t size : dims_) {
            elements *= size;
        }
        return elements;
    }

private:
    std::vector<int64_t> dims_;
};

}  // namespace ge

namespace gert {

class Shape {
public:
    static constexpr size_t kMaxDimNum = 25;
    static constexpr int64_t kInvalidDimValue = INT64_MIN;

    Shape() = default;
    Shape(const std::initializer_list<int64_t> &dims)
    {
        for (int64_t size : dims) {
            AppendDim(size);
        }
    }
    size_t GetDimNum() const { return rank_; }
    void SetDimNum(size_t rank) { rank_ = rank, isSet = true; }
    bool IsScalar() const { return rank_ == 0; }
    void SetScalar() { SetDimNum(0); }
    int64_t GetDim(size_t axis) const { return axis < kMaxDimNum ? dims_[axis] : kInvalidDimValue; }
    void SetDim(size_t axis, int64_t size)
    {
        if (axis < kMaxDimNum) {
            dims_[axis] = size;
            SetDimNum(axis < rank_ ? rank_ : axis + 1);
        }
    }
    Shape &AppendDim(int64_t size)
    {
        SetDim(rank_, size);
        return *this;
    }
    const int64_t &operator[](size_t axis) const { return dims_[axis]; }
    int64_t &operator[](size_t axis) { return dims_[axis]; }
    int64_t GetShapeSize() const
    {
        int64_t elements = 1;
        for (size_t axis = 0; axis < rank_; ++axis) {
            if (__builtin_mul_overflow(elements, dims_[axis], &elements)) {
                return kInvalidDimValue;
            }
        }
        return elements;
    }
    bool operator==(const Shape &other) const
    {
        return rank_ == other.rank_ &&
               __builtin_memcmp(dims_, other.dims_, rank_ * sizeof(int64_t)) == 0;
    }
    bool operator!=(const Shape &other) const { return !(*this == other); }

    bool isSet = true;  // False for an output that InferShape has not written. It is no scalar.

private:
    size_t rank_ = 0;
    int64_t dims_[kMaxDimNum] = {};
};

class Stride : public Shape {
public:
    int64_t GetStride(size_t axis) const { return GetDim(axis); }
};

class StorageShape {
public:
    StorageShape() = default;
    StorageShape(const std::initializer_list<int64_t> &origin,
                 const std::initializer_list<int64_t> &storage)
        : origin_(origin), storage_(storage)
    {}
    const Shape &GetOriginShape() const { return origin_; }
    const Shape &GetShape() const { return origin_; }
    const Shape &GetStorageShape() const { return storage_; }
    Shape &MutableOriginShape() { return origin_; }
    Shape &MutableShape() { return origin_; }
    Shape &MutableStorageShape() { return storage_; }
    bool operator==(const StorageShape &other) const
    {
        return origin_ == other.origin_ && storage_ == other.storage_;
    }
    bool operator!=(const StorageShape &other) const { return !(*this == other); }

private:
    Shape origin_, storage_;
};

struct StorageFormat {
    ge::Format GetOriginFormat() const { return origin; }
    ge::Format GetStorageFormat() const { return storage; }

    ge::Format origin = ge::FORMAT_ND, storage = ge::FORMAT_ND;
};

struct CompileTimeTensorDesc {
    ge::DataType GetDataType() const { return type; }
    const StorageFormat &GetFormat() const { return format; }
    ge::Format GetOriginFormat() const { return format.origin; }
    ge::Format GetStorageFormat() const { return format.storage; }

    ge::DataType type = ge::DT_UNDEFINED;
    StorageFormat format;
};

enum TensorPlacement { kOnDeviceHbm, kOnHost, kFollowing, kOnDeviceP2p, kTensorPlacementEnd };

struct TensorPlacementUtils {
    static bool IsOnHost(TensorPlacement place) { return place == kOnHost || place == kFollowing; }
    static bool IsOnDevice(TensorPlacement place) { return !IsOnHost(place); }
};

struct Tensor : CompileTimeTensorDesc {
    const StorageShape &GetShape() const { return shape; }
    const Shape &GetOriginShape() const { return shape.GetOriginShape(); }
    const Shape &GetStorageShape() const { return shape.GetStorageShape(); }
    int64_t GetShapeSize() const { return GetStorageShape().GetShapeSize(); }
    size_t GetSize() const { return ge::GetSizeInBytes(GetShapeSize(), type); }
    TensorPlacement GetPlacement() const { return value ? kOnHost : kOnDeviceHbm; }
    const void *GetAddr() const
    {
        if (!value) {
            tilewright::NoteMissingValue(argument);
        }
        return value;
    }
    template <typename T>
    const T *GetData() const
    {
        return static_cast<const T *>(GetAddr());
    }

    StorageShape shape;
    void *value = nullptr;
    size_t argument = 0;
};

template <typename T>
class Range {
public:
    Range(T *min = nullptr, T *max = nullptr) : min_(min), max_(max) {}
    T *GetMin() const { return min_; }
    T *GetMax() const { return max_; }
    void SetMin(T *min) { min_ = min; }
    void SetMax(T *max) { max_ = max; }

private:
    T *min_, *max_;
};
using TensorRange = Range<Tensor>;

struct ContinuousVector {
    size_t GetSize() const { return size; }
    size_t GetCapacity() const { return size; }
    const void *GetData() const { return data; }
    void *MutableData() { return data; }

    size_t size;
    void *data;
};

template <typename T>
struct TypedContinuousVector : ContinuousVector {
    const T *GetData() const { return static_cast<const T *>(data); }
    T *MutableData() { return static_cast<T *>(data); }
};

struct ContinuousVectorVector : ContinuousVector {
    const ContinuousVector *Get(size_t index) const
    {
        return index < size ? static_cast<const ContinuousVector *>(data) + index : nullptr;
    }
};

struct RuntimeAttrs {
    using Ints = TypedContinuousVector<int64_t>;
    using Floats = TypedContinuousVector<float>;

    size_t GetAttrNum() const { return count; }
    template <typename T>
    const T *GetAttrPointer(size_t index) const
    {
        tilewright::NoteAttr(index);
        return index < count ? static_cast<const T *>(values[index]) : nullptr;
    }
    const int64_t *GetInt(size_t index) const { return GetAttrPointer<int64_t>(index); }
    const float *GetFloat(size_t index) const { return GetAttrPointer<float>(index); }
    const bool *GetBool(size_t index) const { return GetAttrPointer<bool>(index); }
    const char *GetStr(size_t index) const { return GetAttrPointer<char>(index); }
    const Ints *GetListInt(size_t index) const { return GetAttrPointer<Ints>(index); }
    const Floats *GetListFloat(size_t index) const { return GetAttrPointer<Floats>(index); }
    const ContinuousVectorVector *GetListListInt(size_t index) const
    {
        return GetAttrPointer<ContinuousVectorVector>(index);
    }
    const ContinuousVectorVector *GetListListFloat(size_t index) const
    {
        return GetListListInt(index);
    }

    size_t count = 0;
    void **values = nullptr;
};

}  // namespace gert
