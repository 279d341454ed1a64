#include "kernel_operator.h"
using namespace AscendC;
constexpr uint32_t TOTAL_LENGTH = 1024 * 1024;
constexpr uint32_t TILE_LENGTH = 256U;
#define BUFFER_NUM 2
extern "C" __global__ __aicore__ void twice(GM_ADDR x, GM_ADDR y) {
    constexpr uint32_t share = TOTAL_LENGTH / 8;
    TPipe pipe;
    TQue<QuePosition::VECIN, 1> in;
    TQue<QuePosition::VECOUT, 1> out;
    pipe.InitBuffer(in, BUFFER_NUM, TILE_LENGTH * sizeof(half));
    pipe.InitBuffer(out, BUFFER_NUM, TILE_LENGTH * sizeof(half));
    GlobalTensor<half> xGm, yGm;
    xGm.SetGlobalBuffer((__gm__ half *)x + GetBlockIdx() * share);
    yGm.SetGlobalBuffer((__gm__ half *)y + GetBlockIdx() * share);
    for (uint32_t i = 0; i < share / TILE_LENGTH; ++i) {
        LocalTensor<half> a = in.AllocTensor<half>();
        DataCopy(a, xGm[i * TILE_LENGTH], TILE_LENGTH);
        in.EnQue(a);
        a = in.DeQue<half>();
        LocalTensor<half> b = out.AllocTensor<half>();
        Add(b, a, a, TILE_LENGTH);
        out.EnQue(b);
        in.FreeTensor(a);
        b = out.DeQue<half>();
        DataCopy(yGm[i * TILE_LENGTH], b, TILE_LENGTH);
        out.FreeTensor(b);
    }
}
