#include "kernel_operator.h"
using namespace AscendC;

struct ColumnTiling { uint32_t rows; uint32_t cols; };
extern "C" __global__ __aicore__ void first_column(GM_ADDR x, GM_ADDR y, GM_ADDR tiling)
{
    GET_TILING_DATA(t, tiling);
    constexpr uint32_t BATCH = 2500;
    GlobalTensor<float> in, out;
    in.SetGlobalBuffer((__gm__ float *)x, t.rows * t.cols);
    out.SetGlobalBuffer((__gm__ float *)y, t.rows);
    LocalTensor<float> slots(TPosition::VECCALC, 0, BATCH * 8);
    for (uint32_t left = t.rows; left > 0; left -= BATCH) {
        const uint32_t row = t.rows - left;
        DataCopyPad(slots, in[row * t.cols], DataCopyExtParams{BATCH, 4, (t.cols - 1) * 4, 0, 0}, DataCopyPadExtParams<float>{});
        PipeBarrier<PIPE_ALL>();
        DataCopyPad(out[row], slots, DataCopyExtParams{BATCH, 4, 0, 0, 0});
    }
}
