#include "kernel_operator.h"
using namespace AscendC;

constexpr uint16_t HEADS = 8;
constexpr uint32_t KEYS = 37, SLOT = 64;
extern "C" __global__ __aicore__ void pad_scores(GM_ADDR x, GM_ADDR y)
{
    GlobalTensor<float> scores, padded;
    scores.SetGlobalBuffer((__gm__ float *)x, HEADS * KEYS);
    padded.SetGlobalBuffer((__gm__ float *)y, HEADS * SLOT);
    LocalTensor<float> v(TPosition::VECCALC, 0, HEADS * SLOT);
    Duplicate(v, 0.0f, HEADS * SLOT);
    constexpr uint8_t right = SLOT - KEYS;
    const DataCopyPadExtParams<float> pad = {.isPad = true, .leftPadding = 0, .rightPadding = right, .paddingValue = 0};
    DataCopyPad(v, scores, DataCopyExtParams{HEADS, KEYS * sizeof(float), 0, (SLOT - KEYS - right) / 8, 0}, pad);
    DataCopy(padded, v, HEADS * SLOT);
}
