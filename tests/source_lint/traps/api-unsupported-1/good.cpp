#include "kernel_operator.h"
using namespace AscendC;

#if defined(__CCE_AICORE__) && __CCE_AICORE__ == 200
constexpr bool HAS_PAD = false;
#else
constexpr bool HAS_PAD = true;
#endif
template <bool Pad> __aicore__ inline void Store(const GlobalTensor<half> &to, const LocalTensor<half> &from, uint32_t n)
{
    if constexpr (Pad) {
        DataCopyPad(to, from, DataCopyExtParams{1, n * 2, 0, 0, 0});
    } else {
        DataCopy(to, from, n);
    }
}
extern "C" __global__ __aicore__ void zeros(GM_ADDR y)
{
    GlobalTensor<half> out;
    out.SetGlobalBuffer((__gm__ half *)y + 4096 * GetBlockIdx(), 4096);
    LocalTensor<half> v(TPosition::VECCALC, 0, 4096);
    Duplicate(v, half(0), 4096);
    Store<HAS_PAD>(out, v, 4096);
}
