// The vector calls. Included by kernel_operator.h.
#pragma once

namespace AscendC {

enum class RoundMode { CAST_NONE, CAST_RINT, CAST_FLOOR, CAST_CEIL, CAST_ROUND, CAST_TRUNC };
enum class CMPMODE { LT, GT, EQ, LE, GE, NE };
enum class SELMODE { VSEL_TENSOR_SCALAR_MODE = 1, VSEL_TENSOR_TENSOR_MODE };
enum class ReduceType { SUM = standin::ADD, MAX = standin::MAX, MIN = standin::MIN };
enum class ReduceOrder { ORDER_VALUE_INDEX, ORDER_ONLY_VALUE };

struct BinaryRepeatParams {
    uint8_t dstBlkStride, src0BlkStride, src1BlkStride, dstRepStride, src0RepStride, src1RepStride;
};

struct CopyRepeatParams {
    uint16_t dstStride, srcStride, dstRepeatSize, srcRepeatSize;
};

struct BrcbRepeatParams {
    uint16_t dstBlkStride, dstRepStride;
};

struct TransDataTo5HDParams {
    bool dstHighHalf, srcHighHalf;
    uint8_t repeatTimes;
    uint16_t dstRepStride, srcRepStride;
};

#define STANDIN_BINARY(NAME, OP)                                                                        \
    template <typename T>                                                                               \
    void NAME(const LocalTensor<T> &dst, const LocalTensor<T> &a, const LocalTensor<T> &b, int32_t count) \
    {                                                                                                   \
        standin::Elementwise(#NAME, standin::OP, {dst.raw}, {a.raw}, {b.raw}, {count});                 \
    }                                                                                                   \
    template <typename T>                                                                               \
    void NAME(const LocalTensor<T> &dst, const LocalTensor<T> &a, const LocalTensor<T> &b, uint64_t mask, \
              uint8_t repeats, const BinaryRepeatParams &p)                                             \
    {                                                                                                   \
        standin::Elementwise(#NAME, standin::OP, {dst.raw, p.dstBlkStride, p.dstRepStride},             \
                             {a.raw, p.src0BlkStride, p.src0RepStride},                                 \
                             {b.raw, p.src1BlkStride, p.src1RepStride}, {int64_t(mask), repeats});      \
    }

#define STANDIN_WITH_SCALAR(NAME, OP)                                                             \
    template <typename T>                                                                         \
    void NAME(const LocalTensor<T> &dst, const LocalTensor<T> &a, const T &scalar, int32_t count) \
    {                                                                                             \
        standin::Elementwise(#NAME, standin::OP, {dst.raw}, {a.raw}, standin::Scalar(scalar), {count}); \
    }

#define STANDIN_UNARY(NAME, OP)                                                         \
    template <typename T>                                                               \
    void NAME(const LocalTensor<T> &dst, const LocalTensor<T> &a, int32_t count)        \
    {                                                                                   \
        standin::Elementwise(#NAME, standin::OP, {dst.raw}, {a.raw}, {a.raw}, {count}); \
    }

STANDIN_BINARY(Add, ADD)
STANDIN_BINARY(Sub, SUB)
STANDIN_BINARY(Mul, MUL)
STANDIN_BINARY(Div, DIV)
STANDIN_BINARY(Max, MAX)
STANDIN_BINARY(Min, MIN)
STANDIN_WITH_SCALAR(Adds, ADD)
STANDIN_WITH_SCALAR(Muls, MUL)
STANDIN_WITH_SCALAR(Maxs, MAX)
STANDIN_WITH_SCALAR(Mins, MIN)
STANDIN_UNARY(Exp, EXP)
STANDIN_UNARY(Ln, LN)
STANDIN_UNARY(Sqrt, SQRT)
STANDIN_UNARY(Abs, ABS)

template <typename T>
void Duplicate(const LocalTensor<T> &dst, const T &scalar, int32_t count)
{
    const standin::Operand value = standin::Scalar(scalar);
    standin::Elementwise("Duplicate", standin::FILL, {dst.raw}, value, value, {count});
}

template <typename T>
void Copy(const LocalTensor<T> &dst, const LocalTensor<T> &src, uint64_t mask, uint8_t repeats,
          const CopyRepeatParams &p)
{
    const standin::Operand from = {src.raw, p.srcStride, p.srcRepeatSize};
    standin::Elementwise("Copy", standin::COPY, {dst.raw, p.dstStride, p.dstRepeatSize}, from, from,
                         {int64_t(mask), repeats});
}

template <typename T, typename U>
void Cast(const LocalTensor<T> &dst, const LocalTensor<U> &src, RoundMode mode, uint32_t count)
{
    standin::Cast(dst.raw, src.raw, standin::Rounding(mode), count);
}

template <typename T, typename U>
void Compare(const LocalTensor<U> &dst, const LocalTensor<T> &a, const LocalTensor<T> &b, CMPMODE mode,
             uint32_t count)
{
    standin::Compare(dst.raw, {a.raw}, {b.raw}, standin::Relation(mode), count);
}

template <typename T, typename U>
void Select(const LocalTensor<T> &dst, const LocalTensor<U> &mask, const LocalTensor<T> &a,
            const LocalTensor<T> &b, SELMODE mode, uint32_t count)
{
    standin::Require(mode == SELMODE::VSEL_TENSOR_TENSOR_MODE, "two tensors need mode 2");
    standin::Select(dst.raw, mask.raw, {a.raw}, {b.raw}, count);
}

template <typename T, typename U>
void Select(const LocalTensor<T> &dst, const LocalTensor<U> &mask, const LocalTensor<T> &a, T b,
            SELMODE mode, uint32_t count)
{
    standin::Require(mode == SELMODE::VSEL_TENSOR_SCALAR_MODE, "a scalar needs mode 1");
    standin::Select(dst.raw, mask.raw, {a.raw}, standin::Scalar(b), count);
}

template <ReduceType type, typename T>
void ReduceRepeat(const LocalTensor<T> &dst, const LocalTensor<T> &src, int32_t mask, int32_t repeats,
                  int32_t dstRepStride, int32_t srcBlkStride, int32_t srcRepStride,
                  ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX)
{
    standin::Require(type == ReduceType::SUM || order == ReduceOrder::ORDER_ONLY_VALUE,
                     "this order would write an index after each value");
    standin::Reduce(standin::Op(type), dst.raw, dstRepStride, {src.raw, srcBlkStride, srcRepStride}, {mask, repeats});
}

template <typename T>
void Brcb(const LocalTensor<T> &dst, const LocalTensor<T> &src, uint8_t repeats, const BrcbRepeatParams &p)
{
    standin::Brcb({dst.raw, p.dstBlkStride, p.dstRepStride}, src.raw, repeats);
}

template <typename T>
void Gather(const LocalTensor<T> &dst, const LocalTensor<T> &src, const LocalTensor<uint32_t> &offsets,
            uint32_t base, uint32_t count)
{
    standin::Gather(dst.raw, src.raw, offsets.raw, base, count);
}

template <typename T>
void TransDataTo5HD(const LocalTensor<T> (&dstList)[16], const LocalTensor<T> (&srcList)[16],
                    const TransDataTo5HDParams &p)
{
    standin::Local dst[16], src[16];
    for (int i = 0; i < 16; ++i) {
        dst[i] = dstList[i].raw;
        src[i] = srcList[i].raw;
    }
    standin::Transpose(dst, src, {p.dstHighHalf, p.srcHighHalf, p.repeatTimes, p.dstRepStride, p.srcRepStride});
}

}  // namespace AscendC
