#include "kernel_operator.h"
using namespace AscendC;
static constexpr int32_t kTotal = 32 * 4096 - 3;
static constexpr int32_t kShare = 4096;
static constexpr int32_t kLane = 32 / sizeof(float);

extern "C" __global__ __aicore__ void ragged_clone(GM_ADDR x, GM_ADDR y)
{
    GlobalTensor<float> in, out;
    in.SetGlobalBuffer((__gm__ float *)x, kTotal);
    out.SetGlobalBuffer((__gm__ float *)y, kTotal);
    TPipe pipe;
    TBuf<TPosition::VECCALC> stage;
    pipe.InitBuffer(stage, kShare * sizeof(float));
    LocalTensor<float> ub = stage.Get<float>();
    auto relay = [&](int32_t at, int32_t n) {
        DataCopy(ub, in[at], n);
        PipeBarrier<PIPE_ALL>();
        DataCopy(out[at], ub, n);
        PipeBarrier<PIPE_ALL>();
    };
    const int32_t begin = GetBlockIdx() * kShare;
    const int32_t len = (GetBlockIdx() + 1 == GetBlockNum()) ? kTotal - begin : kShare;
    const int32_t body = len;
    relay(begin, body);
    if (body != len) {
        relay(begin + len - kLane, kLane);  // 地址回退，补齐尾块
    }
}

void launch_ragged_clone(void *stream, uint8_t *x, uint8_t *y)
{
    ragged_clone<<<32, nullptr, stream>>>(x, y);
}
