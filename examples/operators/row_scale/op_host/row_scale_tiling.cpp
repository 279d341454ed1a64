#include "row_scale_tiling.h"

#include <algorithm>

#include "log/log.h"
#include "register/op_impl_registry.h"
#include "tiling/platform/platform_ascendc.h"
#include "util/math_util.h"

namespace optiling {

constexpr uint64_t KEY_FLOAT16 = 10;
constexpr uint64_t KEY_FLOAT32 = 20;
constexpr uint64_t BUFFERS = 6;  // Two each for x and y, and one each for gamma and bias.
constexpr uint64_t RESERVED_UB_BYTES = 8192;
constexpr uint64_t TILE_ALIGN_BYTES = 512;

static ge::graphStatus TilingPrepare(gert::TilingParseContext *context)
{
    auto info = context->GetCompiledInfo<RowScaleCompileInfo>();
    OP_CHECK_NULL_WITH_CONTEXT(context, info);
    platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
    platform.GetCoreMemSize(platform_ascendc::CoreMemType::UB, info->ubBytes);
    info->cores = platform.GetCoreNumAiv();
    return ge::GRAPH_SUCCESS;
}

static ge::graphStatus Tiling(gert::TilingContext *context)
{
    const gert::Shape &x = context->GetInputShape(0)->GetStorageShape();
    OP_CHECK_IF(x.IsScalar() || x.GetShapeSize() == 0,
                OP_LOGE(context, "x must have an axis and at least one element"),
                return ge::GRAPH_FAILED);
    const uint64_t columns = x.GetDim(x.GetDimNum() - 1);
    const uint64_t rows = x.GetShapeSize() / columns;
    const gert::StorageShape *bias = context->GetOptionalInputShape(2);
    for (const gert::StorageShape *row : {context->GetInputShape(1), bias}) {
        OP_CHECK_IF(row && static_cast<uint64_t>(row->GetStorageShape().GetShapeSize()) != columns,
                    OP_LOGE(context, "gamma and bias must have %lu elements", columns),
                    return ge::GRAPH_FAILED);
    }
    const ge::DataType dtype = context->GetInputDesc(0)->GetDataType();
    OP_CHECK_IF(dtype != ge::DT_FLOAT16 && dtype != ge::DT_FLOAT,
                OP_LOGE(context, "x must be float16 or float32"), return ge::GRAPH_FAILED);

    auto info = context->GetCompileInfo<RowScaleCompileInfo>();
    const uint64_t elementBytes = ge::GetSizeByDataType(dtype);
    const uint64_t tileBytes =
        std::min(Ops::Base::FloorAlign((info->ubBytes - RESERVED_UB_BYTES) / BUFFERS, TILE_ALIGN_BYTES),
                 Ops::Base::CeilAlign(columns * elementBytes, TILE_ALIGN_BYTES));
    const uint64_t rowsPerCore = Ops::Base::CeilDiv<uint64_t>(rows, info->cores);

    RowScaleTilingData tiling;
    tiling.set_rows(rows);
    tiling.set_columns(columns);
    tiling.set_rowsPerCore(rowsPerCore);
    tiling.set_tileColumns(tileBytes / elementBytes);
    tiling.set_hasBias(bias != nullptr);
    tiling.set_alpha(*context->GetAttrs()->GetFloat(0));
    gert::TilingData *raw = context->GetRawTilingData();
    tiling.SaveToBuffer(raw->GetData(), raw->GetCapacity());
    raw->SetDataSize(tiling.GetDataSize());

    context->SetTilingKey(dtype == ge::DT_FLOAT16 ? KEY_FLOAT16 : KEY_FLOAT32);
    context->SetBlockDim(Ops::Base::CeilDiv(rows, rowsPerCore));
    context->GetWorkspaceSizes(1)[0] = 0;
    return ge::GRAPH_SUCCESS;
}

IMPL_OP_OPTILING(RowScale).Tiling(Tiling).TilingParse<RowScaleCompileInfo>(TilingPrepare);

}  // namespace optiling
