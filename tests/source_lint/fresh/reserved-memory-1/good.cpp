#include "kernel_operator.h"
using namespace AscendC;
struct BudgetTiling { uint32_t ubSize; uint32_t total; };
constexpr uint32_t KEEP_FREE = 8 * 1024;
constexpr uint32_t DB = 2;
#define INIT_QUEUE(que, elems) pipe.InitBuffer(que, DB, (elems) * sizeof(float))

extern "C" __global__ __aicore__ void relu_budgeted(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(BudgetTiling);
    GET_TILING_DATA(bt, tiling);
    const uint32_t tile = (bt.ubSize - KEEP_FREE) / (2 * DB) / 512 * 512 / sizeof(float);
    const uint32_t mine = bt.total / GetBlockNum();  // host 保证整除
    GlobalTensor<float> xGm, yGm;
    xGm.SetGlobalBuffer((__gm__ float *)x + mine * GetBlockIdx(), mine);
    yGm.SetGlobalBuffer((__gm__ float *)y + mine * GetBlockIdx(), mine);
    TPipe pipe;
    TQue<TPosition::VECIN, 1> src;
    TQue<TPosition::VECOUT, 1> dst;
    INIT_QUEUE(src, tile);
    INIT_QUEUE(dst, tile);
    const auto step = [&](uint32_t at, uint32_t n) {
        auto u = src.AllocTensor<float>();
        DataCopy(u, xGm[at], n);
        src.EnQue(u);
        u = src.DeQue<float>();
        auto v = dst.AllocTensor<float>();
        Relu(v, u, n);
        src.FreeTensor(u);
        dst.EnQue(v);
        v = dst.DeQue<float>();
        DataCopy(yGm[at], v, n);
        dst.FreeTensor(v);
    };
    for (uint32_t i = 0; i < mine / tile; ++i) {
        step(i * tile, tile);
    }
    if (const uint32_t rest = mine % tile; rest != 0) {
        step(mine - rest, rest);
    }
}
