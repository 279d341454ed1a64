#include "kernel_operator.h"
using namespace AscendC;
struct MergeTiling { uint32_t tokens; uint32_t slice; };
namespace ops { namespace math {
template <typename A, typename B> __aicore__ inline A CeilDiv(A a, B b) { return b == 0 ? a : (a + b - 1) / b; }
template <typename A, typename B> __aicore__ inline A CeilAlign(A a, B b) { return CeilDiv(a, b) * b; }
} }

// [rank, tokens, slice] -> [tokens, rank * slice]
class MergeRanks {
public:
    __aicore__ inline explicit MergeRanks(const MergeTiling &t)
        : tokens_(t.tokens), slice_(t.slice), bytes_(t.slice * sizeof(half)), padded_(ops::math::CeilAlign(bytes_, 32U)) {}
    __aicore__ inline void operator()(GM_ADDR x, GM_ADDR y)
    {
        const uint32_t rank = GetBlockIdx(), ranks = GetBlockNum();
        GlobalTensor<half> parts, merged;
        parts.SetGlobalBuffer((__gm__ half *)x);
        merged.SetGlobalBuffer((__gm__ half *)y);
        pipe_.InitBuffer(que_, 1, tokens_ * padded_);
        LocalTensor<half> ub = que_.AllocTensor<half>();
        DataCopyPad(ub, parts[rank * tokens_ * slice_], DataCopyExtParams(tokens_, bytes_, 0, 0, 0),
                    DataCopyPadExtParams<half>(false, 0, 0, 0));
        que_.EnQue(ub);
        ub = que_.DeQue<half>();
        const uint32_t storeBytes = padded_;
        const DataCopyExtParams scatter(tokens_, storeBytes, 0, ranks * bytes_ - storeBytes, 0);
        DataCopyPad(merged[rank * slice_], ub, scatter);
        que_.FreeTensor(ub);
    }

private:
    uint32_t tokens_, slice_, bytes_, padded_;
    TPipe pipe_;
    TQueBind<TPosition::VECIN, TPosition::VECOUT, 1> que_;
};

extern "C" __global__ __aicore__ void merge_ranks(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(MergeTiling);
    GET_TILING_DATA(mt, tiling);
    MergeRanks op(mt);
    op(x, y);
}
