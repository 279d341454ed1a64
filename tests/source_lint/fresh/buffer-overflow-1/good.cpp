#include "kernel_operator.h"
using namespace AscendC;
struct ExpTiling { uint32_t tileLen; uint32_t tilesPerCore; };

template <typename T>
class UnaryBase {
protected:
    __aicore__ inline void InitIo(GM_ADDR x, GM_ADDR y, const ExpTiling *t)
    {
        n = t->tileLen;
        tiles = t->tilesPerCore;
        const uint64_t share = static_cast<uint64_t>(n) * tiles;
        xGm.SetGlobalBuffer((__gm__ T *)x + share * GetBlockIdx(), share);
        yGm.SetGlobalBuffer((__gm__ T *)y + share * GetBlockIdx(), share);
        pipe.InitBuffer(inQ, 2, n * sizeof(T));
        pipe.InitBuffer(outQ, 2, n * sizeof(T));
    }
    TPipe pipe;
    TQue<QuePosition::VECIN, 2> inQ;
    TQue<QuePosition::VECOUT, 2> outQ;
    GlobalTensor<T> xGm, yGm;
    uint32_t n, tiles;
};

template <typename T, bool KEEP_INPUT>
class ExpUpcast : public UnaryBase<T> {
public:
    __aicore__ inline void Init(GM_ADDR x, GM_ADDR y, const ExpTiling *t)
    {
        this->InitIo(x, y, t);
        this->pipe.InitBuffer(wide, this->n * sizeof(float));
        if constexpr (KEEP_INPUT) {
            this->pipe.InitBuffer(saved, this->n * sizeof(float));
        }
    }
    __aicore__ inline void Process()
    {
        const uint32_t len = this->n;
        LocalTensor<float> f = wide.template Get<float>();
        for (uint32_t i = 0; i < this->tiles; ++i) {
            LocalTensor<T> a = this->inQ.template AllocTensor<T>();
            DataCopy(a, this->xGm[i * len], len);
            this->inQ.EnQue(a);
            a = this->inQ.template DeQue<T>();
            Cast(f, a, RoundMode::CAST_NONE, len);
            this->inQ.FreeTensor(a);
            PipeBarrier<PIPE_V>();
            Exp(f, f, len);
            PipeBarrier<PIPE_V>();
            LocalTensor<T> b = this->outQ.template AllocTensor<T>();
            Cast(b, f, RoundMode::CAST_RINT, len);
            PipeBarrier<PIPE_V>();
            this->outQ.EnQue(b);
            b = this->outQ.template DeQue<T>();
            DataCopy(this->yGm[i * len], b, len);
            this->outQ.FreeTensor(b);
        }
    }

private:
    TBuf<TPosition::VECCALC> wide, saved;
};

extern "C" __global__ __aicore__ void exp_upcast(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(ExpTiling);
    GET_TILING_DATA(td, tiling);
    if (TILING_KEY_IS(10)) {
        ExpUpcast<half, false> op;
        op.Init(x, y, &td);
        op.Process();
    } else if (TILING_KEY_IS(20)) {
        ExpUpcast<bfloat16_t, false> op;
        op.Init(x, y, &td);
        op.Process();
    }
}
