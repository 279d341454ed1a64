#include "kernel_operator.h"
using namespace AscendC;

struct BiasTiling { uint32_t rows; uint32_t mode; };
extern "C" __global__ __aicore__ void add_bias(GM_ADDR x, GM_ADDR b, GM_ADDR y, GM_ADDR tiling)
{
    GET_TILING_DATA(t, tiling);
    GlobalTensor<float> gx, gb, gy;
    gx.SetGlobalBuffer((__gm__ float *)x, t.rows * 64);
    gb.SetGlobalBuffer((__gm__ float *)b, 64);
    gy.SetGlobalBuffer((__gm__ float *)y, t.rows * 64);
    LocalTensor<float> bias(TPosition::VECCALC, 0, 64), v(TPosition::VECCALC, 256, t.rows * 64);
    DataCopy(bias, gb, 64);
    DataCopy(v, gx, t.rows * 64);
    uint32_t step;
    switch (t.mode) {
        case 0: step = 64; break;
        case 1:
        case 2: step = 512; break;
        default: return;
    }
    for (uint32_t r = 0; r < t.rows; r += step) {
        uint32_t n = Std::min(step, t.rows - r);
        Add(v[r * 64], v[r * 64], bias, 64, n, {1, 1, 1, 8, 8, 0});
    }
    DataCopy(gy, v, t.rows * 64);
}
