#include "kernel_operator.h"
using namespace AscendC;

struct QkvTiling { uint32_t tokens; uint32_t head; };
extern "C" __global__ __aicore__ void split_k(GM_ADDR qkv, GM_ADDR pos, GM_ADDR k, GM_ADDR tiling)
{
    GET_TILING_DATA(td, tiling);
    TPipe pipe;
    TBuf<TPosition::VECCALC> kBuf, posBuf;
    pipe.InitBuffer(kBuf, td.tokens * td.head * sizeof(half));
    pipe.InitBuffer(posBuf, td.tokens * td.head * sizeof(half));
    GlobalTensor<half> in, table, out;
    in.SetGlobalBuffer((__gm__ half *)qkv, td.tokens * 3 * td.head);
    table.SetGlobalBuffer((__gm__ half *)pos, 2 * td.tokens * td.head);
    out.SetGlobalBuffer((__gm__ half *)k, td.tokens * td.head);
    auto keys = kBuf.Get<half>();
    auto even = posBuf.Get<half>();
    const uint16_t rows = td.tokens, blocks = td.head / 16;
    DataCopy(even, table, DataCopyParams(rows, blocks, blocks, 0));
    DataCopy(keys, in[td.head], DataCopyParams(rows, blocks, 2 * blocks, 0));
    Add(keys, keys, even, td.tokens * td.head);
    DataCopy(out, keys, td.tokens * td.head);
}
