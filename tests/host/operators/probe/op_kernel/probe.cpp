#include "kernel_operator.h"
#include "probe_data.h"

extern "C" __global__ __aicore__ void probe(GM_ADDR x, GM_ADDR extra, GM_ADDR parts, GM_ADDR axes,
                                            GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(probe::PlainData);
}
