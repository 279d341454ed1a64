#include "kernel_operator.h"
using namespace AscendC;
template <uint32_t ROWS, uint32_t COLS, bool SPARE_BLOCK>
struct PanelLayout {
    static constexpr uint32_t rows = ROWS;
    static constexpr uint32_t elems = ROWS * COLS;
    static constexpr uint16_t rowBlocks = COLS * sizeof(half) / 32;
    static constexpr uint16_t pitchBlocks = rowBlocks + (SPARE_BLOCK ? 1 : 0);
};
using Layout = PanelLayout<64, 256, true>;

// 每次取一列 datablock，缩放后连续写出
template <class L>
__aicore__ inline void ScaleColumns(LocalTensor<half> &dst, LocalTensor<half> &src, half scale)
{
    const UnaryRepeatParams strides(1, L::pitchBlocks, 8, 8 * L::pitchBlocks);
    for (uint32_t c = 0; c < L::rowBlocks; c++) {
        Muls(dst[c * L::rows * 16], src[c * 16], scale, 128, L::rows / 8, strides);
    }
}

extern "C" __global__ __aicore__ void scale_to_panels(GM_ADDR x, GM_ADDR y)
{
    GlobalTensor<half> gIn, gOut;
    gIn.SetGlobalBuffer((__gm__ half *)x, GetBlockNum() * Layout::elems);
    gOut.SetGlobalBuffer((__gm__ half *)y, GetBlockNum() * Layout::elems);
    LocalTensor<half> src(TPosition::VECIN, 0, Layout::rows * Layout::pitchBlocks * 16);
    LocalTensor<half> dst(TPosition::VECOUT, 0x10000, Layout::elems);
    const int64_t base = GetBlockIdx() * Layout::elems;
    DataCopy(src, gIn[base], {Layout::rows, Layout::rowBlocks, 0, Layout::pitchBlocks - Layout::rowBlocks});
    SetFlag<HardEvent::MTE2_V>(EVENT_ID0);
    WaitFlag<HardEvent::MTE2_V>(EVENT_ID0);
    ScaleColumns<Layout>(dst, src, half(0.125f));
    SetFlag<HardEvent::V_MTE3>(EVENT_ID0);
    WaitFlag<HardEvent::V_MTE3>(EVENT_ID0);
    DataCopy(gOut[base], dst, Layout::elems);
}

void launch_scale_to_panels(void *stream, uint8_t *x, uint8_t *y)
{
    scale_to_panels<<<40, nullptr, stream>>>(x, y);
}
