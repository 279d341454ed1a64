#include "kernel_operator.h"
using namespace AscendC;

constexpr int COLS = 512;
struct AtomicScope {
    __aicore__ inline AtomicScope() { SetAtomicAdd<float>(); }
    __aicore__ inline ~AtomicScope() { SetAtomicNone(); }
};
extern "C" __global__ __aicore__ void column_sum(GM_ADDR x, GM_ADDR y)
{
    GlobalTensor<float> in, out;
    in.SetGlobalBuffer((__gm__ float *)x + COLS * GetBlockIdx(), COLS);
    out.SetGlobalBuffer((__gm__ float *)y, COLS);
    LocalTensor<float> row(TPosition::VECCALC, 0, COLS);
    DataCopy(row, in, COLS);
    PipeBarrier<PIPE_ALL>();
    {
        AtomicScope adding;
        DataCopy(out, row, COLS);
    }
}
