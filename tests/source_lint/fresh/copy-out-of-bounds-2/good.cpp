#include "kernel_operator.h"
using namespace AscendC;
#define ALIGN_UP(v, a) ((((v) + (a) - 1) / (a)) * (a))
struct DecodeTiling { uint32_t boxes; uint32_t attrs; };

extern "C" __global__ __aicore__ void stage_boxes(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    const __gm__ DecodeTiling *cfg = reinterpret_cast<const __gm__ DecodeTiling *>(tiling);
    const uint32_t perImage = cfg->boxes * cfg->attrs;
    const uint32_t rowBytes = cfg->attrs * sizeof(half);
    GlobalTensor<half> pred, staged;
    pred.SetGlobalBuffer((__gm__ half *)x + GetBlockIdx() * perImage, perImage);
    staged.SetGlobalBuffer((__gm__ half *)y + GetBlockIdx() * perImage, perImage);

    TPipe pipe;
    TBuf<> rowsBuf;
    pipe.InitBuffer(rowsBuf, cfg->boxes * ALIGN_UP(rowBytes, 32));
    LocalTensor<half> rowsUb = rowsBuf.Get<half>();

    DataCopyExtParams cp;
    cp.blockCount = static_cast<uint16_t>(cfg->boxes);
    cp.blockLen = rowBytes;
    cp.srcStride = 0;
    cp.dstStride = 0;
    DataCopyPadExtParams<half> noPad;
    noPad.isPad = false;
    DataCopyPad(rowsUb, pred, cp, noPad);
    event_t loaded = static_cast<event_t>(pipe.FetchEventID(HardEvent::MTE2_MTE3));
    SetFlag<HardEvent::MTE2_MTE3>(loaded);
    WaitFlag<HardEvent::MTE2_MTE3>(loaded);
    DataCopyPad(staged, rowsUb, cp);
}
