// The chosen chip's cores and memories.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "tilewright/hooks.h"

enum class NpuArch : uint32_t {
    DAV_1001 = 1001, DAV_2002 = 2002, DAV_2102 = 2102, DAV_2201 = 2201, DAV_3002 = 3002,
    DAV_3003 = 3003, DAV_3004 = 3004, DAV_3102 = 3102, DAV_3113 = 3113, DAV_3510 = 3510,
    DAV_5102 = 5102, DAV_RESV = 0xFFFF
};

namespace fe {

enum class LocalMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM, RESERVED };

class PlatFormInfos {
public:
    uint32_t GetCoreNum() const { return tilewright::ChipNumber("vector_cores"); }
    uint32_t GetCoreNumByType(const std::string &type) const
    {
        return tilewright::ChipNumber(type == "VectorCore" ? "vector_cores" : "cube_cores");
    }
    void GetLocalMemSize(LocalMemType memory, uint64_t &bytes) const
    {
        const char *names[] = {"l0a", "l0b", "l0c", "l1", "l2", "ub", "hbm", ""};
        bytes = tilewright::ChipNumber(names[static_cast<int>(memory)]);
    }
    // A line of the chip's platform_config file. One that we do not have is a stand-in.
    bool GetPlatformRes(const std::string &section, const std::string &key, std::string &value) const
    {
        value = tilewright::ChipText((section + "." + key).c_str());
        if (value == "none") {
            value.clear();
        } else if (value.empty() && tilewright::StandIn(0) > 0) {
            value = std::to_string(tilewright::StandIn(0));
        }
        return !value.empty();
    }
    bool GetPlatformResWithLock(const std::string &section, const std::string &key,
                                std::string &value) const
    {
        return GetPlatformRes(section, key, value);
    }
};

struct PlatformInfo {
    struct {
        std::string short_soc_version = tilewright::ChipText("version.Short_SoC_version");
    } str_info;
    struct {
        uint32_t ai_core_cnt = tilewright::ChipNumber("cube_cores");
        uint32_t vector_core_cnt = tilewright::ChipNumber("vector_cores");
        uint64_t l2_size = tilewright::ChipNumber("l2");
    } soc_info;
    struct {
        uint64_t l1_size = tilewright::ChipNumber("l1");
        uint64_t ub_size = tilewright::ChipNumber("ub");
    } ai_core_spec;
};

struct OptionalInfo {
    std::string soc_version = tilewright::ChipText("version.SoC_version");
};

struct PlatformInfoManager {
    static PlatformInfoManager &Instance()
    {
        static PlatformInfoManager manager;
        return manager;
    }
    uint32_t GetPlatformInfoWithOutSocVersion(PlatformInfo &, OptionalInfo &) { return 0; }
};

}  // namespace fe

namespace platform_ascendc {

enum class CoreMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM, FB, BT, RESERVED };
enum class ReservedSize { RESERVED_SIZE_8K, RESERVED_SIZE_16K, RESERVED_SIZE_32K };
enum class SocVersion {
    ASCEND910, ASCEND910B, ASCEND310P, ASCEND310B, ASCEND950, ASCEND910_95 = ASCEND950,
    ASCEND910_55, AS31XM1, ASCEND031, ASCEND035, ASCEND310, ASCEND610, ASCEND610Lite, ASCEND910_93,
    BS9SX1A, BS9SX2A, HI3796CV300CS, HI3796CV300ES, MC61AM21A, MC62CM12A, SD3403, KIRINX90,
    KIRIN9030, RESERVED_VERSION = 99999
};

class PlatformAscendC {
public:
    explicit PlatformAscendC(fe::PlatFormInfos *) {}
    uint32_t GetCoreNum() const { return GetCoreNumAiv(); }
    uint32_t GetCoreNumAic() const { return tilewright::ChipNumber("cube_cores"); }
    uint32_t GetCoreNumAiv() const { return tilewright::ChipNumber("vector_cores"); }
    uint32_t GetCoreNumVector() const
    {
        return GetSocVersion() == SocVersion::ASCEND310P ? tilewright::StandIn(GetCoreNum() - 1) : 0;
    }
    NpuArch GetCurNpuArch() const { return NpuArch(tilewright::ChipNumber("architecture")); }
    SocVersion GetSocVersion() const
    {
        switch (GetCurNpuArch()) {
            case NpuArch::DAV_1001: return SocVersion::ASCEND910;
            case NpuArch::DAV_2002: return SocVersion::ASCEND310P;
            case NpuArch::DAV_2201: return SocVersion::ASCEND910B;
            default: return SocVersion::ASCEND950;
        }
    }
    void GetCoreMemSize(CoreMemType memory, uint64_t &bytes) const
    {
        const char *names[] = {"l0a", "l0b", "l0c", "host_l1", "l2", "host_ub", "hbm", "", "bt", ""};
        bytes = tilewright::ChipNumber(names[static_cast<int>(memory)]);
        if (memory == CoreMemType::UB) {
            bytes -= reservedUb_;
        } else if (memory == CoreMemType::FB) {
            bytes = tilewright::StandIn(2048);
        }
    }
    // In bytes per cycle and core.
    void GetCoreMemBw(CoreMemType memory, uint64_t &rate) const
    {
        rate = tilewright::StandIn(memory == CoreMemType::L2 ? 110 : 32);
    }
    void ReserveLocalMemory(ReservedSize size) { reservedUb_ = 8192 << static_cast<int>(size); }
    uint32_t GetLibApiWorkSpaceSize() const { return tilewright::ChipNumber("library_workspace"); }
    uint32_t GetResCubeGroupWorkSpaceSize() const { return tilewright::StandIn(1 << 20); }
    uint32_t GetResGroupBarrierWorkSpaceSize() const { return tilewright::StandIn(1 << 20); }
    uint32_t GetVecRegLen() const { return 256; }
    uint32_t CalcTschBlockDim(uint32_t slices, uint32_t cubeCores, uint32_t vectorCores) const
    {
        if (cubeCores == 0 || vectorCores < cubeCores) {
            return slices;
        }
        const uint32_t vectorsPerCube = vectorCores / cubeCores;
        return (slices + vectorsPerCube - 1) / vectorsPerCube;
    }
    uint32_t CalcTschNumBlocks(uint32_t slices, uint32_t cubeCores, uint32_t vectorCores) const
    {
        return CalcTschBlockDim(slices, cubeCores, vectorCores);
    }

private:
    uint64_t reservedUb_ = 0;
};

struct PlatformAscendCManager {
    static PlatformAscendC *GetInstance(const char * = nullptr)
    {
        static PlatformAscendC platform(nullptr);
        return &platform;
    }
};

}  // namespace platform_ascendc
