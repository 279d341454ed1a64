#include "kernel_operator.h"
using namespace AscendC;

struct MaskTiling { uint32_t count; uint32_t capacity; };
class MaskedFill {
public:
    __aicore__ inline MaskedFill(TPipe &pipe, const MaskTiling &t) : n_(t.count)
    {
        pipe.InitBuffer(data_, t.capacity * sizeof(float));
        pipe.InitBuffer(mask_, t.capacity);
    }
    __aicore__ inline void operator()(GM_ADDR x, GM_ADDR m, GM_ADDR y)
    {
        GlobalTensor<float> gx, gy;
        GlobalTensor<uint8_t> gm;
        gx.SetGlobalBuffer((__gm__ float *)x, n_);
        gy.SetGlobalBuffer((__gm__ float *)y, n_);
        gm.SetGlobalBuffer(m, n_ / 8);
        auto v = data_.Get<float>();
        auto bits = mask_.Get<uint8_t>();
        DataCopyPad(bits, gm, {1, n_ / 8, 0, 0, 0}, {false, 0, 0, 0});
        DataCopyPad(v, gx, {1, n_ << 2, 0, 0, 0}, {false, 0, 0, 0});
        Select(v, bits, v, 0.0f, SELMODE::VSEL_TENSOR_SCALAR_MODE, n_);
        DataCopyPad(gy, v, DataCopyExtParams{1, n_, 0, 0, 0});
    }
private:
    uint32_t n_;
    TBuf<> data_, mask_;
};
extern "C" __global__ __aicore__ void masked_fill(GM_ADDR x, GM_ADDR m, GM_ADDR y, GM_ADDR tiling)
{
    GET_TILING_DATA(t, tiling);
    TPipe pipe;
    MaskedFill fill(pipe, t);
    fill(x, m, y);
}
