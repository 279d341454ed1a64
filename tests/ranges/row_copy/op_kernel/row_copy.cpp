#include "kernel_operator.h"
#include "row_copy_tiling.h"

using namespace AscendC;

__aicore__ inline void Copy(GM_ADDR x, GM_ADDR y, const RowCopyTiling &t)
{
    TPipe pipe;
    TQueBind<QuePosition::VECIN, QuePosition::VECOUT, 2> queue;
    pipe.InitBuffer(queue, 2, t.tile * sizeof(DTYPE_X));
    GlobalTensor<DTYPE_X> xGm, yGm;
    xGm.SetGlobalBuffer((__gm__ DTYPE_X *)x);
    yGm.SetGlobalBuffer((__gm__ DTYPE_X *)y);
    const uint64_t first = GetBlockIdx() * t.rowsPerCore;
    const uint64_t rows = t.rows - first < t.rowsPerCore ? t.rows - first : t.rowsPerCore;
    const uint64_t total = rows * t.columns;
    const uint64_t tiles = (total + t.tile - 1) / t.tile;
    for (uint64_t i = 0; i < tiles; ++i) {
        const uint64_t count = i + 1 < tiles ? t.tile : total - i * t.tile;
        const uint64_t offset = first * t.columns + i * t.tile;
        const DataCopyExtParams copy{1, static_cast<uint32_t>(count * sizeof(DTYPE_X)), 0, 0, 0};
        LocalTensor<DTYPE_X> local = queue.AllocTensor<DTYPE_X>();
        DataCopyPad(local, xGm[offset], copy, DataCopyPadExtParams<DTYPE_X>{});
        queue.EnQue(local);
        local = queue.DeQue<DTYPE_X>();
        DataCopyPad(yGm[offset], local, copy);
        queue.FreeTensor(local);
    }
}

extern "C" __global__ __aicore__ void row_copy(GM_ADDR x, GM_ADDR tags, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
    REGISTER_TILING_DEFAULT(RowCopyTiling);
    GET_TILING_DATA_WITH_STRUCT(RowCopyTiling, t, tiling);
    if (TILING_KEY_IS(1)) {
        Copy(x, y, t);
    } else if (TILING_KEY_IS(2)) {
        Copy(x, y, t);
    }
}
