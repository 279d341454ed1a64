// Ops::Base::TilingBaseClass: the steps of one tiling template.
#pragma once

#include <memory>

#include "tilewright/log.h"
#include "tilewright/platform.h"

namespace Ops {
namespace Base {

struct AiCoreParams {
    uint64_t ubSize = 0, numBlocks = 0, aicNum = 0, l1Size = 0, l0aSize = 0, l0bSize = 0, l0cSize = 0;
};

struct CompileInfoCommon {
    uint32_t aivNum, aicNum;
    uint64_t ubSize, l1Size, l0aSize, l0bSize, l0cSize, l2CacheSize;
    int64_t coreNum;
    int32_t socVersion;
    uint32_t rsvd;
};

class TilingBaseClass {
public:
    explicit TilingBaseClass(gert::TilingContext *context) : context_(context) {}
    virtual ~TilingBaseClass() = default;
    virtual void Reset(gert::TilingContext *context) { context_ = context; }

    // GRAPH_PARAM_INVALID tells the registry to try the next template.
    ge::graphStatus DoTiling()
    {
        using Base = TilingBaseClass;
        for (auto step : {&Base::GetShapeAttrsInfo, &Base::GetPlatformInfo, &Base::CheckCapable,
                          &Base::DoOpTiling, &Base::DoLibApiTiling, &Base::GetWorkspaceSize,
                          &Base::PostTiling}) {
            if (const ge::graphStatus status = (this->*step)()) {
                return status;
            }
        }
        context_->SetTilingKey(GetTilingKey());
        DumpTilingInfo();
        return ge::GRAPH_SUCCESS;
    }

protected:
    virtual ge::graphStatus GetShapeAttrsInfo() = 0;
    virtual ge::graphStatus GetPlatformInfo() = 0;
    virtual bool IsCapable() = 0;
    virtual ge::graphStatus DoOpTiling() = 0;
    virtual ge::graphStatus DoLibApiTiling() = 0;
    virtual ge::graphStatus GetWorkspaceSize() = 0;
    virtual ge::graphStatus PostTiling() = 0;
    virtual uint64_t GetTilingKey() const = 0;
    virtual void DumpTilingInfo() {}

    static uint32_t CalcTschBlockDim(uint32_t slices, uint32_t cubeCores, uint32_t vectorCores)
    {
        const platform_ascendc::PlatformAscendC platform(nullptr);
        return platform.CalcTschBlockDim(slices, cubeCores, vectorCores);
    }
    std::string GetShapeDebugStr(const gert::Shape &shape) const { return ToString(shape); }
    // These two are for debug logs, which are dropped.
    std::string GetTilingContextDebugStr() const { return ""; }
    std::string GetTilingDataDebugStr() const { return ""; }

    gert::TilingContext *context_;
    std::unique_ptr<platform_ascendc::PlatformAscendC> ascendcPlatform_;
    uint32_t blockDim_ = 0, numBlocks_ = 0;
    uint64_t workspaceSize_ = 0, tilingKey_ = 0;
    AiCoreParams aicoreParams_;

private:
    ge::graphStatus CheckCapable() { return IsCapable() ? ge::GRAPH_SUCCESS : ge::GRAPH_PARAM_INVALID; }
};

}  // namespace Base
}  // namespace Ops
