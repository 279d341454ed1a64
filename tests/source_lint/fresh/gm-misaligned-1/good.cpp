#include "kernel_operator.h"
using namespace AscendC;
struct StreamTiling { uint64_t total; uint32_t ubElems; };
template <uint32_t BYTES, typename T>
__aicore__ inline constexpr uint32_t FloorTo(uint32_t n) { return n - n % (BYTES / sizeof(T)); }

template <typename T>
struct Streamer {
    TQueBind<TPosition::VECIN, TPosition::VECOUT, 2> q;
    GlobalTensor<T> from, to;
    __aicore__ inline void Move(uint64_t at, uint32_t n)
    {
        LocalTensor<T> t = q.template AllocTensor<T>();
        DataCopy(t, from[at], n);
        q.EnQue(t);
        t = q.template DeQue<T>();
        DataCopy(to[at], t, n);
        q.FreeTensor(t);
    }
};

extern "C" __global__ __aicore__ void stream_copy(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(StreamTiling);
    GET_TILING_DATA(st, tiling);
    const uint32_t tile = FloorTo<512, float>(st.ubElems);
    TPipe pipe;
    Streamer<float> s;
    s.from.SetGlobalBuffer((__gm__ float *)x, st.total);
    s.to.SetGlobalBuffer((__gm__ float *)y, st.total);
    pipe.InitBuffer(s.q, 2, tile * sizeof(float));
    for (uint64_t at = GetBlockIdx() * tile; at < st.total; at += GetBlockNum() * tile) {
        s.Move(at, at + tile <= st.total ? tile : st.total - at);
    }
}
