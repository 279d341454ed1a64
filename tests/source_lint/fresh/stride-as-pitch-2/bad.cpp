#include "kernel_operator.h"
using namespace AscendC;
template <typename T, int ROWS, int BAND, int BANDS>
class BandWriter {
    static constexpr int LD = BAND * BANDS;
    static __aicore__ inline constexpr uint16_t Blocks(int elems) { return elems * sizeof(T) / 32; }

public:
    static __aicore__ inline void Run(GM_ADDR x, GM_ADDR y)
    {
        GlobalTensor<T> band, matrix;
        band.SetGlobalBuffer((__gm__ T *)x + GetBlockIdx() * ROWS * BAND, ROWS * BAND);
        matrix.SetGlobalBuffer((__gm__ T *)y, ROWS * LD);
        TPipe pipe;
        TBuf<TPosition::VECCALC> tmp;
        pipe.InitBuffer(tmp, ROWS * BAND * sizeof(T));
        LocalTensor<T> ub = tmp.template Get<T>();
        DataCopy(ub, band, ROWS * BAND);
        PipeBarrier<PIPE_ALL>();
        DataCopyParams put;
        put.blockCount = ROWS;
        put.blockLen = Blocks(BAND);
        put.srcStride = 0;
        put.dstStride = Blocks(LD);
        DataCopy(matrix[GetBlockIdx() * BAND], ub, put);
    }
};

extern "C" __global__ __aicore__ void join_bands(GM_ADDR x, GM_ADDR y)
{
    BandWriter<int16_t, 40, 512, 8>::Run(x, y);
}

void launch_join_bands(void *stream, uint8_t *x, uint8_t *y)
{
    join_bands<<<8, nullptr, stream>>>(x, y);
}
