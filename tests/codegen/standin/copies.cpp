// Copies between GM and local memory: their field limits, and the bytes that they move.
#include <optional>

#include "machine.h"

namespace standin {
namespace {

thread_local std::optional<Type> atomicType;
thread_local bool ndCacheIsFresh = false;

int64_t RoundUp(int64_t bytes) { return (bytes + BLOCK - 1) / BLOCK * BLOCK; }

void Load(const Local &dst, int64_t to, const Global &src, int64_t from, int64_t bytes)
{
    for (int64_t i = 0; i < bytes; ++i) Write(dst, to + i, Read(src, from + i));
}

void Store(const Global &dst, int64_t to, const Local &src, int64_t from, int64_t bytes)
{
    if (!atomicType) {
        for (int64_t i = 0; i < bytes; ++i) Write(dst, to + i, Read(src, from + i));
        return;
    }
    Require(*atomicType == src.type, "the atomic type is not the tensor's");
    for (int64_t i = 0; i < bytes; i += SizeOf(src.type))
        AddAtomically(dst, to + i, src.type, ReadValue(src, from + i));
}

void Fill(const Local &dst, int64_t from, int64_t to, uint64_t bits, bool defined)
{
    for (int64_t at = from; at < to; ++at)
        Write(dst, at, {uint8_t(bits >> 8 * (at % SizeOf(dst.type))), defined});
}

// An empty copy is a legal no-op, but a generator that issues one has miscounted.
void CheckBlocks(const Local &local, Pieces pieces)
{
    RequireAligned(local);
    RequireRange("blockCount", pieces.count, 1, 4095);
    RequireRange("blockLen", pieces.length, 1, 65535);
    RequireRange("srcGap", pieces.srcGap, 0, 65535);
    RequireRange("dstGap", pieces.dstGap, 0, 65535);
}

void CheckPadded(const Local &local, Pieces pieces, int64_t localGap, bool compact)
{
    RequireAligned(local);
    Require(!local.inL1, "DataCopyPad is modelled for UB only");
    Require(!compact || Is950(), "Compact mode needs a 950");
    RequireRange("blockCount", pieces.count, 1, 4095);
    RequireRange("blockLen", pieces.length, 1, 2097151);
    Require(pieces.length % SizeOf(local.type) == 0, "blockLen is not whole elements");
    RequireRange("the UB gap", localGap, 0, Is950() ? 65535 : UINT32_MAX);
}

int64_t MostGmGap() { return Is950() ? (int64_t(1) << 40) - 1 : UINT32_MAX; }

void WalkNd(const Local &dst, int64_t to, const Global &src, int64_t from, const Axis *axes,
            int axis, bool inside, uint64_t padBits)
{
    const int64_t size = SizeOf(dst.type);
    if (axis < 0) {
        if (inside) Load(dst, to * size, src, from * size, size);
        else Fill(dst, to * size, (to + 1) * size, padBits, true);
        return;
    }
    const Axis &a = axes[axis];
    for (int64_t i = -a.left; i < a.size + a.right; ++i)
        WalkNd(dst, to + (i + a.left) * a.dstStride, src, from + i * a.srcStride, axes, axis - 1,
               inside && i >= 0 && i < a.size, padBits);
}

}  // namespace

void LoadBlocks(const Local &dst, const Global &src, Pieces p)
{
    Issue(MTE2, "DataCopy");
    CheckBlocks(dst, p);
    LogCopy(src, p.count, BLOCK * p.length, BLOCK * (p.length + p.srcGap));
    for (int64_t i = 0; i < p.count; ++i)
        Load(dst, BLOCK * i * (p.length + p.dstGap), src, BLOCK * i * (p.length + p.srcGap), BLOCK * p.length);
}

void StoreBlocks(const Global &dst, const Local &src, Pieces p)
{
    Issue(MTE3, "DataCopy");
    CheckBlocks(src, p);
    LogCopy(dst, p.count, BLOCK * p.length, BLOCK * (p.length + p.dstGap));
    for (int64_t i = 0; i < p.count; ++i)
        Store(dst, BLOCK * i * (p.length + p.dstGap), src, BLOCK * i * (p.length + p.srcGap), BLOCK * p.length);
}

void LoadPadded(const Local &dst, const Global &src, Pieces p, Padding padding, bool compact)
{
    Issue(MTE2, "DataCopyPad");
    CheckPadded(dst, p, p.dstGap, compact);
    RequireRange("srcStride", p.srcGap, Is950() ? -p.length : 0, MostGmGap());
    const int64_t left = padding.left * SizeOf(dst.type), right = padding.right * SizeOf(dst.type);
    RequireRange("leftPadding in bytes", left, 0, BLOCK);
    RequireRange("rightPadding in bytes", right, 0, BLOCK);
    Require(SizeOf(dst.type) < 8 || padding.bits == 0, "8-byte types pad with 0 only");
    LogCopy(src, p.count, p.length, p.length + p.srcGap);
    // With no padding asked for, what A2 writes up to the end of the block is unspecified.
    const bool known = padding.isPad && (left + right > 0 || Is950());
    const int64_t row = RoundUp(left + p.length + right);
    for (int64_t i = 0; i < p.count; ++i) {
        const int64_t from = i * (p.length + p.srcGap), base = i * (row + BLOCK * p.dstGap);
        if (compact) {
            Load(dst, i * p.length, src, from, p.length);
            continue;
        }
        Fill(dst, base, base + left, padding.bits, known);
        Load(dst, base + left, src, from, p.length);
        Fill(dst, base + left + p.length, base + row, padding.bits, known);
    }
    if (compact) Fill(dst, p.count * p.length, RoundUp(p.count * p.length), padding.bits, known);
}

void StorePadded(const Global &dst, const Local &src, Pieces p, bool compact)
{
    Issue(MTE3, "DataCopyPad");
    CheckPadded(src, p, p.srcGap, compact);
    RequireRange("dstStride", p.dstGap, 0, MostGmGap());
    LogCopy(dst, p.count, p.length, p.length + p.dstGap);
    const int64_t pitch = compact ? p.length : RoundUp(p.length) + BLOCK * p.srcGap;
    for (int64_t i = 0; i < p.count; ++i) Store(dst, i * (p.length + p.dstGap), src, i * pitch, p.length);
}

void LoadNd(const Local &dst, const Global &src, const Axis *axes, int rank, uint64_t padBits)
{
    Issue(MTE2, "NDDMA");
    Require(Is950(), "NDDMA needs a 950");
    Require(ndCacheIsFresh, "NdDmaDci was not called");
    RequireAligned(dst);
    int64_t elements = 1;
    for (const Axis *axis = axes; axis < axes + rank; ++axis) {
        RequireRange("loopSrcStride", axis->srcStride, 0, (int64_t(1) << 40) - 1);
        RequireRange("loopDstStride", axis->dstStride, 0, (1 << 20) - 1);
        RequireRange("loopSize", axis->size, 1, (1 << 20) - 1);
        elements *= axis->size;
    }
    LogCopy(src, elements, SizeOf(dst.type), 0);
    WalkNd(dst, 0, src, 0, axes, rank - 1, true, padBits);
}

void LoadNz(const Local &dst, const Global &src, NzLayout nz)
{
    Issue(MTE2, "DataCopy ND2NZ");
    const int64_t size = SizeOf(dst.type), bytes = nz.columns * size;
    RequireAligned(dst);
    Require(dst.inL1 && size <= 4, "ND2NZ is modelled for 1, 2 and 4-byte types into L1");
    RequireRange("ndNum", nz.matrices, 1, 4095);
    RequireRange("nValue", nz.rows, 1, 16384);
    RequireRange("dValue", nz.columns, 1, 65535);
    RequireRange("srcNdMatrixStride", nz.srcMatrix, 0, 65535);
    RequireRange("srcDValue", nz.srcRow, 1, 65535);
    RequireRange("dstNzC0Stride", nz.dstGroup, 1, 16384);
    RequireRange("dstNzNStride", nz.dstRow, 1, 16384);
    RequireRange("dstNzMatrixStride", nz.dstMatrix, 0, 65535);
    LogCopy(src, nz.matrices * nz.rows, bytes, nz.srcRow * size);
    for (int64_t m = 0; m < nz.matrices; ++m)
        for (int64_t r = 0; r < nz.rows; ++r)
            for (int64_t b = 0; b < RoundUp(bytes); ++b) {
                const int64_t block = b / BLOCK * nz.dstGroup + r * nz.dstRow;
                const int64_t from = size * (m * nz.srcMatrix + r * nz.srcRow) + b;
                Write(dst, size * m * nz.dstMatrix + BLOCK * block + b % BLOCK,
                      b < bytes ? Read(src, from) : Byte{0, true});
            }
}

void FlushNdCache() { ndCacheIsFresh = true; }

void SetAtomicAdd(Type type)
{
    Require(type == I8 || type == I16 || type == I32 || type == F16 || type == BF16 || type == F32,
            "SetAtomicAdd does not take this type");
    atomicType = type;
}

void DisableAtomic() { atomicType.reset(); }
bool AtomicIsOn() { return atomicType.has_value(); }

}  // namespace standin
