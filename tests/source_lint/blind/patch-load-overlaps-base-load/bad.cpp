#include "kernel_operator.h"
using namespace AscendC;

// start is a multiple of 16, at most WIDTH - PATCH
struct Plan {
    uint32_t rows;
    uint32_t start;
};
constexpr uint32_t WIDTH = 1024, PATCH = 128;

extern "C" __global__ __aicore__ void slice_update(GM_ADDR x, GM_ADDR patch, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(Plan);
    GET_TILING_DATA(t, tiling);
    TPipe pipe;
    const uint64_t core = GetBlockIdx();
    GlobalTensor<half> xGm;
    xGm.SetGlobalBuffer((__gm__ half *)x + core * t.rows * WIDTH, t.rows * WIDTH);
    GlobalTensor<half> patchGm;
    patchGm.SetGlobalBuffer((__gm__ half *)patch + core * t.rows * PATCH, t.rows * PATCH);
    GlobalTensor<half> yGm;
    yGm.SetGlobalBuffer((__gm__ half *)y + core * t.rows * WIDTH, t.rows * WIDTH);
    TQueBind<TPosition::VECIN, TPosition::VECOUT, 1> through;
    pipe.InitBuffer(through, 2, WIDTH * sizeof(half));
    for (uint32_t r = 0; r < t.rows; ++r) {
        LocalTensor<half> row = through.AllocTensor<half>();
        DataCopy(row, xGm[r * WIDTH], WIDTH);
        DataCopy(row[t.start], patchGm[r * PATCH], PATCH);
        through.EnQue(row);
        row = through.DeQue<half>();
        DataCopy(yGm[r * WIDTH], row, WIDTH);
        through.FreeTensor(row);
    }
}
