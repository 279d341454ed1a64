#include <algorithm>

#include "../op_kernel/leaky_relu_tiling_data.h"
#include "../op_kernel/leaky_relu_tiling_key.h"
#include "op_host/tiling_registry.h"
#include "register/op_impl_registry.h"
#include "util/math_util.h"
#include "util/platform_util.h"

namespace optiling {

using Ops::Base::CeilAlign;
using Ops::Base::CeilDiv;
using Ops::Base::FloorAlign;

constexpr uint64_t ALIGN_BYTES = 512;
constexpr uint64_t MIN_BYTES_PER_CORE = 8192;
constexpr uint64_t RESERVED_UB_BYTES = 8192;
constexpr uint64_t QUEUES = 2;

// Each core takes consecutive elements. The templates differ in the number of buffers.
class LeakyReluTiling : public Ops::Base::TilingBaseClass {
public:
    LeakyReluTiling(gert::TilingContext *context, uint64_t buffers)
        : TilingBaseClass(context), buffers_(buffers)
    {}

protected:
    ge::graphStatus GetShapeAttrsInfo() override
    {
        dtype_ = context_->GetInputDesc(0)->GetDataType();
        OP_CHECK_IF(dtype_ != ge::DT_FLOAT16 && dtype_ != ge::DT_FLOAT,
                    OP_LOGE(context_, "x must be float16 or float32"), return ge::GRAPH_FAILED);
        elementBytes_ = ge::GetSizeByDataType(dtype_);
        bytes_ = context_->GetInputShape(0)->GetStorageShape().GetShapeSize() * elementBytes_;
        OP_CHECK_IF(bytes_ == 0, OP_LOGE(context_, "x is empty"), return ge::GRAPH_FAILED);
        return ge::GRAPH_SUCCESS;
    }

    ge::graphStatus GetPlatformInfo() override
    {
        const uint64_t share = CeilDiv<uint64_t>(bytes_, Ops::Base::GetAivCoreNum(context_));
        coreBytes_ = CeilAlign(std::max(share, MIN_BYTES_PER_CORE), ALIGN_BYTES);
        const uint64_t ubBytes = Ops::Base::GetUbSize(context_) - RESERVED_UB_BYTES;
        tileBytes_ = std::min(coreBytes_, FloorAlign(ubBytes / QUEUES / buffers_, ALIGN_BYTES));
        return ge::GRAPH_SUCCESS;
    }

    ge::graphStatus DoOpTiling() override
    {
        auto tiling = context_->GetTilingData<LeakyReluTilingData>();
        OP_CHECK_NULL_WITH_CONTEXT(context_, tiling);
        const uint64_t cores = CeilDiv(bytes_, coreBytes_);
        tiling->split.perCore = coreBytes_ / elementBytes_;
        tiling->split.lastCore = (bytes_ - (cores - 1) * coreBytes_) / elementBytes_;
        tiling->tileLength = tileBytes_ / elementBytes_;
        tiling->negativeSlope = *context_->GetAttrs()->GetFloat(0);
        return context_->SetBlockDim(cores);
    }

    ge::graphStatus GetWorkspaceSize() override
    {
        context_->GetWorkspaceSizes(1)[0] = Ops::Base::GetWorkspaceSize(context_);
        return ge::GRAPH_SUCCESS;
    }

    ge::graphStatus DoLibApiTiling() override { return ge::GRAPH_SUCCESS; }
    ge::graphStatus PostTiling() override { return ge::GRAPH_SUCCESS; }
    uint64_t GetTilingKey() const override { return GET_TPL_TILING_KEY(dtype_, buffers_); }

    const uint64_t buffers_;
    ge::DataType dtype_ = ge::DT_UNDEFINED;
    uint64_t elementBytes_ = 0, bytes_ = 0, coreBytes_ = 0, tileBytes_ = 0;
};

// A core with a single tile has nothing to overlap.
class OneTileTiling : public LeakyReluTiling {
public:
    explicit OneTileTiling(gert::TilingContext *context) : LeakyReluTiling(context, 1) {}
    bool IsCapable() override { return coreBytes_ == tileBytes_; }
};

class DoubleBufferTiling : public LeakyReluTiling {
public:
    explicit DoubleBufferTiling(gert::TilingContext *context) : LeakyReluTiling(context, 2) {}
    bool IsCapable() override { return true; }
};

REGISTER_TILING_TEMPLATE("LeakyRelu", OneTileTiling, 10);
REGISTER_TILING_TEMPLATE("LeakyRelu", DoubleBufferTiling, 20);

static ge::graphStatus Tiling(gert::TilingContext *context)
{
    return examples::TilingRegistry::GetInstance().DoTilingImpl(context);
}

IMPL_OP_OPTILING(LeakyRelu).Tiling(Tiling);

}  // namespace optiling
