#include "kernel_operator.h"
using namespace AscendC;

struct ZipTiling { uint32_t rows; uint32_t cols; };
extern "C" __global__ __aicore__ void zip_rows(GM_ADDR a, GM_ADDR b, GM_ADDR y, GM_ADDR m, GM_ADDR tiling)
{
    GET_TILING_DATA(t, tiling);
    const uint32_t n = t.rows * t.cols;
    GlobalTensor<half> ga, gb, gy, stats;
    ga.SetGlobalBuffer((__gm__ half *)a, n);
    gb.SetGlobalBuffer((__gm__ half *)b, n);
    gy.SetGlobalBuffer((__gm__ half *)y, 2 * n);
    stats.SetGlobalBuffer((__gm__ half *)m, t.rows);
    LocalTensor<half> v(TPosition::VECCALC, 0, 2 * n);
    DataCopyParams zip(t.rows, t.cols / 16, 0, t.cols / 16);
    DataCopy(v, ga, zip);
    DataCopy(v[t.cols], gb, zip);
    DataCopy(gy, v, 2 * n);
    WholeReduceMax(v, v, t.cols, t.rows, 1, 1, 2 * t.cols / 16, ReduceOrder::ORDER_ONLY_VALUE);
    DataCopyPad(stats, v, DataCopyParams(1, t.rows + t.rows, 0, 0));
}
