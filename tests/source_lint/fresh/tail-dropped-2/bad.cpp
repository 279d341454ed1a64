#include "kernel_operator.h"
using namespace AscendC;
struct ZeroTiling { uint32_t rows; uint32_t hidden; };

extern "C" __global__ __aicore__ void clear_grad(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    auto cfg = reinterpret_cast<__gm__ ZeroTiling *>(tiling);
    const uint32_t rows = cfg->rows;
    const uint32_t hidden = cfg->hidden;
    const uint32_t cores = GetBlockNum();
    // 第 k 个核的起始行
    auto edge = [rows, cores](uint32_t k) -> uint32_t { return rows / cores * k; };
    GlobalTensor<float> grad;
    grad.SetGlobalBuffer((__gm__ float *)y, rows * hidden);
    TPipe pipe;
    TBuf<TPosition::VECCALC> zeroBuf;
    pipe.InitBuffer(zeroBuf, hidden * sizeof(float));
    LocalTensor<float> zeros = zeroBuf.Get<float>();
    Duplicate(zeros, 0.0f, hidden);
    SetFlag<HardEvent::V_MTE3>(EVENT_ID0);
    WaitFlag<HardEvent::V_MTE3>(EVENT_ID0);
    uint32_t r = edge(GetBlockIdx());
    const uint32_t stop = edge(GetBlockIdx() + 1);
    while (r < stop) {
        DataCopy(grad[r++ * hidden], zeros, hidden);
    }
}
