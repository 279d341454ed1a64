#include "kernel_operator.h"
using namespace AscendC;
struct UnitTiling { uint16_t rows; uint16_t cols; };
#define BYTES_OF(n, T) static_cast<uint16_t>((n) * sizeof(T))
#define BLOCKS_OF(n, T) static_cast<uint16_t>((n) * sizeof(T) / 32)

template <typename T>
__aicore__ inline void Relay(GM_ADDR x, GM_ADDR y, const UnitTiling &t)
{
    const uint32_t elems = t.rows * t.cols;
    GlobalTensor<T> src, dst;
    src.SetGlobalBuffer((__gm__ T *)x + GetBlockIdx() * elems, elems);
    dst.SetGlobalBuffer((__gm__ T *)y + GetBlockIdx() * elems, elems);
    TPipe pipe;
    TQueBind<TPosition::VECIN, TPosition::VECOUT, 1> q;
    pipe.InitBuffer(q, 1, elems * sizeof(T));
    LocalTensor<T> ub = q.template AllocTensor<T>();
    const DataCopyParams in = {t.rows, BLOCKS_OF(t.cols, T), 0, 0};
    DataCopy(ub, src, in);
    q.EnQue(ub);
    ub = q.template DeQue<T>();
    const DataCopyParams out = {t.rows, BLOCKS_OF(t.cols, T), 0, 0};
    DataCopyPad(dst, ub, out);
    q.FreeTensor(ub);
}

#define DISPATCH(key, T) if (TILING_KEY_IS(key)) { Relay<T>(x, y, ut); return; }
extern "C" __global__ __aicore__ void relay_rows(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(UnitTiling);
    GET_TILING_DATA(ut, tiling);
    DISPATCH(10, float)
    DISPATCH(20, int32_t)
}
