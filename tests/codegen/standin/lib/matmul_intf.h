// The Matmul API as a plain triple loop. It checks which blocks a kernel asks for, and logs the base
// blocks that the tiling cuts them into. It says nothing of how the vendor's implementation loads them.
#pragma once

#include "kernel_operator.h"
#include "kernel_tiling/kernel_tiling.h"

enum class CubeFormat { ND, NZ };
struct MatmulConfig {};
constexpr MatmulConfig CFG_MDL;
constexpr MatmulConfig GetMDLConfig(bool, bool, uint32_t, bool, bool, bool, bool, bool, bool, bool, bool, bool) { return {}; }
#define REGIST_MATMUL_OBJ(pipe, workspace, object, tiling) (object).Init(tiling, pipe)

namespace AscendC {

struct TPipe {
    TPipe() { InitSocState(); }
    ~TPipe() { PipeBarrier<PIPE_ALL>(); }
};

template <TPosition, CubeFormat FORMAT, typename Element, bool MAY_TRANSPOSE = false>
struct MatmulType {
    using T = Element;
    static constexpr bool isNz = FORMAT == CubeFormat::NZ, mayTranspose = MAY_TRANSPOSE;
};

template <typename A, typename B, typename C, typename Bias, const MatmulConfig &>
class Matmul {
public:
    void Init(const tiling::TCubeTiling *given, TPipe *) { tiling = *given; }
    void SetOrgShape(int m, int n, int ka, int) { wholeM = m, wholeN = n, wholeK = ka; }
    void SetQuantScalar(uint64_t) {}
    void SetTensorA(const GlobalTensor<typename A::T> &tensor, bool transposed) { a = {tensor.raw, transposed}; }
    void SetTensorB(const GlobalTensor<typename B::T> &tensor, bool transposed) { b = {tensor.raw, transposed}; }
    void SetBias(const GlobalTensor<typename Bias::T> &tensor) { bias = {tensor.raw, false}; }
    void End() {}

    void SetSingleShape(int m, int n, int k)
    {
        standin::RequireRange("singleM", rows = m, 1, tiling.singleCoreM);
        standin::RequireRange("singleN", columns = n, 1, tiling.singleCoreN);
        standin::RequireRange("singleK", k, tiling.singleCoreK, tiling.singleCoreK);
    }

    void IterateAll(const GlobalTensor<typename C::T> &c)
    {
        standin::Issue(standin::S, "IterateAll");
        standin::Require(a.transposed <= A::mayTranspose && b.transposed <= B::mayTranspose, "ISTRANS is false");
        LogBaseBlocks(c);
        for (int64_t m = 0; m < rows; ++m)
            for (int64_t n = 0; n < columns; ++n) {
                standin::Number sum = tiling.isBias ? At<Bias>(bias, 0, n, 1, wholeN) : 0;
                for (int64_t k = 0; k < wholeK; ++k)
                    sum += At<A>(a, m, k, wholeM, wholeK) * At<B>(b, k, n, wholeK, wholeN);
                constexpr standin::Type type = standin::TYPE<typename C::T>;
                if (type == standin::I8) sum = sum < -128 ? -128 : sum > 127 ? 127 : sum;
                const int size = standin::SizeOf(type);
                for (int i = 0; i < size; ++i)
                    standin::Write(c.raw, (m * wholeN + n) * size + i, {uint8_t(standin::Encode(type, sum) >> 8 * i), true});
            }
    }

private:
    struct Matrix {
        standin::Global gm;
        bool transposed;
    };

    // One Mmad for each baseM x baseN x baseK, in whole fractals, and one Fixpipe for each baseM x baseN.
    void LogBaseBlocks(const GlobalTensor<typename C::T> &c) const
    {
        const auto part = [](int64_t first, int64_t base, int64_t all) { return all - first < base ? all - first : base; };
        const auto fractals = [](int64_t length, int64_t side) { return (length + side - 1) / side; };
        standin::LogWorkItem(rows, columns, wholeK);
        for (int64_t m = 0; m < rows; m += tiling.baseM)
            for (int64_t n = 0; n < columns; n += tiling.baseN) {
                const int64_t high = part(m, tiling.baseM, rows), wide = part(n, tiling.baseN, columns);
                for (int64_t k = 0; k < wholeK; k += tiling.baseK) {
                    const int64_t deep = fractals(part(k, tiling.baseK, wholeK), standin::BLOCK / sizeof(typename A::T));
                    standin::LogCompute("Mmad", fractals(high, 16) * fractals(wide, 16) * deep);
                }
                standin::LogCopy(c[m * wholeN + n].raw, true, high, wide * sizeof(typename C::T));
            }
    }

    template <typename Kind>
    static standin::Number At(const Matrix &matrix, int64_t row, int64_t column, int64_t height, int64_t width)
    {
        if (matrix.transposed) return At<Kind>({matrix.gm, false}, column, row, width, height);
        constexpr int64_t size = sizeof(typename Kind::T), c0 = standin::BLOCK / size;
        const int64_t inNz = (column / c0 * ((height + 15) / 16 * 16) + row) * c0 + column % c0;
        const int64_t offset = (Kind::isNz ? inNz : row * width + column) * size;
        uint64_t bits = 0;
        for (int i = 0; i < size; ++i) bits |= uint64_t(standin::Read(matrix.gm, offset + i).value) << 8 * i;
        return standin::Decode(standin::TYPE<typename Kind::T>, bits);
    }

    tiling::TCubeTiling tiling{};
    Matrix a{}, b{}, bias{};
    int64_t wholeM = 0, wholeN = 0, wholeK = 0, rows = 0, columns = 0;
};

}  // namespace AscendC
