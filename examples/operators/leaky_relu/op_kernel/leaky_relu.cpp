#include "kernel_operator.h"
#include "leaky_relu_tiling_data.h"
#include "leaky_relu_tiling_key.h"

using namespace AscendC;

template <typename T, uint32_t BUFFERS>
class KernelLeakyRelu {
public:
    __aicore__ inline void Init(GM_ADDR x, GM_ADDR y, const LeakyReluTilingData &tiling, TPipe *pipe)
    {
        const uint64_t start = GetBlockIdx() * tiling.split.perCore;
        length = GetBlockIdx() == GetBlockNum() - 1 ? tiling.split.lastCore : tiling.split.perCore;
        tileLength = tiling.tileLength;
        slope = static_cast<T>(tiling.negativeSlope);
        xGm.SetGlobalBuffer((__gm__ T *)x + start, length);
        yGm.SetGlobalBuffer((__gm__ T *)y + start, length);
        pipe->InitBuffer(xQueue, BUFFERS, tileLength * sizeof(T));
        pipe->InitBuffer(yQueue, BUFFERS, tileLength * sizeof(T));
    }

    __aicore__ inline void Process()
    {
        for (uint64_t done = 0; done < length; done += tileLength) {
            const uint32_t count = length - done < tileLength ? length - done : tileLength;
            const DataCopyExtParams copy{1, static_cast<uint32_t>(count * sizeof(T)), 0, 0, 0};

            LocalTensor<T> x = xQueue.template AllocTensor<T>();
            DataCopyPad(x, xGm[done], copy, DataCopyPadExtParams<T>{});
            xQueue.EnQue(x);

            x = xQueue.template DeQue<T>();
            LocalTensor<T> y = yQueue.template AllocTensor<T>();
            LeakyRelu(y, x, slope, count);
            yQueue.EnQue(y);
            xQueue.FreeTensor(x);

            y = yQueue.template DeQue<T>();
            DataCopyPad(yGm[done], y, copy);
            yQueue.FreeTensor(y);
        }
    }

private:
    TQue<QuePosition::VECIN, BUFFERS> xQueue;
    TQue<QuePosition::VECOUT, BUFFERS> yQueue;
    GlobalTensor<T> xGm, yGm;
    uint64_t length;
    uint32_t tileLength;
    T slope;
};

template <typename T, uint32_t BUFFERS>
__global__ __aicore__ void leaky_relu(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
    REGISTER_TILING_DEFAULT(LeakyReluTilingData);
    GET_TILING_DATA_WITH_STRUCT(LeakyReluTilingData, tilingData, tiling);
    TPipe pipe;
    KernelLeakyRelu<T, BUFFERS> op;
    op.Init(x, y, tilingData, &pipe);
    op.Process();
}
