// Copies between GM and local memory: their field limits, and the bytes that they move.
#include <array>
#include <optional>

#include "machine.h"

namespace standin {
namespace {

thread_local std::optional<Type> atomicType;
thread_local std::optional<std::array<Loop, 2>> loopModes[2];  // for loads, and for stores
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

void CheckPadded(const Local &local, Pieces pieces, int64_t localGap)
{
    RequireAligned(local);
    Require(!local.inL1, "DataCopyPad is modelled for UB only");
    Require(!local.isVecCalc || (Is950() && Current().pipe == MTE2), "DataCopyPad does not take VECCALC here");
    RequireRange("blockCount", pieces.count, 1, 4095);
    RequireRange("blockLen", pieces.length, 1, 2097151);
    Require(pieces.length % SizeOf(local.type) == 0, "blockLen is not whole elements");
    RequireRange("the UB gap", localGap, 0, Is950() ? 65535 : UINT32_MAX);
}

int64_t MostGmGap() { return Is950() ? (int64_t(1) << 40) - 1 : UINT32_MAX; }

// Calls move(dstOffset, srcOffset, piece), in every iteration of loop mode if that is on.
template <typename Move>
void ForEachPiece(const Global &gm, int64_t count, int64_t bytes, Move move)
{
    const auto &mode = loopModes[Current().pipe == MTE3];
    Require(!mode || OffsetOf(gm) % BLOCK == 0, "loop mode needs a GM address that is a multiple of 32");
    const auto [inner, outer] = mode.value_or(std::array{Loop{1, 0, 0}, Loop{1, 0, 0}});
    LogCopy(gm, Current().pipe == MTE3, count * inner.size * outer.size, bytes);
    for (int64_t j = 0; j < outer.size; ++j)
        for (int64_t i = 0; i < inner.size; ++i)
            for (int64_t piece = 0; piece < count; ++piece)
                move(j * outer.dstStride + i * inner.dstStride, j * outer.srcStride + i * inner.srcStride, piece);
}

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
    ForEachPiece(src, p.count, BLOCK * p.length, [&](int64_t to, int64_t from, int64_t i) {
        Load(dst, to + BLOCK * i * (p.length + p.dstGap), src, from + BLOCK * i * (p.length + p.srcGap),
             BLOCK * p.length);
    });
}

void StoreBlocks(const Global &dst, const Local &src, Pieces p)
{
    Issue(MTE3, "DataCopy");
    CheckBlocks(src, p);
    ForEachPiece(dst, p.count, BLOCK * p.length, [&](int64_t to, int64_t from, int64_t i) {
        Store(dst, to + BLOCK * i * (p.length + p.dstGap), src, from + BLOCK * i * (p.length + p.srcGap),
              BLOCK * p.length);
    });
}

void LoadPadded(const Local &dst, const Global &src, Pieces p, Padding padding)
{
    Issue(MTE2, "DataCopyPad");
    CheckPadded(dst, p, p.dstGap);
    RequireRange("srcStride", p.srcGap, Is950() ? -p.length : 0, MostGmGap());
    const int64_t left = padding.left * SizeOf(dst.type), right = padding.right * SizeOf(dst.type);
    RequireRange("leftPadding in bytes", left, 0, BLOCK);
    RequireRange("rightPadding in bytes", right, 0, BLOCK);
    Require(SizeOf(dst.type) < 8 || padding.bits == 0, "8-byte types pad with 0 only");
    // With no padding asked for, what is written up to the end of the block is unspecified.
    const bool known = padding.isPad && left + right > 0;
    const int64_t row = RoundUp(left + p.length + right);
    ForEachPiece(src, p.count, p.length, [&](int64_t to, int64_t from, int64_t i) {
        const int64_t base = to + i * (row + BLOCK * p.dstGap);
        Fill(dst, base, base + left, padding.bits, known);
        Load(dst, base + left, src, from + i * (p.length + p.srcGap), p.length);
        Fill(dst, base + left + p.length, base + row, padding.bits, known);
    });
}

void StorePadded(const Global &dst, const Local &src, Pieces p)
{
    Issue(MTE3, "DataCopyPad");
    CheckPadded(src, p, p.srcGap);
    RequireRange("dstStride", p.dstGap, 0, MostGmGap());
    ForEachPiece(dst, p.count, p.length, [&](int64_t to, int64_t from, int64_t i) {
        Store(dst, to + i * (p.length + p.dstGap), src, from + i * (RoundUp(p.length) + BLOCK * p.srcGap), p.length);
    });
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
    // Inner axes that are contiguous on both sides make one burst.
    int64_t burst = 1;
    for (const Axis *axis = axes; axis < axes + rank && axis->srcStride == burst && axis->dstStride == burst; ++axis)
        burst *= axis->size;
    LogCopy(src, false, elements / burst, burst * SizeOf(dst.type));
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
    RequireRange("srcDValue", nz.srcRow, 1, Is950() ? (int64_t(1) << 40) - 1 : 65535);
    RequireRange("dstNzC0Stride", nz.dstGroup, 1, 16384);
    RequireRange("dstNzNStride", nz.dstRow, 1, 16384);
    RequireRange("dstNzMatrixStride", nz.dstMatrix, 0, 65535);
    LogCopy(src, false, nz.matrices * nz.rows, bytes);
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

void SetLoopMode(bool forStores, Loop inner, Loop outer)
{
    Require(Is950(), "loop mode needs a 950");
    for (const Loop &loop : {inner, outer}) {
        const int64_t inUb = forStores ? loop.srcStride : loop.dstStride;
        RequireRange("a loop size", loop.size, 1, (1 << 21) - 1);
        RequireRange("a loop's UB stride", inUb, 0, (1 << 21) - 1);
        RequireRange("a loop's GM stride", forStores ? loop.dstStride : loop.srcStride, 0, MostGmGap());
        Require(inUb % BLOCK == 0, "a loop's UB stride is not a multiple of 32");
    }
    loopModes[forStores] = {inner, outer};
}

void ResetLoopMode(bool forStores) { loopModes[forStores].reset(); }
bool ModesAreOff() { return !atomicType && !loopModes[0] && !loopModes[1]; }

}  // namespace standin
