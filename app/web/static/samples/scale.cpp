#include "kernel_operator.h"
using namespace AscendC;

// Each core doubles `length` elements. That is right only for some lengths.
extern "C" __global__ __aicore__ void scale(GM_ADDR x, GM_ADDR y, uint32_t length)
{
    GlobalTensor<half> input, output;
    input.SetGlobalBuffer((__gm__ half *)x + GetBlockIdx() * length, length);
    output.SetGlobalBuffer((__gm__ half *)y + GetBlockIdx() * length, length);

    TPipe pipe;
    TQue<TPosition::VECIN, 1> loaded;
    TQue<TPosition::VECOUT, 1> scaled;
    pipe.InitBuffer(loaded, 1, 1024 * sizeof(half));
    pipe.InitBuffer(scaled, 1, 1024 * sizeof(half));

    LocalTensor<half> in = loaded.AllocTensor<half>();
    DataCopy(in, input, length);
    loaded.EnQue(in);

    in = loaded.DeQue<half>();
    LocalTensor<half> out = scaled.AllocTensor<half>();
    Muls(out, in, (half)2, length);
    scaled.EnQue(out);
    loaded.FreeTensor(in);

    out = scaled.DeQue<half>();
    DataCopy(output, out, length);
    scaled.FreeTensor(out);
}
