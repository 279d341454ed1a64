#include "kernel_operator.h"
using namespace AscendC;
struct LogitTiling { uint32_t vocab; };
using RowParams = DataCopyParams;

template <typename T>
__aicore__ inline void Describe(RowParams &out, uint32_t elems)
{
    out.blockCount = 1;
    out.blockLen = elems * sizeof(T);
    out.srcStride = 0;
    out.dstStride = 0;
}

extern "C" __global__ __aicore__ void reset_logits(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(LogitTiling);
    GET_TILING_DATA(lt, tiling);
    GlobalTensor<float> logits;
    logits.SetGlobalBuffer((__gm__ float *)y + GetBlockIdx() * lt.vocab, lt.vocab);
    TPipe pipe;
    TQue<TPosition::VECOUT, 1> q;
    pipe.InitBuffer(q, 1, lt.vocab * sizeof(float));
    LocalTensor<float> row = q.AllocTensor<float>();
    Duplicate<float>(row, -1.0e30f, lt.vocab);
    q.EnQue(row);
    row = q.DeQue<float>();
    RowParams params;
    Describe<float>(params, lt.vocab);
    DataCopyPad(logits, row, params);
    q.FreeTensor(row);
}
