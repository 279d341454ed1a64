#include "kernel_operator.h"
using namespace AscendC;
struct ShiftTiling { uint32_t len; };
namespace vec {
constexpr uint32_t MAX_REPEAT = 1 << 8;

template <typename T>
__aicore__ inline void ShiftInPlace(const LocalTensor<T> &v, T bias, uint32_t n)
{
    constexpr uint32_t lanes = 256 / sizeof(T);
    const UnaryRepeatParams dense = {1, 1, 8, 8};
    uint32_t pos = 0;
    for (uint32_t todo = n / lanes; todo != 0;) {
        const uint32_t now = todo > MAX_REPEAT ? MAX_REPEAT : todo;
        Adds(v[pos], v[pos], bias, lanes, now, dense);
        pos += now * lanes;
        todo -= now;
    }
    if (pos < n) {
        Adds(v[pos], v[pos], bias, n - pos, 1, dense);  // 尾部不足一个 repeat
    }
}
}  // namespace vec

extern "C" __global__ __aicore__ void shift_values(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(ShiftTiling);
    GET_TILING_DATA(s, tiling);
    GlobalTensor<float> a, b;
    a.SetGlobalBuffer((__gm__ float *)x + s.len * GetBlockIdx(), s.len);
    b.SetGlobalBuffer((__gm__ float *)y + s.len * GetBlockIdx(), s.len);
    TPipe pipe;
    TBuf<> work;
    pipe.InitBuffer(work, s.len * sizeof(float));
    LocalTensor<float> v = work.Get<float>(s.len);
    DataCopy(v, a, s.len);
    PipeBarrier<PIPE_ALL>();
    vec::ShiftInPlace(v, 1.0f, s.len);
    PipeBarrier<PIPE_ALL>();
    DataCopy(b, v, s.len);
}
