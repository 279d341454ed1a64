#include "kernel_operator.h"
using namespace AscendC;

struct StencilTiling { uint32_t tile; uint32_t tiles; uint32_t indexBytes; };
extern "C" __global__ __aicore__ void stencil(GM_ADDR x, GM_ADDR idx, GM_ADDR y, GM_ADDR tiling)
{
    GET_TILING_DATA(t, tiling);
    GlobalTensor<float> in, out;
    GlobalTensor<int32_t> index;
    in.SetGlobalBuffer((__gm__ float *)x);
    out.SetGlobalBuffer((__gm__ float *)y);
    index.SetGlobalBuffer((__gm__ int32_t *)idx);
    TPipe pipe;
    TBuf<> slots[2], indexBuf;
    for (auto &slot : slots) pipe.InitBuffer(slot, (t.tile ) * sizeof(float));
    pipe.InitBuffer(indexBuf, t.tile * sizeof(int32_t));
    DataCopyPad(indexBuf.Get<int32_t>(), index, DataCopyExtParams{1, t.indexBytes, 0, 0, 0}, DataCopyPadExtParams<int32_t>{});
    for (uint32_t i = 0, side = 0; i < t.tiles; ++i, side ^= 1) {
        LocalTensor<float> v = slots[side].Get<float>();
        DataCopy(v, in[i * t.tile], t.tile + 8);
        Abs(v, v, t.tile);
        DataCopy(out[i * t.tile], v, t.tile);
    }
}
