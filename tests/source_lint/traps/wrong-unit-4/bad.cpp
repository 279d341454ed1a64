#include "kernel_operator.h"
using namespace AscendC;

struct CropTiling { uint32_t height; uint32_t width; uint32_t crop; };
extern "C" __global__ __aicore__ void crop(GM_ADDR x, GM_ADDR y, GM_ADDR tiling)
{
    GET_TILING_DATA(t, tiling);
    GlobalTensor<half> image, out;
    image.SetGlobalBuffer((__gm__ half *)x, t.height * t.width);
    out.SetGlobalBuffer((__gm__ half *)y, t.height * t.crop);
    LocalTensor<half> v(TPosition::VECCALC, 0, t.height * t.crop);
    DataCopyExtParams p{(uint16_t)t.height, uint32_t(t.crop * sizeof(half)), 0, 0, 0};
    p.srcStride = (t.width - t.crop) * sizeof(half) / 32;
    DataCopyPad(v, image, p, DataCopyPadExtParams<half>{});
    PipeBarrier<PIPE_ALL>();
    DataCopy(out, v, t.height * t.crop);
}
