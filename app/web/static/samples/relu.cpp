#include "kernel_operator.h"
using namespace AscendC;

constexpr int BUFFERS = 1;

extern "C" __global__ __aicore__ void relu(GM_ADDR x, GM_ADDR y, GM_ADDR workspace,
                                           GM_ADDR tiling) {
    GET_TILING_DATA(t, tiling);
    GlobalTensor<half> xGm, yGm;
    xGm.SetGlobalBuffer((__gm__ half *)x + GetBlockIdx() * t.perCore);
    yGm.SetGlobalBuffer((__gm__ half *)y + GetBlockIdx() * t.perCore);
    TPipe pipe;
    TQue<TPosition::VECIN, 1> inQueue;
    TQue<TPosition::VECOUT, 1> outQueue;
    pipe.InitBuffer(inQueue, BUFFERS, t.tile * sizeof(half));
    pipe.InitBuffer(outQueue, BUFFERS, t.tile * sizeof(half));
    for (uint32_t start = 0; start < t.perCore; start += t.tile) {
        LocalTensor<half> in = inQueue.AllocTensor<half>();
        DataCopy(in, xGm[start], t.tile);
        inQueue.EnQue(in);
        in = inQueue.DeQue<half>();
        LocalTensor<half> out = outQueue.AllocTensor<half>();
        Relu(out, in, t.tile);
        inQueue.FreeTensor(in);
        outQueue.EnQue(out);
        out = outQueue.DeQue<half>();
        DataCopy(yGm[start], out, t.tile);
        outQueue.FreeTensor(out);
    }
}
