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
    void SetQuantScalar(uint64_t packed) { scale = packed; }
    void SetQuantVector(const GlobalTensor<uint64_t> &packed) { scales = packed; }
    void SetTensorA(const GlobalTensor<typename A::T> &tensor, bool transposed) { a = {tensor.raw, transposed}; }
    void SetTensorB(const GlobalTensor<typename B::T> &tensor, bool transposed) { b = {tensor.raw, transposed}; }
    void SetBias(const GlobalTensor<typename Bias::T> &tensor) { bias = {tensor.raw, false}; }
    void End() {}

    void SetSingleShape(int m, int n, int k)
    {
        standin::RequireRange("singleM", rows = m, 1, tiling.singleCoreM);
        standin::RequireRange("singleN", columns = n, 1, tiling.singleCoreN);
        standin::RequireRange("singleK", k, tiling.singleCoreK, tiling.singleCoreK);
        standin::LogWorkItem(rows, columns, wholeK);
        block = -1;
    }

    // The next base block. With iterateOrder 0, m runs first.
    bool Iterate()
    {
        const int64_t down = Pieces(rows, tiling.baseM), across = Pieces(columns, tiling.baseN);
        standin::RequireRange("the base block", ++block, 0, down * across - 1);
        firstRow = (tiling.iterateOrder ? block / across : block % down) * tiling.baseM;
        firstColumn = (tiling.iterateOrder ? block % across : block / down) * tiling.baseN;
        return true;
    }

    void GetTensorC(const GlobalTensor<typename C::T> &c, uint8_t atomic, bool sequential)
    {
        standin::Require(!atomic && sequential, "only a plain, sequential write is modelled");
        WriteBlock(c, Part(firstColumn, tiling.baseN, columns));
    }

    void IterateAll(const GlobalTensor<typename C::T> &c)
    {
        for (firstRow = 0; firstRow < rows; firstRow += tiling.baseM)
            for (firstColumn = 0; firstColumn < columns; firstColumn += tiling.baseN)
                WriteBlock(c[firstRow * wholeN + firstColumn], wholeN);
    }

private:
    struct Matrix {
        standin::Global gm;
        bool transposed;
    };

    static int64_t Part(int64_t first, int64_t base, int64_t all) { return all - first < base ? all - first : base; }
    static int64_t Pieces(int64_t length, int64_t side) { return (length + side - 1) / side; }

    // One Mmad for each baseK, in whole fractals, and one Fixpipe.
    void WriteBlock(const GlobalTensor<typename C::T> &c, int64_t pitch)
    {
        standin::Issue(standin::S, "Matmul");
        standin::Require(a.transposed <= A::mayTranspose && b.transposed <= B::mayTranspose, "ISTRANS is false");
        const int64_t high = Part(firstRow, tiling.baseM, rows), wide = Part(firstColumn, tiling.baseN, columns);
        for (int64_t k = 0; k < wholeK; k += tiling.baseK) {
            const int64_t deep = Pieces(Part(k, tiling.baseK, wholeK), standin::BLOCK / sizeof(typename A::T));
            standin::LogCompute("Mmad", Pieces(high, 16) * Pieces(wide, 16) * deep);
        }
        standin::LogCopy(c.raw, true, high, wide * sizeof(typename C::T));
        constexpr standin::Type type = standin::TYPE<typename C::T>;
        const int size = standin::SizeOf(type);
        for (int64_t m = 0; m < high; ++m)
            for (int64_t n = 0; n < wide; ++n) {
                const uint64_t bits = standin::Encode(type, Element(firstRow + m, firstColumn + n));
                for (int i = 0; i < size; ++i)
                    standin::Write(c.raw, (m * pitch + n) * size + i, {uint8_t(bits >> 8 * i), true});
            }
    }

    // Fixpipe keeps the upper 19 bits of a scale.
    standin::Number Element(int64_t m, int64_t n) const
    {
        standin::Number sum = tiling.isBias ? At<Bias>(bias, 0, n, 1, wholeN) : 0;
        for (int64_t k = 0; k < wholeK; ++k) sum += At<A>(a, m, k, wholeM, wholeK) * At<B>(b, k, n, wholeK, wholeN);
        sum *= standin::Decode(standin::F32, (scales.raw.at ? scales.GetValue(n) : scale) & 0xFFFFE000);
        if (standin::TYPE<typename C::T> != standin::I8) return sum;
        return sum < -128 ? -128 : sum > 127 ? 127 : __builtin_nearbyintl(sum);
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
    int64_t block = -1, firstRow = 0, firstColumn = 0;
    uint64_t scale = 0x3F800000;
    GlobalTensor<uint64_t> scales;
};

}  // namespace AscendC
