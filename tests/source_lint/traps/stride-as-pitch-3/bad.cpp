#include "kernel_operator.h"
using namespace AscendC;

constexpr uint16_t TAPS = 8, CHANNELS = 64, DILATION = 2, UB_ROW = CHANNELS + 8;
extern "C" __global__ __aicore__ void dilated_taps(GM_ADDR x, GM_ADDR y)
{
    GlobalTensor<float> signal, taps;
    signal.SetGlobalBuffer((__gm__ float *)x);
    taps.SetGlobalBuffer((__gm__ float *)y);
    TPipe pipe;
    TBuf<> buf;
    pipe.InitBuffer(buf, TAPS * UB_ROW * sizeof(float));
    LocalTensor<float> window = buf.Get<float>();
    constexpr uint16_t rowStride = CHANNELS / 8;
    for (uint32_t at = 0; at < 40; ++at) {
        DataCopyParams load{TAPS, rowStride, (DILATION - 1) * rowStride, UB_ROW / 8};
        DataCopy(window, signal[at * CHANNELS], load);
        PipeBarrier<PIPE_ALL>();
        DataCopy(taps[at * TAPS * CHANNELS], window, DataCopyParams{TAPS, rowStride, 1, 0});
    }
}
