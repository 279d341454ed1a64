#include "kernel_operator.h"
using namespace AscendC;
namespace ring {
constexpr int kStages = 3;
constexpr uint32_t kStageBytes = 96u << 10;
constexpr uint32_t kWords = kStageBytes / sizeof(uint32_t);
constexpr uint32_t kSteps = 12;
}  // namespace ring

extern "C" __global__ __aicore__ void ring_copy(GM_ADDR x, GM_ADDR y)
{
    GlobalTensor<uint32_t> from;
    GlobalTensor<uint16_t> to;
    from.SetGlobalBuffer((__gm__ uint32_t *)x + GetBlockIdx() * ring::kSteps * ring::kWords);
    to.SetGlobalBuffer((__gm__ uint16_t *)y + GetBlockIdx() * ring::kSteps * ring::kWords * 2);
    LocalTensor<uint32_t> words[ring::kStages];
    LocalTensor<uint16_t> shorts[ring::kStages];
    for (int s = 0; s < ring::kStages; ++s) {
        words[s] = LocalTensor<uint32_t>(TPosition::VECCALC, s * ring::kStageBytes, ring::kWords);
        shorts[s] = LocalTensor<uint16_t>(TPosition::VECCALC, s * ring::kStageBytes, ring::kWords * 2);
        SetFlag<HardEvent::MTE3_MTE2>(s);
    }
    for (uint32_t step = 0; step < ring::kSteps; ++step) {
        const int s = step % ring::kStages;
        WaitFlag<HardEvent::MTE3_MTE2>(s);
        DataCopy(words[s], from[step * ring::kWords], ring::kWords);
        SetFlag<HardEvent::MTE2_MTE3>(s);
        WaitFlag<HardEvent::MTE2_MTE3>(s);
        DataCopy(to[step * ring::kWords * 2], shorts[s], ring::kWords * 2);
        SetFlag<HardEvent::MTE3_MTE2>(s);
    }
    for (int s = 0; s < ring::kStages; ++s) {
        WaitFlag<HardEvent::MTE3_MTE2>(s);
    }
}

void launch_ring_copy(void *stream, uint8_t *x, uint8_t *y)
{
    ring_copy<<<64, nullptr, stream>>>(x, y);
}
