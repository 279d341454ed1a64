#include "kernel_operator.h"
using namespace AscendC;

struct CacheTiling { uint32_t layer; uint32_t pages; uint32_t pageElems; };
extern "C" __global__ __aicore__ void read_page(GM_ADDR cache, GM_ADDR y, GM_ADDR tiling)
{
    GET_TILING_DATA(t, tiling);
    using Offset = uint32_t;
    const uint64_t base = static_cast<uint64_t>(Offset(t.layer) * t.pages * t.pageElems);
    GlobalTensor<half> in, out;
    in.SetGlobalBuffer((__gm__ half *)cache + base);
    out.SetGlobalBuffer((__gm__ half *)y);
    LocalTensor<half> page(TPosition::VECCALC, 0, t.pageElems);
    DataCopy(page, in[GetBlockIdx() * t.pageElems], t.pageElems);
    PipeBarrier<PIPE_ALL>();
    DataCopy(out[GetBlockIdx() * t.pageElems], page, t.pageElems);
}
