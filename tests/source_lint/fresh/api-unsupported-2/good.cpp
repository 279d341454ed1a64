#include "kernel_operator.h"
using namespace AscendC;
#if defined(__NPU_ARCH__) && (__NPU_ARCH__ == 3510)
#define HAS_LOOP_MODE 1
#else
#define HAS_LOOP_MODE 0
#endif
enum : uint32_t { PLANES = 3, H = 64, W = 512, CROP_H = 32, CROP_W = 256, CROP = CROP_H * CROP_W };

__aicore__ inline void LoadCrop(const LocalTensor<float> &ub, const GlobalTensor<float> &image)
{
    const DataCopyParams window{CROP_H, CROP_W / 8, (W - CROP_W) / 8, 0};
#if HAS_LOOP_MODE
    LoopModeParams loops{PLANES, 1, H * W * sizeof(float), CROP * sizeof(float), 0, 0};
    SetLoopModePara(loops, DataCopyMVType::OUT_TO_UB);
    DataCopy(ub, image, window);
    ResetLoopModePara(DataCopyMVType::OUT_TO_UB);
#else
    for (uint32_t p = 0; p != PLANES; ++p) {
        DataCopy(ub[p * CROP], image[p * H * W], window);
    }
#endif
}

extern "C" __global__ __aicore__ void crop_planes(GM_ADDR x, GM_ADDR y)
{
    GlobalTensor<float> in, out;
    in.SetGlobalBuffer((__gm__ float *)x + GetBlockIdx() * PLANES * H * W, PLANES * H * W);
    out.SetGlobalBuffer((__gm__ float *)y + GetBlockIdx() * PLANES * CROP, PLANES * CROP);
    LocalTensor<float> ub(TPosition::VECCALC, 0, PLANES * CROP);
    LoadCrop(ub, in);
    SetFlag<HardEvent::MTE2_MTE3>(EVENT_ID0);
    WaitFlag<HardEvent::MTE2_MTE3>(EVENT_ID0);
    DataCopy(out, ub, PLANES * CROP);
}

void launch_crop_planes(void *stream, uint8_t *x, uint8_t *y)
{
    crop_planes<<<48, nullptr, stream>>>(x, y);
}
