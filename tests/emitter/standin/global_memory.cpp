// Device memory as the host allocates it, with guard bytes, and races between cores.
#include <algorithm>
#include <list>
#include <vector>

#include "acl/acl.h"
#include "machine.h"

namespace standin {
namespace {

constexpr int64_t GUARD_BYTES = 512;
constexpr uint8_t GUARD = 0xA5;
constexpr int NOBODY = -1;
constexpr int SEVERAL = -2;

struct Touch {
    int16_t core = NOBODY;
    int16_t epoch = 0;
    Stamp stamp{};
};

struct Cell {
    bool defined = false;
    bool atomic = false;
    Touch read, written;
};

struct Allocation {
    int index;
    std::vector<uint8_t> bytes;
    std::vector<Cell> cells;

    uint8_t *Start() { return bytes.data() + GUARD_BYTES; }
    bool Holds(const uint8_t *at) { return at >= Start() && at < Start() + cells.size(); }
};

std::list<Allocation> allocations;

Allocation &Owner(const void *at)
{
    for (Allocation &allocation : allocations)
        if (allocation.Holds(static_cast<const uint8_t *>(at))) return allocation;
    Fail("a GM address is outside every allocation");
}

Cell &At(const Global &tensor, int64_t offset)
{
    Allocation &owner = Owner(tensor.end - 1);
    uint8_t *const at = tensor.at + offset;
    if (at >= tensor.end || !owner.Holds(at))
        Fail("GM byte %ld is outside tensor %d", at - owner.Start(), owner.index);
    return owner.cells[at - owner.Start()];
}

void RequireOrdered(const Touch &earlier, const char *did)
{
    if (earlier.core == NOBODY || earlier.epoch < Epoch()) return;
    if (earlier.core != CoreIndex() && HasFinishedOn(earlier.core, earlier.stamp)) return;
    if (earlier.core != CoreIndex()) Fail("another core %s this GM byte, with no SyncAll between", did);
    if (!HasFinished(earlier.stamp)) Fail("this core %s this GM byte, with no wait between", did);
}

void Mark(Touch &touch)
{
    const bool shared = touch.core != NOBODY && touch.core != CoreIndex() && touch.epoch == Epoch();
    touch = {int16_t(shared ? SEVERAL : CoreIndex()), int16_t(Epoch()), Current()};
}

}  // namespace

Byte Read(const Global &tensor, int64_t offset)
{
    Cell &cell = At(tensor, offset);
    RequireOrdered(cell.written, "wrote");
    Mark(cell.read);
    return {tensor.at[offset], cell.defined};
}

void Write(const Global &tensor, int64_t offset, Byte byte)
{
    Cell &cell = At(tensor, offset);
    RequireOrdered(cell.written, "wrote");
    RequireOrdered(cell.read, "read");
    Mark(cell.written);
    cell.read = {};  // What follows this write follows those reads too.
    cell.atomic = false;
    cell.defined = byte.defined;
    tensor.at[offset] = byte.value;
}

void AddAtomically(const Global &tensor, int64_t offset, Type type, Value value)
{
    uint64_t bits = 0;
    for (int i = 0; i < SizeOf(type); ++i) {
        Cell &cell = At(tensor, offset + i);
        if (!cell.atomic) RequireOrdered(cell.written, "wrote");
        RequireOrdered(cell.read, "read");
        Mark(cell.written);
        cell.atomic = true;
        cell.defined &= value.defined;
        bits |= uint64_t(tensor.at[offset + i]) << 8 * i;
    }
    bits = Encode(type, Decode(type, bits) + value.number);
    for (int i = 0; i < SizeOf(type); ++i) tensor.at[offset + i] = bits >> 8 * i;
}

int64_t OffsetOf(const Global &tensor) { return tensor.at - Owner(tensor.end - 1).Start(); }
int IndexOf(const Global &tensor) { return Owner(tensor.end - 1).index; }

}  // namespace standin

using namespace standin;

aclError aclInit(const char *)
{
    OpenLogs();
    return ACL_SUCCESS;
}

aclError aclFinalize()
{
    Require(allocations.empty(), "device memory was not freed");
    CloseLogs();
    return ACL_SUCCESS;
}

aclError aclrtMalloc(void **at, size_t bytes, aclrtMemMallocPolicy)
{
    Require(bytes > 0, "aclrtMalloc refuses 0 bytes");
    allocations.push_back({int(allocations.size()), std::vector<uint8_t>(bytes + 2 * GUARD_BYTES, GUARD),
                           std::vector<Cell>(bytes)});
    *at = allocations.back().Start();
    return ACL_SUCCESS;
}

aclError aclrtFree(void *at)
{
    Allocation &owner = Owner(at);
    const auto intact = [](auto first) { return std::count(first, first + GUARD_BYTES, GUARD) == GUARD_BYTES; };
    Require(intact(owner.bytes.begin()) && intact(owner.bytes.rbegin()), "guard bytes were overwritten");
    allocations.remove_if([&](Allocation &allocation) { return &allocation == &owner; });
    return ACL_SUCCESS;
}

aclError aclrtMemcpy(void *dst, size_t room, const void *src, size_t bytes, aclrtMemcpyKind kind)
{
    const bool toDevice = kind == ACL_MEMCPY_HOST_TO_DEVICE;
    Allocation &owner = Owner(toDevice ? dst : src);
    Require(bytes <= room && bytes == owner.cells.size(), "aclrtMemcpy must move a whole tensor");
    for (size_t i = 0; i < bytes; ++i) {
        if (toDevice) owner.cells[i].defined = true;
        if (!owner.cells[i].defined) Fail("byte %zu of tensor %d is poison or unwritten", i, owner.index);
    }
    std::copy_n(static_cast<const uint8_t *>(src), bytes, static_cast<uint8_t *>(dst));
    return ACL_SUCCESS;
}

aclError aclrtMemset(void *at, size_t room, int32_t value, size_t bytes)
{
    return aclrtMemcpy(at, room, std::vector<uint8_t>(bytes, value).data(), bytes, ACL_MEMCPY_HOST_TO_DEVICE);
}
