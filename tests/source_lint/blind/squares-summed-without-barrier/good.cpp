#include "kernel_operator.h"
using namespace AscendC;

// Built with --cce-auto-sync=off.
struct Plan {
    uint32_t tiles;
};
constexpr uint32_t N = 512;

extern "C" __global__ __aicore__ void planar_magnitude(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(Plan);
    GET_TILING_DATA(t, tiling);
    TPipe pipe;
    const uint64_t core = GetBlockIdx();
    GlobalTensor<float> xGm;
    xGm.SetGlobalBuffer((__gm__ float *)x + core * t.tiles * 2 * N, t.tiles * 2 * N);
    GlobalTensor<float> yGm;
    yGm.SetGlobalBuffer((__gm__ float *)y + core * t.tiles * N, t.tiles * N);
    TQue<TPosition::VECIN, 1> inQ;
    pipe.InitBuffer(inQ, 2, 2 * N * sizeof(float));
    TQue<TPosition::VECOUT, 1> outQ;
    pipe.InitBuffer(outQ, 2, N * sizeof(float));
    TBuf<TPosition::VECCALC> sqBuf;
    pipe.InitBuffer(sqBuf, 2 * N * sizeof(float));
    LocalTensor<float> sq = sqBuf.Get<float>();
    for (uint32_t i = 0; i < t.tiles; ++i) {
        LocalTensor<float> z = inQ.AllocTensor<float>();
        DataCopy(z, xGm[i * 2 * N], 2 * N);
        inQ.EnQue(z);
        z = inQ.DeQue<float>();
        LocalTensor<float> m = outQ.AllocTensor<float>();
        Mul(sq, z, z, N);
        Mul(sq[N], z[N], z[N], N);
        inQ.FreeTensor(z);
        PipeBarrier<PIPE_V>();
        Add(m, sq, sq[N], N);
        PipeBarrier<PIPE_V>();
        Sqrt(m, m, N);
        outQ.EnQue(m);
        m = outQ.DeQue<float>();
        DataCopy(yGm[i * N], m, N);
        outQ.FreeTensor(m);
    }
}
