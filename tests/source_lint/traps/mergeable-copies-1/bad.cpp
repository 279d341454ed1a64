#include "kernel_operator.h"
using namespace AscendC;

constexpr uint32_t ROWS = 64, COLS = 256, PER_COPY = 1;
extern "C" __global__ __aicore__ void relu_rows(GM_ADDR x, GM_ADDR y)
{
    GlobalTensor<half> in, out;
    in.SetGlobalBuffer((__gm__ half *)x, ROWS * COLS);
    out.SetGlobalBuffer((__gm__ half *)y, ROWS * COLS);
    LocalTensor<half> v(TPosition::VECCALC, 0, ROWS * COLS);
    uint32_t at = 0;
    while (at != ROWS * COLS) {
        DataCopy(v[at], in[at], PER_COPY * COLS);
        at += PER_COPY * COLS;
    }
    Relu(v, v, ROWS * COLS);
    DataCopy(out, v, ROWS * COLS);
}
