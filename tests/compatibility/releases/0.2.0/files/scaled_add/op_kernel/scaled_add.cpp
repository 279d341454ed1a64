#include "kernel_operator.h"
#include "scaled_add_tiling.h"

using namespace AscendC;

#define BUFFER_NUM 1

template <typename T>
class KernelScaledAdd {
public:
    __aicore__ inline void Init(GM_ADDR x, GM_ADDR y, GM_ADDR z, const ScaledAddTilingData &tiling, TPipe *pipe)
    {
        const uint64_t start = GetBlockIdx() * tiling.perCore;
        length = tiling.length - start < tiling.perCore ? tiling.length - start : tiling.perCore;
        tileLength = tiling.tileLength;
        alpha = static_cast<T>(tiling.alpha);
        xGm.SetGlobalBuffer((__gm__ T *)x + start, length);
        yGm.SetGlobalBuffer((__gm__ T *)y + start, length);
        zGm.SetGlobalBuffer((__gm__ T *)z + start, length);
        pipe->InitBuffer(xQueue, BUFFER_NUM, tileLength * sizeof(T));
        pipe->InitBuffer(yQueue, BUFFER_NUM, tileLength * sizeof(T));
        pipe->InitBuffer(zQueue, BUFFER_NUM, tileLength * sizeof(T));
    }

    __aicore__ inline void Process()
    {
        for (uint64_t done = 0; done < length; done += tileLength) {
            const uint32_t count = length - done < tileLength ? length - done : tileLength;
            const DataCopyExtParams copy{1, static_cast<uint32_t>(count * sizeof(T)), 0, 0, 0};

            LocalTensor<T> x = xQueue.template AllocTensor<T>();
            LocalTensor<T> y = yQueue.template AllocTensor<T>();
            DataCopyPad(x, xGm[done], copy, DataCopyPadExtParams<T>{});
            DataCopyPad(y, yGm[done], copy, DataCopyPadExtParams<T>{});
            xQueue.EnQue(x);
            yQueue.EnQue(y);

            x = xQueue.template DeQue<T>();
            y = yQueue.template DeQue<T>();
            LocalTensor<T> z = zQueue.template AllocTensor<T>();
            Muls(z, y, alpha, count);
            PipeBarrier<PIPE_V>();
            Add(z, x, z, count);
            zQueue.EnQue(z);
            xQueue.FreeTensor(x);
            yQueue.FreeTensor(y);

            z = zQueue.template DeQue<T>();
            DataCopyPad(zGm[done], z, copy);
            zQueue.FreeTensor(z);
        }
    }

private:
    TQue<QuePosition::VECIN, 1> xQueue, yQueue;
    TQue<QuePosition::VECOUT, 1> zQueue;
    GlobalTensor<T> xGm, yGm, zGm;
    uint64_t length;
    uint32_t tileLength;
    T alpha;
};

extern "C" __global__ __aicore__ void scaled_add(GM_ADDR x, GM_ADDR y, GM_ADDR z, GM_ADDR workspace, GM_ADDR tiling)
{
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
    REGISTER_TILING_DEFAULT(ScaledAddTilingData);
    GET_TILING_DATA_WITH_STRUCT(ScaledAddTilingData, tilingData, tiling);
    TPipe pipe;
    KernelScaledAdd<DTYPE_X> op;
    op.Init(x, y, z, tilingData, &pipe);
    op.Process();
}
