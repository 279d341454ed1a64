#include "kernel_operator.h"
using namespace AscendC;
struct Grid { int32_t gridM, gridN; };
struct Tile { int32_t tileM, tileN; };
struct FillTiling { Grid grid; Tile tile; };
struct Coord { int32_t m; int32_t n; };

// 对角线分核；host 保证 gridM 与 gridN 互质
__aicore__ inline Coord Diagonal(int32_t id, const Grid &g)
{
    return Coord{.m = id % g.gridM, .n = id % g.gridM};
}

extern "C" __global__ __aicore__ void fill_tiles(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(FillTiling);
    GET_TILING_DATA(ft, tiling);
    const Tile &tile = ft.tile;
    const int32_t ld = ft.grid.gridN * tile.tileN;
    const Coord at = Diagonal(GetBlockIdx(), ft.grid);
    GlobalTensor<float> cGm;
    cGm.SetGlobalBuffer((__gm__ float *)y, ft.grid.gridM * tile.tileM * ld);
    TPipe pipe;
    TQue<TPosition::VECOUT, 1> outQ;
    pipe.InitBuffer(outQ, 1, tile.tileM * tile.tileN * sizeof(float));
    auto ones = outQ.AllocTensor<float>();
    Duplicate(ones, 1.0f, tile.tileM * tile.tileN);
    outQ.EnQue(ones);
    ones = outQ.DeQue<float>();
    DataCopyParams p;
    p.blockCount = tile.tileM;
    p.blockLen = tile.tileN >> 3;
    p.srcGap = 0;
    p.dstGap = (ld - tile.tileN) >> 3;
    DataCopy(cGm[at.m * tile.tileM * ld + at.n * tile.tileN], ones, p);
    outQ.FreeTensor(ones);
}
