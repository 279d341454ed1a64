// A core's UB or L1, with who last touched each byte.
#include <sys/mman.h>

#include <algorithm>

#include "machine.h"

namespace standin {
namespace {

constexpr int64_t L1_BYTES = 512 * 1024;

struct Cell {
    Byte byte;
    Stamp written;
    uint32_t readBy[PIPES];
};

// A kernel is all vector or all cube, so one array serves as either memory.
thread_local Cell *cells = nullptr;
thread_local int64_t highestEnd = 0;

Cell &At(const Local &tensor, int64_t offset)
{
    const int64_t address = tensor.address + offset;
    if (offset < 0 || address >= tensor.end)
        Fail("local address %ld is outside its tensor, which ends at %ld", address, tensor.end);
    return cells[address];
}

void RequireFinished(Stamp stamp, const char *did, int64_t address)
{
    if (HasFinished(stamp)) return;
    if (IsCurrent(stamp)) Fail("operands overlap at local address %ld", address);
    Fail("%s touches local address %ld without a wait for %s, which %s it",
         PIPE_NAMES[Current().pipe], address, PIPE_NAMES[stamp.pipe], did);
}

}  // namespace

void ResetLocalMemory()
{
    // Mapped, so that only the pages that a kernel touches cost anything.
    cells = static_cast<Cell *>(mmap(nullptr, L1_BYTES * sizeof(Cell), PROT_READ | PROT_WRITE,
                                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

void RequireAligned(const Local &tensor)
{
    if (tensor.address % BLOCK) Fail("local address %ld is not a multiple of 32", tensor.address);
}

void CheckPlacement(const Local &tensor)
{
    RequireAligned(tensor);
    const int64_t capacity = tensor.inL1 ? L1_BYTES : (Is950() ? 256 : 192) * 1024;
    RequireRange("a local tensor's end", tensor.end, 0, capacity);
    highestEnd = std::max(highestEnd, tensor.end);
}

int64_t HighestTensorEnd() { return highestEnd; }

Byte Read(const Local &tensor, int64_t offset, bool inPlace)
{
    Cell &cell = At(tensor, offset);
    if (!(inPlace && IsCurrent(cell.written)))
        RequireFinished(cell.written, "wrote", tensor.address + offset);
    if (!inPlace) cell.readBy[Current().pipe] = Current().number;
    return cell.byte.defined ? cell.byte : POISON;
}

void Write(const Local &tensor, int64_t offset, Byte byte, bool inPlace)
{
    Cell &cell = At(tensor, offset);
    const int64_t address = tensor.address + offset;
    for (uint32_t pipe = 0; pipe < PIPES; ++pipe)
        RequireFinished({pipe, cell.readBy[pipe]}, "read", address);
    const bool racesWithLoad = Current().pipe == MTE2 && cell.written.pipe == MTE2 &&
                               !IsCurrent(cell.written) && !HasFinished(cell.written);
    if (!racesWithLoad && !(inPlace && IsCurrent(cell.written)))
        RequireFinished(cell.written, "wrote", address);
    // Loads that overlap land in any order, which is harmless until the bytes are used.
    cell.byte = racesWithLoad ? POISON : byte;
    cell.written = Current();
}

Value ReadValue(const Local &tensor, int64_t offset, bool inPlace)
{
    uint64_t bits = 0;
    bool defined = true;
    for (int i = 0; i < SizeOf(tensor.type); ++i) {
        const Byte byte = Read(tensor, offset + i, inPlace);
        bits |= uint64_t(byte.value) << 8 * i;
        defined &= byte.defined;
    }
    return {Decode(tensor.type, bits), defined};
}

void WriteValue(const Local &tensor, int64_t offset, Value value, bool inPlace)
{
    const uint64_t bits = Encode(tensor.type, value.number);
    for (int i = 0; i < SizeOf(tensor.type); ++i)
        Write(tensor, offset + i, {uint8_t(bits >> 8 * i), value.defined}, inPlace);
}

}  // namespace standin
