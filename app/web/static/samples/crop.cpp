#include "kernel_operator.h"
using namespace AscendC;

constexpr uint32_t ROWS = 32;
constexpr uint32_t WIDTH = 2048;
constexpr uint32_t KEPT = 512;

// Each core keeps the first KEPT columns of its ROWS rows.
extern "C" __global__ __aicore__ void crop(GM_ADDR x, GM_ADDR y)
{
    GlobalTensor<float> input, output;
    input.SetGlobalBuffer((__gm__ float *)x + GetBlockIdx() * ROWS * WIDTH, ROWS * WIDTH);
    output.SetGlobalBuffer((__gm__ float *)y + GetBlockIdx() * ROWS * KEPT, ROWS * KEPT);

    TPipe pipe;
    TQueBind<TPosition::VECIN, TPosition::VECOUT, 1> queue;
    pipe.InitBuffer(queue, 1, ROWS * KEPT * sizeof(float));

    LocalTensor<float> rows = queue.AllocTensor<float>();
    DataCopyParams window{ROWS, KEPT, (WIDTH - KEPT) * sizeof(float) / 32, 0};
    DataCopy(rows, input, window);
    queue.EnQue(rows);

    rows = queue.DeQue<float>();
    DataCopy(output, rows, ROWS * KEPT);
    queue.FreeTensor(rows);
}
