// The host's tiling library, by its signatures alone: every field that matters is set afterwards.
#pragma once

#include "kernel_tiling/kernel_tiling.h"
#include "tiling/platform/platform_ascendc.h"

namespace matmul_tiling {

enum class TPosition { GM };
enum class CubeFormat { ND, NZ };
enum class DataType { DT_FLOAT, DT_FLOAT16, DT_BF16, DT_INT8, DT_INT32 };
enum class DequantType { SCALAR, TENSOR };

struct MatmulApiTiling {
    explicit MatmulApiTiling(const platform_ascendc::PlatformAscendC &) {}
    void SetAType(TPosition, CubeFormat, DataType, bool) {}
    void SetBType(TPosition, CubeFormat, DataType, bool) {}
    void SetCType(TPosition, CubeFormat, DataType) {}
    void SetBiasType(TPosition, CubeFormat, DataType) {}
    void EnableBias(bool) {}
    void SetDequantType(DequantType) {}
    void SetOrgShape(int32_t, int32_t, int32_t) {}
    void SetShape(int32_t, int32_t, int32_t) {}
    void SetBufferSpace(int32_t, int32_t, int32_t) {}
    int64_t GetTiling(AscendC::tiling::TCubeTiling &tiling) { return tiling = {}, 0; }
};

}  // namespace matmul_tiling
