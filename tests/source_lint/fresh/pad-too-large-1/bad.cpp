#include "kernel_operator.h"
using namespace AscendC;
struct ConvGeom { uint32_t taps; uint32_t dilation; };
struct HaloTiling { uint32_t channels; uint32_t steps; ConvGeom conv; };
constexpr uint8_t LOOKAHEAD = 8;

template <typename T>
__aicore__ inline DataCopyPadExtParams<T> CausalHalo(const ConvGeom &g)
{
    DataCopyPadExtParams<T> halo;
    halo.isPad = true;
    halo.leftPadding = g.taps * g.dilation;
    halo.rightPadding = LOOKAHEAD;
    halo.paddingValue = 0;
    return halo;
}

extern "C" __global__ __aicore__ void add_halo(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(HaloTiling);
    GET_TILING_DATA(h, tiling);
    const auto halo = CausalHalo<float>(h.conv);
    const uint32_t outLen = halo.leftPadding + h.steps + halo.rightPadding;
    const uint16_t rows = h.channels;
    GlobalTensor<float> sig, padded;
    sig.SetGlobalBuffer((__gm__ float *)x + GetBlockIdx() * rows * h.steps, rows * h.steps);
    padded.SetGlobalBuffer((__gm__ float *)y + GetBlockIdx() * rows * outLen, rows * outLen);
    TPipe pipe;
    TQueBind<TPosition::VECIN, TPosition::VECOUT, 1> q;
    pipe.InitBuffer(q, 1, rows * ((outLen + 7) / 8) * 32);
    LocalTensor<float> ub = q.AllocTensor<float>();
    DataCopyPad(ub, sig, DataCopyExtParams{rows, h.steps * 4, 0, 0, 0}, halo);
    q.EnQue(ub);
    ub = q.DeQue<float>();
    DataCopyPad(padded, ub, DataCopyExtParams{rows, outLen * 4, 0, 0, 0});
    q.FreeTensor(ub);
}
