#include "kernel_operator.h"
using namespace AscendC;
struct GainTiling { uint32_t tile; uint32_t rounds; };
template <bool LOW_MEMORY> struct Policy { static constexpr uint8_t buffers = LOW_MEMORY ? 1 : 2; };

template <typename T, typename P>
class ApplyGain {
public:
    __aicore__ inline ApplyGain(TPipe &pipe, const GainTiling &t) : n(t.tile), rounds(t.rounds)
    {
        pipe.InitBuffer(gainQ, 1, n * sizeof(T));
        pipe.InitBuffer(xQ, P::buffers, n * sizeof(T));
        pipe.InitBuffer(yQ, P::buffers, n * sizeof(T));
    }
    __aicore__ inline void Run(__gm__ T *x, __gm__ T *gain, __gm__ T *y)
    {
        GlobalTensor<T> xGm, gGm, yGm;
        xGm.SetGlobalBuffer(x + GetBlockIdx() * rounds * n, rounds * n);
        yGm.SetGlobalBuffer(y + GetBlockIdx() * rounds * n, rounds * n);
        gGm.SetGlobalBuffer(gain, n);
        LocalTensor<T> g = gainQ.template AllocTensor<T>();
        DataCopy(g, gGm, n);  // 权重常驻 UB
        gainQ.EnQue(g);
        g = gainQ.template DeQue<T>();
        for (uint32_t r = 0; r < rounds; r++) {
            LocalTensor<T> a = xQ.template AllocTensor<T>();
            DataCopy(a, xGm[r * n], n);
            xQ.EnQue(a);
            a = xQ.template DeQue<T>();
            LocalTensor<T> b = yQ.template AllocTensor<T>();
            Mul(b, a, g, n);
            xQ.FreeTensor(a);
            yQ.EnQue(b);
            b = yQ.template DeQue<T>();
            DataCopy(yGm[r * n], b, n);
            yQ.FreeTensor(b);
        }
        gainQ.FreeTensor(g);
    }

private:
    uint32_t n, rounds;
    TQue<TPosition::VECIN, 1> gainQ, xQ;
    TQue<TPosition::VECOUT, 1> yQ;
};

extern "C" __global__ __aicore__ void apply_gain(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(GainTiling);
    GET_TILING_DATA(gt, tiling);
    TPipe pipe;
    ApplyGain<half, Policy<false>> op(pipe, gt);
    op.Run((__gm__ half *)x, (__gm__ half *)workspace, (__gm__ half *)y);
}
