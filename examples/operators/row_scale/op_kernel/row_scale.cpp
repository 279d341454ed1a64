#include "kernel_operator.h"

using namespace AscendC;

// Each core takes consecutive rows. It loads one tile of gamma and bias, and uses it for all of them.
template <typename T>
class RowScale {
public:
    __aicore__ inline void Init(GM_ADDR x, GM_ADDR gamma, GM_ADDR bias, GM_ADDR y,
                                const RowScaleTilingData &tiling, TPipe *pipe)
    {
        const uint64_t firstRow = GetBlockIdx() * tiling.rowsPerCore;
        rows = tiling.rows - firstRow < tiling.rowsPerCore ? tiling.rows - firstRow : tiling.rowsPerCore;
        columns = tiling.columns;
        tileColumns = tiling.tileColumns;
        hasBias = tiling.hasBias != 0;
        alpha = static_cast<T>(tiling.alpha);
        xGm.SetGlobalBuffer((__gm__ T *)x + firstRow * columns);
        yGm.SetGlobalBuffer((__gm__ T *)y + firstRow * columns);
        gammaGm.SetGlobalBuffer((__gm__ T *)gamma);
        biasGm.SetGlobalBuffer((__gm__ T *)bias);
        pipe->InitBuffer(xQueue, 2, tileColumns * sizeof(T));
        pipe->InitBuffer(yQueue, 2, tileColumns * sizeof(T));
        pipe->InitBuffer(weightQueue, 1, 2 * tileColumns * sizeof(T));
    }

    __aicore__ inline void Process()
    {
        for (uint64_t column = 0; column < columns; column += tileColumns) {
            const uint32_t count = columns - column < tileColumns ? columns - column : tileColumns;
            LocalTensor<T> weights = LoadWeights(column, count);
            for (uint64_t row = 0; row < rows; ++row) {
                CopyIn(row * columns + column, count);
                Compute(weights, count);
                CopyOut(row * columns + column, count);
            }
            weightQueue.FreeTensor(weights);
        }
    }

private:
    __aicore__ inline DataCopyExtParams OneBlock(uint32_t count)
    {
        return DataCopyExtParams{1, static_cast<uint32_t>(count * sizeof(T)), 0, 0, 0};
    }

    __aicore__ inline LocalTensor<T> LoadWeights(uint64_t column, uint32_t count)
    {
        LocalTensor<T> weights = weightQueue.AllocTensor<T>();
        DataCopyPad(weights, gammaGm[column], OneBlock(count), DataCopyPadExtParams<T>{});
        if (hasBias) {
            DataCopyPad(weights[tileColumns], biasGm[column], OneBlock(count), DataCopyPadExtParams<T>{});
        }
        weightQueue.EnQue(weights);
        return weightQueue.DeQue<T>();
    }

    __aicore__ inline void CopyIn(uint64_t offset, uint32_t count)
    {
        LocalTensor<T> x = xQueue.AllocTensor<T>();
        DataCopyPad(x, xGm[offset], OneBlock(count), DataCopyPadExtParams<T>{});
        xQueue.EnQue(x);
    }

    __aicore__ inline void Compute(const LocalTensor<T> &weights, uint32_t count)
    {
        LocalTensor<T> x = xQueue.DeQue<T>();
        LocalTensor<T> y = yQueue.AllocTensor<T>();
        Mul(y, x, weights, count);
        PipeBarrier<PIPE_V>();
        Muls(y, y, alpha, count);
        if (hasBias) {
            PipeBarrier<PIPE_V>();
            Add(y, y, weights[tileColumns], count);
        }
        yQueue.EnQue(y);
        xQueue.FreeTensor(x);
    }

    __aicore__ inline void CopyOut(uint64_t offset, uint32_t count)
    {
        LocalTensor<T> y = yQueue.DeQue<T>();
        DataCopyPad(yGm[offset], y, OneBlock(count));
        yQueue.FreeTensor(y);
    }

    TQue<QuePosition::VECIN, 2> xQueue;
    TQue<QuePosition::VECIN, 1> weightQueue;
    TQue<QuePosition::VECOUT, 2> yQueue;
    GlobalTensor<T> xGm, gammaGm, biasGm, yGm;
    uint64_t rows, columns;
    uint32_t tileColumns;
    bool hasBias;
    T alpha;
};

extern "C" __global__ __aicore__ void row_scale(GM_ADDR x, GM_ADDR gamma, GM_ADDR bias, GM_ADDR y,
                                                GM_ADDR workspace, GM_ADDR tiling)
{
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
    GET_TILING_DATA(tilingData, tiling);
    TPipe pipe;
    if (TILING_KEY_IS(10)) {
        RowScale<half> op;
        op.Init(x, gamma, bias, y, tilingData, &pipe);
        op.Process();
    } else if (TILING_KEY_IS(20)) {
        RowScale<float> op;
        op.Init(x, gamma, bias, y, tilingData, &pipe);
        op.Process();
    }
}
