// The copy calls. Included by kernel_operator.h.
#pragma once

namespace AscendC {

#if __NPU_ARCH__ == 3510
using Gap = int64_t;
using Nd2NzWidth = uint32_t;
using Nd2NzPitch = uint64_t;
#else
using Gap = uint32_t;
using Nd2NzWidth = uint16_t;
using Nd2NzPitch = uint16_t;
#endif

enum class DataCopyMVType { OUT_TO_UB, UB_TO_OUT };

struct DataCopyParams {
    uint16_t blockCount, blockLen, srcGap, dstGap;
};

struct DataCopyExtParams {
    uint16_t blockCount;
    uint32_t blockLen;
    Gap srcStride, dstStride;
    uint32_t rsv;
};

template <typename T>
struct DataCopyPadExtParams {
    bool isPad = false;
    uint8_t leftPadding = 0, rightPadding = 0;
    T paddingValue = 0;
};

struct LoopModeParams {
    uint32_t loop1Size, loop2Size;
    uint64_t loop1SrcStride, loop1DstStride, loop2SrcStride, loop2DstStride;
};

struct Nd2NzParams {
    uint16_t ndNum, nValue;
    Nd2NzWidth dValue;
    Nd2NzPitch srcNdMatrixStride, srcDValue;
    uint16_t dstNzC0Stride, dstNzNStride;
    Nd2NzWidth dstNzMatrixStride;
};

template <uint8_t dim>
struct NdDmaLoopInfo {
    static_assert(dim >= 1 && dim <= 5);
    uint64_t loopSrcStride[dim] = {};
    uint32_t loopDstStride[dim] = {}, loopSize[dim] = {};
    uint8_t loopLpSize[dim] = {}, loopRpSize[dim] = {};
};

template <typename T, uint8_t dim>
struct NdDmaParams {
    NdDmaLoopInfo<dim> loopInfo;
    T constantValue;
};

// By count, a ragged tail is dropped.
template <typename T>
void DataCopy(const LocalTensor<T> &dst, const GlobalTensor<T> &src, uint32_t count)
{
    standin::LoadBlocks(dst.raw, src.raw, {1, count * int64_t(sizeof(T)) / standin::BLOCK, 0, 0});
}

template <typename T>
void DataCopy(const GlobalTensor<T> &dst, const LocalTensor<T> &src, uint32_t count)
{
    standin::StoreBlocks(dst.raw, src.raw, {1, count * int64_t(sizeof(T)) / standin::BLOCK, 0, 0});
}

template <typename T>
void DataCopy(const LocalTensor<T> &dst, const GlobalTensor<T> &src, const DataCopyParams &p)
{
    standin::LoadBlocks(dst.raw, src.raw, {p.blockCount, p.blockLen, p.srcGap, p.dstGap});
}

template <typename T>
void DataCopy(const GlobalTensor<T> &dst, const LocalTensor<T> &src, const DataCopyParams &p)
{
    standin::StoreBlocks(dst.raw, src.raw, {p.blockCount, p.blockLen, p.srcGap, p.dstGap});
}

template <typename T>
void DataCopyPad(const LocalTensor<T> &dst, const GlobalTensor<T> &src, const DataCopyExtParams &p,
                 const DataCopyPadExtParams<T> &pad)
{
    standin::LoadPadded(dst.raw, src.raw, {p.blockCount, p.blockLen, p.srcStride, p.dstStride},
                        {pad.isPad, pad.leftPadding, pad.rightPadding, standin::BitsOf(pad.paddingValue)});
}

template <typename T>
void DataCopyPad(const GlobalTensor<T> &dst, const LocalTensor<T> &src, const DataCopyExtParams &p)
{
    standin::StorePadded(dst.raw, src.raw, {p.blockCount, p.blockLen, p.srcStride, p.dstStride});
}

template <typename T>
void DataCopy(const LocalTensor<T> &dst, const GlobalTensor<T> &src, const Nd2NzParams &p)
{
    standin::LoadNz(dst.raw, src.raw,
                    {p.ndNum, p.nValue, p.dValue, int64_t(p.srcNdMatrixStride), int64_t(p.srcDValue),
                     p.dstNzC0Stride, p.dstNzNStride, p.dstNzMatrixStride});
}

template <typename T, uint8_t dim>
void DataCopy(const LocalTensor<T> &dst, const GlobalTensor<T> &src, const NdDmaParams<T, dim> &p)
{
    const NdDmaLoopInfo<dim> &loop = p.loopInfo;
    standin::Axis axes[dim];
    for (int d = 0; d < dim; ++d)
        axes[d] = {int64_t(loop.loopSrcStride[d]), loop.loopDstStride[d], loop.loopSize[d],
                   loop.loopLpSize[d], loop.loopRpSize[d]};
    standin::LoadNd(dst.raw, src.raw, axes, dim, standin::BitsOf(p.constantValue));
}

inline void SetLoopModePara(const LoopModeParams &p, DataCopyMVType path)
{
    standin::SetLoopMode(path == DataCopyMVType::UB_TO_OUT,
                         {p.loop1Size, int64_t(p.loop1SrcStride), int64_t(p.loop1DstStride)},
                         {p.loop2Size, int64_t(p.loop2SrcStride), int64_t(p.loop2DstStride)});
}

inline void ResetLoopModePara(DataCopyMVType path) { standin::ResetLoopMode(path == DataCopyMVType::UB_TO_OUT); }
inline void NdDmaDci() { standin::FlushNdCache(); }
template <typename T>
void SetAtomicAdd() { standin::SetAtomicAdd(standin::TYPE<T>); }
inline void DisableDmaAtomic() { standin::DisableAtomic(); }

}  // namespace AscendC
