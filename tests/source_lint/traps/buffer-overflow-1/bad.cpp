#include "kernel_operator.h"
using namespace AscendC;

namespace cfg { enum : uint32_t { kTile = 10240, kStages = 3 }; }
extern "C" __global__ __aicore__ void scale(GM_ADDR x, GM_ADDR s, GM_ADDR y)
{
    TPipe pipe;
    TQue<TPosition::VECIN, 1> in;
    TQue<TPosition::VECOUT, 1> out;
    TBuf<> small;
    pipe.InitBuffer(small, 64);
    pipe.InitBuffer(in, cfg::kStages, cfg::kTile * 4);
    pipe.InitBuffer(out, cfg::kStages, cfg::kTile * 4);
    GlobalTensor<float> gx, gs, gy;
    gx.SetGlobalBuffer((__gm__ float *)x);
    gs.SetGlobalBuffer((__gm__ float *)s, 4);
    gy.SetGlobalBuffer((__gm__ float *)y);
    LocalTensor<float> factor = small.Get<float>();
    DataCopyPad(factor, gs[GetBlockIdx()], DataCopyExtParams{1, 4, 0, 0, 0}, DataCopyPadExtParams<float>{});
    uint32_t tile = GetBlockIdx();
    do {
        auto a = in.AllocTensor<float>();
        DataCopy(a, gx[tile * cfg::kTile], cfg::kTile);
        in.EnQue(a);
        a = in.DeQue<float>();
        auto b = out.AllocTensor<float>();
        Muls(b, a, factor.GetValue(0), cfg::kTile);
        in.FreeTensor(a);
        out.EnQue(b);
        b = out.DeQue<float>();
        DataCopy(gy[tile * cfg::kTile], b, cfg::kTile);
        out.FreeTensor(b);
    } while ((tile += GetBlockNum()) < 64);
}
