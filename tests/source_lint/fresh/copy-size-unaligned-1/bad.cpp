#include "kernel_operator.h"
using namespace AscendC;
struct QuantTiling { uint32_t rowLen, rowPitch, rowsPerCore; };
namespace util {
template <typename T>
__aicore__ inline bool WholeBlocks(uint32_t n) { return (n * sizeof(T) & 31) == 0; }
}

template <typename TIn, typename TOut>
__aicore__ inline void QuantRows(GM_ADDR x, GM_ADDR y, const QuantTiling &t)
{
    GlobalTensor<TIn> xGm;
    GlobalTensor<TOut> yGm;
    const uint32_t span = t.rowsPerCore * t.rowPitch;
    xGm.SetGlobalBuffer((__gm__ TIn *)x + GetBlockIdx() * span, span);
    yGm.SetGlobalBuffer((__gm__ TOut *)y + GetBlockIdx() * span, span);
    TPipe pipe;
    TQue<TPosition::VECIN, 1> qi;
    TQue<TPosition::VECOUT, 1> qo;
    pipe.InitBuffer(qi, 2, t.rowPitch * sizeof(TIn));
    pipe.InitBuffer(qo, 2, t.rowPitch * sizeof(TOut));
    const bool fast = util::WholeBlocks<TIn>(t.rowLen);
    for (uint32_t at = 0; at < span; at += t.rowPitch) {
        LocalTensor<TIn> a = qi.template AllocTensor<TIn>();
        DataCopy(a, xGm[at], t.rowLen);
        qi.EnQue(a);
        a = qi.template DeQue<TIn>();
        LocalTensor<TOut> b = qo.template AllocTensor<TOut>();
        Cast(b, a, RoundMode::CAST_RINT, t.rowLen);
        qo.EnQue(b);
        qi.FreeTensor(a);
        b = qo.template DeQue<TOut>();
        if (fast) {
            DataCopy(yGm[at], b, t.rowLen);
        } else {
            DataCopyPad(yGm[at], b, {1, static_cast<uint32_t>(t.rowLen * sizeof(TOut)), 0, 0, 0});
        }
        qo.FreeTensor(b);
    }
}

extern "C" __global__ __aicore__ void quant_rows(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(QuantTiling);
    GET_TILING_DATA(qt, tiling);
    QuantRows<half, int8_t>(x, y, qt);
}
