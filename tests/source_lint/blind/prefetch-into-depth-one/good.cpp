#include "kernel_operator.h"
using namespace AscendC;

// at least 1
struct Plan {
    uint32_t tiles;
};
constexpr uint32_t N = 2048;

template <typename Q>
__aicore__ inline void Prefetch(Q &q, const GlobalTensor<half> &from)
{
    LocalTensor<half> v = q.template AllocTensor<half>();
    DataCopy(v, from, N);
    q.EnQue(v);
}

extern "C" __global__ __aicore__ void widen(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(Plan);
    GET_TILING_DATA(t, tiling);
    TPipe pipe;
    const uint64_t core = GetBlockIdx();
    GlobalTensor<half> xGm;
    xGm.SetGlobalBuffer((__gm__ half *)x + core * t.tiles * N, t.tiles * N);
    GlobalTensor<float> yGm;
    yGm.SetGlobalBuffer((__gm__ float *)y + core * t.tiles * N, t.tiles * N);
    TQue<TPosition::VECIN, 2> inQ;
    pipe.InitBuffer(inQ, 2, N * sizeof(half));
    TQue<TPosition::VECOUT, 1> outQ;
    pipe.InitBuffer(outQ, 2, N * sizeof(float));
    Prefetch(inQ, xGm);
    for (uint32_t i = 0; i < t.tiles; ++i) {
        if (i + 1 < t.tiles) {
            Prefetch(inQ, xGm[(i + 1) * N]);
        }
        LocalTensor<half> h = inQ.DeQue<half>();
        LocalTensor<float> f = outQ.AllocTensor<float>();
        Cast(f, h, RoundMode::CAST_NONE, N);
        inQ.FreeTensor(h);
        outQ.EnQue(f);
        f = outQ.DeQue<float>();
        DataCopy(yGm[i * N], f, N);
        outQ.FreeTensor(f);
    }
}
