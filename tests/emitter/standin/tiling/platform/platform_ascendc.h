#pragma once

#include <cstdint>

namespace platform_ascendc {

struct PlatformAscendC {
    uint32_t GetLibApiWorkSpaceSize() const { return 512; }
};

struct PlatformAscendCManager {
    static PlatformAscendC *GetInstance()
    {
        static PlatformAscendC platform;
        return &platform;
    }
};

}  // namespace platform_ascendc
