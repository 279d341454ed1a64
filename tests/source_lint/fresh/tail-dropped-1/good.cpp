#include "kernel_operator.h"
using namespace AscendC;
struct TailTiling { int64_t total; int64_t perCore; int64_t tile; };

template <class Derived>
class TileLoop {
public:
    __aicore__ inline void Process(int64_t len, int64_t tile)
    {
        const int64_t whole = len / tile;
        for (int64_t i = 0; i < whole; ++i) {
            static_cast<Derived *>(this)->Step(i * tile, tile);
        }
        if (len > whole * tile) {
            static_cast<Derived *>(this)->Step(whole * tile, len - whole * tile);
        }
    }
};

class Identity : public TileLoop<Identity> {
public:
    __aicore__ inline void Step(int64_t at, int64_t n)
    {
        LocalTensor<half> t = q.AllocTensor<half>();
        DataCopy(t, in[at], n);
        q.EnQue(t);
        t = q.DeQue<half>();
        DataCopy(out[at], t, n);
        q.FreeTensor(t);
    }
    GlobalTensor<half> in, out;
    TQueBind<TPosition::VECIN, TPosition::VECOUT, 1> q;
};

extern "C" __global__ __aicore__ void identity(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(TailTiling);
    GET_TILING_DATA(t, tiling);
    const int64_t begin = t.perCore * GetBlockIdx();
    const int64_t len = begin + t.perCore > t.total ? t.total - begin : t.perCore;
    TPipe pipe;
    Identity op;
    op.in.SetGlobalBuffer((__gm__ half *)x + begin, len);
    op.out.SetGlobalBuffer((__gm__ half *)y + begin, len);
    pipe.InitBuffer(op.q, 2, t.tile * sizeof(half));
    op.Process(len, t.tile);
}
