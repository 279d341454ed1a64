// z = x + alpha * y. Its constants are poor on purpose: see docs/optimize.md.
#include <algorithm>

#include "../op_kernel/scaled_add_tiling.h"
#include "log/log.h"
#include "register/op_def_registry.h"
#include "tiling/platform/platform_ascendc.h"
#include "util/math_util.h"

namespace optiling {

constexpr uint32_t MAX_CORES = 8;
constexpr uint32_t TILE_BYTES = 1 * 1024;
constexpr uint32_t BUFFER_NUM = 1;  // The kernel has the same.

constexpr uint32_t QUEUES = 3;
constexpr uint32_t ALIGN_BYTES = 512;

static ge::graphStatus Tiling(gert::TilingContext *context)
{
    const uint64_t length = context->GetInputShape(0)->GetStorageShape().GetShapeSize();
    OP_CHECK_IF(length == 0 || context->GetInputShape(1)->GetStorageShape().GetShapeSize() != length,
                OP_LOGE(context, "x and y must have the same number of elements, and at least one"),
                return ge::GRAPH_FAILED);
    platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
    uint64_t ubBytes = 0;
    platform.GetCoreMemSize(platform_ascendc::CoreMemType::UB, ubBytes);
    OP_CHECK_IF(QUEUES * BUFFER_NUM * TILE_BYTES > ubBytes, OP_LOGE(context, "the tiles do not fit in UB"),
                return ge::GRAPH_FAILED);

    const uint64_t elementBytes = ge::GetSizeByDataType(context->GetInputDesc(0)->GetDataType());
    const uint64_t cores = std::min(MAX_CORES, platform.GetCoreNumAiv());
    auto tiling = context->GetTilingData<ScaledAddTilingData>();
    tiling->length = length;
    tiling->perCore = Ops::Base::CeilAlign(Ops::Base::CeilDiv(length, cores), ALIGN_BYTES / elementBytes);
    tiling->tileLength = TILE_BYTES / elementBytes;
    tiling->alpha = *context->GetAttrs()->GetFloat(0);
    context->GetWorkspaceSizes(1)[0] = 0;
    return context->SetBlockDim(Ops::Base::CeilDiv(length, tiling->perCore));
}

}  // namespace optiling

namespace ops {

class ScaledAdd : public OpDef {
public:
    explicit ScaledAdd(const char *name) : OpDef(name)
    {
        this->Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT16, ge::DT_FLOAT}).FormatList({ge::FORMAT_ND});
        this->Input("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT16, ge::DT_FLOAT}).FormatList({ge::FORMAT_ND});
        this->Output("z").ParamType(REQUIRED).Follow("x");
        this->Attr("alpha").AttrType(OPTIONAL).Float(1.0);
        this->AICore().SetTiling(optiling::Tiling).AddConfig("ascend910b");
    }
};

OP_ADD(ScaledAdd);

}  // namespace ops
