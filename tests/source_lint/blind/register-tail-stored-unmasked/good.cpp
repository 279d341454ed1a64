#include "kernel_operator.h"
using namespace AscendC;

// a multiple of 8, at most 8192
struct Plan {
    uint32_t n;
};
constexpr uint32_t VL = 64;

__simd_vf__ inline void Square(__ubuf__ float *to, __ubuf__ float *from, uint32_t n, uint16_t steps)
{
    Reg::RegTensor<float> v;
    Reg::MaskReg all = Reg::CreateMask<float, Reg::MaskPattern::ALL>();
    for (uint16_t i = 0; i < steps; ++i) {
        Reg::MaskReg live = Reg::UpdateMask<float>(n);
        Reg::LoadAlign(v, from + i * VL);
        Reg::Mul(v, v, v, all);
        Reg::StoreAlign(to + i * VL, v, live);
    }
}

extern "C" __global__ __aicore__ void square(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(Plan);
    GET_TILING_DATA(t, tiling);
    TPipe pipe;
    const uint64_t core = GetBlockIdx();
    GlobalTensor<float> xGm;
    xGm.SetGlobalBuffer((__gm__ float *)x + core * t.n, t.n);
    GlobalTensor<float> yGm;
    yGm.SetGlobalBuffer((__gm__ float *)y + core * t.n, t.n);
    const uint16_t steps = static_cast<uint16_t>((t.n + VL - 1) / VL);
    TQue<TPosition::VECOUT, 1> outQ;
    pipe.InitBuffer(outQ, 1, t.n * sizeof(float));
    TQue<TPosition::VECIN, 1> inQ;
    pipe.InitBuffer(inQ, 1, steps * VL * sizeof(float));
    LocalTensor<float> v = inQ.AllocTensor<float>();
    DataCopy(v, xGm, t.n);
    inQ.EnQue(v);
    v = inQ.DeQue<float>();
    LocalTensor<float> r = outQ.AllocTensor<float>();
    asc_vf_call<Square>((__ubuf__ float *)r.GetPhyAddr(), (__ubuf__ float *)v.GetPhyAddr(), t.n, steps);
    inQ.FreeTensor(v);
    outQ.EnQue(r);
    r = outQ.DeQue<float>();
    DataCopy(yGm, r, t.n);
    outQ.FreeTensor(r);
}
