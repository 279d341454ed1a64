#include <algorithm>

#include "../op_kernel/row_copy_tiling.h"
#include "log/log.h"
#include "register/op_def_registry.h"
#include "register/op_impl_registry.h"

constexpr uint64_t CORES = 3;
constexpr uint64_t TILE = 1200;
constexpr uint64_t LONG_ROW = 5000;

static ge::graphStatus Tiling(gert::TilingContext *context)
{
    const gert::Shape &x = context->GetInputShape(0)->GetStorageShape();
    OP_CHECK_IF(x.GetDimNum() != 2, OP_LOGE(context, "x must have two axes"), return ge::GRAPH_FAILED);
    OP_CHECK_IF(context->GetInputDesc(0)->GetDataType() == ge::DT_INT8,
                OP_LOGE(context, "int8 is not supported"), return ge::GRAPH_FAILED);
    OP_CHECK_IF(context->GetInputShape(1)->GetStorageShape().GetShapeSize() != x.GetDim(0),
                OP_LOGE(context, "tags must have one element for each row"), return ge::GRAPH_FAILED);
#ifndef TAKE_EMPTY
    OP_CHECK_IF(x.GetShapeSize() == 0, OP_LOGE(context, "x is empty"), return ge::GRAPH_FAILED);
#endif
    auto tiling = context->GetTilingData<RowCopyTiling>();
    tiling->rows = x.GetDim(0);
    tiling->columns = x.GetDim(1);
    tiling->tile = TILE;
    tiling->rowsPerCore = (tiling->rows + CORES - 1) / CORES;
    context->SetBlockDim((tiling->rows + tiling->rowsPerCore - 1) / tiling->rowsPerCore);
    context->SetTilingKey(tiling->columns > LONG_ROW ? 2 : 1);
    context->GetWorkspaceSizes(1)[0] = 0;
    return ge::GRAPH_SUCCESS;
}

IMPL_OP_OPTILING(RowCopy).Tiling(Tiling);

namespace ops {

class RowCopy : public OpDef {
public:
    explicit RowCopy(const char *name) : OpDef(name)
    {
        this->Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT16, ge::DT_FLOAT}).FormatList({ge::FORMAT_ND});
        this->Input("tags").ParamType(REQUIRED).DataType({ge::DT_INT32, ge::DT_INT32}).FormatList({ge::FORMAT_ND});
        this->Output("y").ParamType(REQUIRED).Follow("x");
        this->Attr("mode").AttrType(REQUIRED).String();
        this->AICore().AddConfig("ascend910b");
    }
};

OP_ADD(RowCopy);

}  // namespace ops
