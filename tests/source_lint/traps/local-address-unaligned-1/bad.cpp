#include "kernel_operator.h"
using namespace AscendC;

struct RowTiling { uint32_t rows; uint32_t cols; };
#define ALIGN_UP(v, a) (((v) + (a) - 1) & ~((a) - 1))
extern "C" __global__ __aicore__ void row_mul(GM_ADDR x, GM_ADDR w, GM_ADDR y, GM_ADDR tiling)
{
    GET_TILING_DATA(t, tiling);
    const auto pitch = ALIGN_UP(t.cols, 8u);
    GlobalTensor<float> g[3];
    GM_ADDR addresses[] = {x, w, y};
    for (int i = 0; i < 3; ++i) g[i].SetGlobalBuffer((__gm__ float *)addresses[i], t.rows * t.cols);
    TPipe pipe;
    TBuf<> arena;
    pipe.InitBuffer(arena, 2 * t.rows * pitch * sizeof(float));
    LocalTensor<float> a = arena.Get<float>();
    LocalTensor<float> b = a[t.rows * t.cols];
    DataCopyExtParams p{(uint16_t)t.rows, t.cols * 4, 0, 0, 0};
    DataCopyPadExtParams<float> zero{true, 0, (uint8_t)(pitch - t.cols), 0};
    DataCopyPad(a, g[0], p, zero);
    DataCopyPad(b, g[1], p, zero);
    Mul(a, a, b, t.rows * pitch);
    DataCopyPad(g[2], a, p);
}
