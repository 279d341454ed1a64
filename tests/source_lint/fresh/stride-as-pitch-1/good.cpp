#include "kernel_operator.h"
using namespace AscendC;
struct GluTiling { uint32_t rowsPerCore; uint32_t width; };
struct Window { uint32_t rows; uint32_t cols; uint32_t ld; };

template <typename T>
__aicore__ inline void Fetch(LocalTensor<T> &dst, const GlobalTensor<T> &src, const Window &w)
{
    DataCopyExtParams p{
        static_cast<uint16_t>(w.rows),
        static_cast<uint32_t>(w.cols * sizeof(T)),
        static_cast<uint32_t>((w.ld - w.cols) * sizeof(T)),
        0, 0};
    DataCopyPad(dst, src, p, {false, 0, 0, 0});
}

// x: [rows, 2 * width]，取后半部分 gate
extern "C" __global__ __aicore__ void take_gate(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(GluTiling);
    GET_TILING_DATA(g, tiling);
    const Window w{.rows = g.rowsPerCore, .cols = g.width, .ld = 2 * g.width};
    GlobalTensor<half> both, gate;
    both.SetGlobalBuffer((__gm__ half *)x);
    gate.SetGlobalBuffer((__gm__ half *)y);
    TPipe pipe;
    TQueBind<TPosition::VECIN, TPosition::VECOUT, 1> q;
    pipe.InitBuffer(q, 1, w.rows * w.cols * sizeof(half));
    const uint64_t row0 = GetBlockIdx() * w.rows;
    LocalTensor<half> ub = q.AllocTensor<half>();
    Fetch(ub, both[row0 * w.ld + w.cols], w);
    q.EnQue(ub);
    ub = q.DeQue<half>();
    DataCopy(gate[row0 * w.cols], ub, w.rows * w.cols);
    q.FreeTensor(ub);
}
