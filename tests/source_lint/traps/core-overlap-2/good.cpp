#include "kernel_operator.h"
using namespace AscendC;

struct ShareTiling { uint32_t share; };
extern "C" __global__ __aicore__ void negate(GM_ADDR x, GM_ADDR y, GM_ADDR tiling)
{
    GET_TILING_DATA(t, tiling);
    auto roundUp = [](uint32_t n) { return (n + 15) / 16 * 16; };
    const int64_t first = GetBlockIdx() * t.share;
    GlobalTensor<half> in, out;
    in.SetGlobalBuffer((__gm__ half *)x);
    out.SetGlobalBuffer((__gm__ half *)y);
    LocalTensor<half> v(TPosition::VECCALC, 0, roundUp(t.share));
    DataCopy(v, in[first], roundUp(t.share));
    Muls(v, v, (half)-1, t.share);
    DataCopyPad(out[first], v, DataCopyExtParams{1, t.share * 2, 0, 0, 0});
}
