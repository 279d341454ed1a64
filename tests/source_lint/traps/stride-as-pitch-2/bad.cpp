#include "kernel_operator.h"
using namespace AscendC;

constexpr uint32_t ROWS = 24, LEFT = 100, RIGHT = 100, WIDTH = LEFT + RIGHT;
template <typename T> __aicore__ inline DataCopyExtParams Rows(uint32_t cols, uint32_t srcGap, uint32_t dstGap)
{
    return {ROWS, uint32_t(cols * sizeof(T)), srcGap, uint32_t(dstGap * sizeof(T)), 0};
}
extern "C" __global__ __aicore__ void concat(GM_ADDR a, GM_ADDR b, GM_ADDR y)
{
    GlobalTensor<float> ga, gb, gy;
    ga.SetGlobalBuffer((__gm__ float *)a, ROWS * LEFT);
    gb.SetGlobalBuffer((__gm__ float *)b, ROWS * RIGHT);
    gy.SetGlobalBuffer((__gm__ float *)y, ROWS * WIDTH);
    LocalTensor<float> la(TPosition::VECCALC, 0, ROWS * 104);
    LocalTensor<float> lb(TPosition::VECCALC, 16384, ROWS * 104);
    DataCopyPad(la, ga, Rows<float>(LEFT, 0, 0), {false, 0, 0, 0});
    DataCopyPad(lb, gb, Rows<float>(RIGHT, 0, 0), {false, 0, 0, 0});
    PipeBarrier<PIPE_ALL>();
    DataCopyPad(gy, la, Rows<float>(LEFT, 0, RIGHT));
    DataCopyPad(gy[LEFT], lb, Rows<float>(RIGHT, 0, WIDTH));
}
