#include "kernel_operator.h"
using namespace AscendC;

constexpr uint32_t TOKENS = 16, DIM = 128, ROTARY = DIM / 2;
extern "C" __global__ __aicore__ void rotate_half(GM_ADDR x, GM_ADDR y)
{
    GlobalTensor<half> src, dst;
    src.SetGlobalBuffer((__gm__ half *)x, TOKENS * DIM);
    dst.SetGlobalBuffer((__gm__ half *)y, TOKENS * DIM);
    TPipe pipe;
    TBuf<> buf;
    pipe.InitBuffer(buf, TOKENS * DIM * sizeof(half));
    LocalTensor<half> rows = buf.Get<half>();
    DataCopyExtParams halfRow;
    halfRow.blockCount = TOKENS;
    halfRow.blockLen = DIM;  // DIM / 2 elements of two bytes
    halfRow.srcStride = DIM;
    halfRow.dstStride = DIM;
    DataCopyPadExtParams<half> pad{false, 0, 0, 0};
    DataCopyPad(rows, src[ROTARY], halfRow, pad);
    DataCopyPad(rows[ROTARY], src, halfRow, pad);
    PipeBarrier<PIPE_ALL>();
    DataCopy(dst, rows, TOKENS * DIM);
}
