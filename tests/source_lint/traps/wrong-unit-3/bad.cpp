#include "kernel_operator.h"
using namespace AscendC;

struct CastTiling { uint32_t elems; uint32_t inBytes; uint32_t outBytes; };
extern "C" __global__ __aicore__ void narrow(GM_ADDR x, GM_ADDR y, GM_ADDR tiling)
{
    GET_TILING_DATA(t, tiling);
    GlobalTensor<float> in;
    GlobalTensor<half> out;
    in.SetGlobalBuffer((__gm__ float *)x + GetBlockIdx() * t.elems, t.elems);
    out.SetGlobalBuffer((__gm__ half *)y + GetBlockIdx() * t.elems, t.elems);
    TPipe pipe;
    TBuf<> wide, thin;
    pipe.InitBuffer(wide, t.inBytes);
    pipe.InitBuffer(thin, t.inBytes);
    DataCopyPad(wide.Get<float>(), in, DataCopyExtParams{1, t.inBytes, 0, 0, 0}, DataCopyPadExtParams<float>{});
    Cast(thin.Get<half>(), wide.Get<float>(), RoundMode::CAST_RINT, t.elems);
    DataCopy(out, thin.Get<half>(), t.outBytes);
}
