#include "kernel_operator.h"
using namespace AscendC;

struct Plan {
    uint32_t tiles;
};
constexpr uint32_t N = 2048;

template <typename T>
__aicore__ inline void ClampInPlace(const LocalTensor<T> &v, T low, T high)
{
    Maxs(v, v, low, N);
    PipeBarrier<PIPE_V>();
    Mins(v, v, high, N);
}

extern "C" __global__ __aicore__ void relu6(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(Plan);
    GET_TILING_DATA(t, tiling);
    TPipe pipe;
    const uint64_t core = GetBlockIdx();
    GlobalTensor<float> xGm;
    xGm.SetGlobalBuffer((__gm__ float *)x + core * t.tiles * N, t.tiles * N);
    GlobalTensor<float> yGm;
    yGm.SetGlobalBuffer((__gm__ float *)y + core * t.tiles * N, t.tiles * N);
    TQueBind<TPosition::VECIN, TPosition::VECOUT, 1> q;
    pipe.InitBuffer(q, 2, N * sizeof(float));
    for (uint32_t i = 0; i < t.tiles; ++i) {
        LocalTensor<float> v = q.AllocTensor<float>();
        DataCopy(v, xGm[i * N], N);
        q.EnQue<TPosition::GM, TPosition::VECIN, float>(v);
        v = q.DeQue<TPosition::GM, TPosition::VECIN, float>();
        ClampInPlace(v, 0.0f, 6.0f);
        DataCopy(yGm[i * N], v, N);
        q.FreeTensor(v);
    }
}
