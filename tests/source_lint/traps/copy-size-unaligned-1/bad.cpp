#include "kernel_operator.h"
using namespace AscendC;

template <typename T> struct Lanes { static constexpr uint32_t value = 48; };
template <> struct Lanes<int8_t> { static constexpr uint32_t value = 48; };
template <typename Derived, typename T> struct Mover {
    __aicore__ inline void Run(GM_ADDR x, GM_ADDR y)
    {
        GlobalTensor<T> in, out;
        in.SetGlobalBuffer(reinterpret_cast<__gm__ T *>(x));
        out.SetGlobalBuffer(reinterpret_cast<__gm__ T *>(y));
        LocalTensor<T> v(TPosition::VECCALC, 0, 256);
        const uint32_t n = static_cast<Derived *>(this)->Count();
        DataCopy(v, in, n);
        PipeBarrier<PIPE_ALL>();
        DataCopy(out, v, n);
    }
};
template <typename T> struct Header : Mover<Header<T>, T> {
    __aicore__ inline uint32_t Count() const { return Lanes<T>::value; }
};
extern "C" __global__ __aicore__ void headers(GM_ADDR a, GM_ADDR b, GM_ADDR c, GM_ADDR d)
{
    Header<half>().Run(a, b);
    Header<int8_t>().Run(c, d);
}
