#include "kernel_operator.h"
#include "shape.h"
using namespace AscendC;

// Each core copies one panel of columns out of a ROWS x COLUMNS matrix.
extern "C" __global__ __aicore__ void pack_panels(GM_ADDR x, GM_ADDR y)
{
    GlobalTensor<float> matrix, packed;
    matrix.SetGlobalBuffer((__gm__ float *)x, ROWS * COLUMNS);
    packed.SetGlobalBuffer((__gm__ float *)y, ROWS * COLUMNS);
    TPipe pipe;
    TQueBind<TPosition::VECIN, TPosition::VECOUT, 1> queue;
    pipe.InitBuffer(queue, 1, ROWS * PANEL * sizeof(float));

    LocalTensor<float> panel = queue.AllocTensor<float>();
    DataCopy(panel, matrix[GetBlockIdx() * PANEL], {ROWS, PANEL / 8, 128, 0});
    queue.EnQue(panel);
    panel = queue.DeQue<float>();
    DataCopy(packed[GetBlockIdx() * ROWS * PANEL], panel, ROWS * PANEL);
    queue.FreeTensor(panel);
}

void launch(void *stream, uint8_t *x, uint8_t *y) { pack_panels<<<4, nullptr, stream>>>(x, y); }
