#include "kernel_operator.h"
using namespace AscendC;
struct FlatTiling { uint32_t perCore; };
constexpr uint32_t VL = 256 / sizeof(int32_t);
constexpr uint32_t CHUNK = VL;

extern "C" __global__ __aicore__ void pingpong_ids(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(FlatTiling);
    GET_TILING_DATA(ft, tiling);
    GlobalTensor<int32_t> ids, out;
    ids.SetGlobalBuffer((__gm__ int32_t *)x + GetBlockIdx() * ft.perCore, ft.perCore);
    out.SetGlobalBuffer((__gm__ int32_t *)y + GetBlockIdx() * ft.perCore, ft.perCore);
    TPipe pipe;
    TBuf<TPosition::VECCALC> bufs[2];
    pipe.InitBuffer(bufs[0], CHUNK * sizeof(int32_t));
    pipe.InitBuffer(bufs[1], CHUNK * sizeof(int32_t));
    LocalTensor<int32_t> ub[2] = {bufs[0].Get<int32_t>(), bufs[1].Get<int32_t>()};
    const event_t ev[2] = {EVENT_ID0, EVENT_ID1};
    SetFlag<HardEvent::MTE3_MTE2>(ev[0]);
    SetFlag<HardEvent::MTE3_MTE2>(ev[1]);
    uint32_t side = 0;
    for (uint32_t at = 0; at < ft.perCore; at += CHUNK, side ^= 1) {
        const uint32_t n = (ft.perCore - at >= CHUNK) ? CHUNK : ft.perCore - at;
        WaitFlag<HardEvent::MTE3_MTE2>(ev[side]);
        DataCopy(ub[side], ids[at], n);
        SetFlag<HardEvent::MTE2_MTE3>(ev[side]);
        WaitFlag<HardEvent::MTE2_MTE3>(ev[side]);
        DataCopy(out[at], ub[side], n);
        SetFlag<HardEvent::MTE3_MTE2>(ev[side]);
    }
    WaitFlag<HardEvent::MTE3_MTE2>(ev[0]);
    WaitFlag<HardEvent::MTE3_MTE2>(ev[1]);
}
