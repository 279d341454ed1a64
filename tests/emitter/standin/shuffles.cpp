// Instructions that rearrange elements within UB, and scalar access to it.
#include "machine.h"

namespace standin {
namespace {

void Move(const Local &dst, int64_t to, const Local &src, int64_t from)
{
    for (int i = 0; i < SizeOf(dst.type); ++i) Write(dst, to + i, Read(src, from + i));
}

void Begin(const char *name, const Local &dst, const Local &src, int64_t repeats)
{
    Issue(V, name);
    LogCompute(name, repeats);
    RequireAligned(dst);
    RequireAligned(src);
    const int size = SizeOf(dst.type);
    Require(Is950() ? dst.type != F64 : size == 2 || size == 4,
            "this architecture does not have this instruction for this type");
}

// The vendor's CPU debugger counts a stride for every repeat, the last one too, and then a block
// (asc-tools, commit 2113e48, kernel_vec_transpose_check.cpp).
void RequireSpareRepeat(const Local &tensor, int64_t repeats, int64_t stride)
{
    const int64_t wanted = (repeats * stride + 1) * BLOCK, size = tensor.end - tensor.address;
    if (size < wanted) Fail("the CPU debugger wants a tensor of %ld bytes, not %ld", wanted, size);
}

}  // namespace

void Brcb(Operand dst, const Local &src, int64_t repeats)
{
    Begin("Brcb", dst.tensor, src, repeats);
    RequireRange("repeatTime", repeats, 1, 255);
    RequireRange("dstBlkStride", dst.blockStride, 1, 65535);
    const int size = SizeOf(src.type);
    for (int64_t i = 0; i < 8 * repeats; ++i) {
        const int64_t block = i / 8 * dst.repeatStride + i % 8 * dst.blockStride;
        for (int64_t byte = 0; byte < BLOCK; byte += size) Move(dst.tensor, BLOCK * block + byte, src, i * size);
    }
}

void Gather(const Local &dst, const Local &src, const Local &offsets, int64_t base, int64_t count)
{
    Begin("Gather", dst, src, RepeatsOf(count, dst.type));
    RequireAligned(offsets);
    const int size = SizeOf(dst.type);
    // On A2 the whole repeats are counted in a uint8_t.
    RequireRange("count", count, 1, Is950() ? INT32_MAX : 256 * REPEAT / size - 1);
    const int64_t most = Is950() && size <= 2 ? size * 65536 - 1 : UINT32_MAX;
    for (int64_t i = 0; i < count; ++i) {
        const Value offset = ReadValue(offsets, 4 * i);
        Require(offset.defined, "an offset is poison");
        RequireRange("an offset", offset.number, 0, most);
        Require((base + int64_t(offset.number)) % size == 0, "an offset is not whole elements");
        Move(dst, i * size, src, base + offset.number);
    }
}

// Element c of source block r becomes element r of row c, where a row is half a destination
// block for 1-byte types, one block for 2-byte types and two blocks for 4-byte types.
void Transpose(const Local *dst, const Local *src, Transposition how)
{
    Issue(V, "TransDataTo5HD");
    LogCompute("TransDataTo5HD", how.repeats);
    const int size = SizeOf(src->type);
    Require(size <= 4 && (Is950() || src->type != BF16), "TransDataTo5HD does not take this type");
    RequireRange("repeatTimes", how.repeats, 1, 255);
    for (int i = 0; i < 16; ++i) {
        RequireAligned(dst[i]);
        RequireAligned(src[i]);
        RequireSpareRepeat(dst[i], how.repeats, how.dstStride);
        RequireSpareRepeat(src[i], how.repeats, how.srcStride);
    }
    // A single repeat is applied one stride along, as the vendor documents.
    const int first = how.repeats == 1;
    const int dstHalf = size == 1 && how.dstHighHalf ? 16 : 0, srcHalf = size == 1 && how.srcHighHalf ? 16 : 0;
    for (int64_t repeat = first; repeat < first + how.repeats; ++repeat)
        for (int r = 0; r < 16; ++r)
            for (int c = 0; c < (size == 4 ? 8 : 16); ++c)
                Move(dst[size == 4 ? 2 * c + r / 8 : c], BLOCK * repeat * how.dstStride + dstHalf + r * size % BLOCK,
                     src[r], BLOCK * repeat * how.srcStride + srcHalf + c * size);
}

Number GetValue(const Local &tensor, int64_t index)
{
    Issue(S, "GetValue");
    LogCompute("GetValue", 0);
    const Value value = ReadValue(tensor, index * SizeOf(tensor.type));
    Require(value.defined, "the value is poison");
    return value.number;
}

void SetValue(const Local &tensor, int64_t index, Number number)
{
    Issue(S, "SetValue");
    LogCompute("SetValue", 0);
    WriteValue(tensor, index * SizeOf(tensor.type), {number, true});
}

}  // namespace standin
