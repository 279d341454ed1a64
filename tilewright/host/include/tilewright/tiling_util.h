// Two helpers of Ops::Base that repositories also define in namespaces of their own.
#pragma once

#include "tilewright/context.h"
#include "tilewright/platform.h"

namespace Ops {
namespace Base {

inline bool IsRegbaseSocVersion(const gert::ExtendedKernelContext *)
{
    return platform_ascendc::PlatformAscendC(nullptr).GetCurNpuArch() == NpuArch::DAV_3510;
}

inline const gert::Shape &EnsureNotScalar(const gert::Shape &shape)
{
    static const gert::Shape oneElement = {1};
    return shape.IsScalar() ? oneElement : shape;
}

}  // namespace Base
}  // namespace Ops
