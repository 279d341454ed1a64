#include "kernel_operator.h"
using namespace AscendC;
struct ShapeInfo2D { int64_t rows; int64_t cols; };
struct CoreSplit { int64_t formerCores; int64_t formerRows; };
struct SplitTiling { ShapeInfo2D shape; CoreSplit split; int64_t rowsPerPass; };

// 前 formerCores 个核各多处理一行
__aicore__ inline void MyRows(const CoreSplit &s, int64_t core, int64_t &first, int64_t *count)
{
    if (core < s.formerCores) {
        first = core * s.formerRows;
        *count = s.formerRows;
        return;
    }
    first = core * s.formerRows - (core - s.formerCores);
    *count = s.formerRows - 1;
}

extern "C" __global__ __aicore__ void clone_rows(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(SplitTiling);
    GET_TILING_DATA(t, tiling);
    const int64_t cols = t.shape.cols;
    GlobalTensor<float> xGm, yGm;
    xGm.SetGlobalBuffer((__gm__ float *)x, t.shape.rows * cols);
    yGm.SetGlobalBuffer((__gm__ float *)y, t.shape.rows * cols);
    TPipe pipe;
    TQueBind<QuePosition::VECIN, QuePosition::VECOUT, 2> q;
    pipe.InitBuffer(q, 2, t.rowsPerPass * cols * sizeof(float));
    int64_t row = 0, left = 0;
    MyRows(t.split, GetBlockIdx(), row, &left);
    while (left > 0) {
        const int64_t take = left > t.rowsPerPass ? t.rowsPerPass : left;
        auto buf = q.AllocTensor<float>();
        DataCopy(buf, xGm[row * cols], take * cols);
        q.EnQue(buf);
        buf = q.DeQue<float>();
        DataCopy(yGm[row * cols], buf, take * cols);
        q.FreeTensor(buf);
        row += take;
        left -= take;
    }
}
