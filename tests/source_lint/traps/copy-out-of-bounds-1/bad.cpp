#include "kernel_operator.h"
using namespace AscendC;

struct PoolTiling { uint32_t height; uint32_t width; };
extern "C" __global__ __aicore__ void pool_rows(GM_ADDR x, GM_ADDR y, GM_ADDR tiling)
{
    GET_TILING_DATA(t, tiling);
    const uint32_t rowPitch = t.width * sizeof(float);
    const uint32_t outRows = t.height / 2;
    GlobalTensor<float> image, pooled;
    image.SetGlobalBuffer((__gm__ float *)x);
    pooled.SetGlobalBuffer((__gm__ float *)y, outRows * t.width);
    TPipe pipe;
    TBuf<> scratch;
    pipe.InitBuffer(scratch, t.height * rowPitch);
    LocalTensor<float> top = scratch.GetWithOffset<float>(outRows * t.width, 0);
    LocalTensor<float> bottom = scratch.GetWithOffset<float>(outRows * t.width, outRows * rowPitch);
    DataCopyExtParams alternate{(uint16_t)outRows, rowPitch, rowPitch, 0, 0};
    DataCopyPadExtParams<float> none{false, 0, 0, 0};
    DataCopyPad(top, image, alternate, none);
    DataCopyPad(bottom, image[t.width], alternate, none);
    Max(top, top, bottom, outRows * t.width);
    DataCopy(pooled[t.width], top, outRows * t.width);
}
