#include "kernel_operator.h"
using namespace AscendC;
struct FieldTiling { uint32_t points; uint32_t recordLen; };
#define MAX_BURSTS 0x0FFFu
#define MIN_OF(a, b) ((a) < (b) ? (a) : (b))
constexpr uint32_t HEAD = 8;  // 每条记录取前 8 个 int32

__aicore__ inline void ReadTiling(FieldTiling &dst, GM_ADDR raw)
{
    auto *src = (__gm__ FieldTiling *)raw;
    dst.points = src->points;
    dst.recordLen = src->recordLen;
}

extern "C" __global__ __aicore__ void take_headers(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    FieldTiling t;
    ReadTiling(t, tiling);
    GlobalTensor<int32_t> records, heads;
    records.SetGlobalBuffer((__gm__ int32_t *)x + GetBlockIdx() * t.points * t.recordLen, t.points * t.recordLen);
    heads.SetGlobalBuffer((__gm__ int32_t *)y + GetBlockIdx() * t.points * HEAD, t.points * HEAD);
    TPipe pipe;
    TQueBind<TPosition::VECIN, TPosition::VECOUT, 1> q;
    pipe.InitBuffer(q, 1, t.points * HEAD * sizeof(int32_t));
    LocalTensor<int32_t> ub = q.AllocTensor<int32_t>();
    uint32_t done = 0;
    do {
        const uint16_t n = MIN_OF(t.points - done, MAX_BURSTS);
        DataCopyParams bursts{n, 1, static_cast<uint16_t>(t.recordLen / HEAD - 1), 0};
        DataCopy(ub[done * HEAD], records[done * t.recordLen], bursts);
        done += n;
    } while (done < t.points);
    q.EnQue(ub);
    ub = q.DeQue<int32_t>();
    DataCopy(heads, ub, t.points * HEAD);
    q.FreeTensor(ub);
}
