#include "kernel_operator.h"
namespace caps {
constexpr bool kHasPadCopy = (__CCE_AICORE__ >= 220);
}
struct RowMoveTiling { uint32_t rows; uint32_t width; };

template <typename T, bool USE_PAD>
class RowMover {
public:
    __aicore__ inline void Init(GM_ADDR x, GM_ADDR y, const RowMoveTiling &t, AscendC::TPipe *pipe)
    {
        rows_ = t.rows;
        width_ = t.width;  // host 保证 32B 对齐
        src_.SetGlobalBuffer(reinterpret_cast<__gm__ T *>(x), rows_ * width_);
        dst_.SetGlobalBuffer(reinterpret_cast<__gm__ T *>(y), rows_ * width_);
        pipe->InitBuffer(que_, 2, width_ * sizeof(T));
    }
    __aicore__ inline void Run()
    {
        for (uint32_t r = AscendC::GetBlockIdx(); r < rows_; r += AscendC::GetBlockNum()) {
            auto row = que_.template AllocTensor<T>();
            if constexpr (USE_PAD) {
                AscendC::DataCopyExtParams ext{1, static_cast<uint32_t>(width_ * sizeof(T)), 0, 0, 0};
                AscendC::DataCopyPad(row, src_[r * width_], ext, AscendC::DataCopyPadExtParams<T>{false, 0, 0, 0});
            } else {
                AscendC::DataCopy(row, src_[r * width_], width_);
            }
            que_.EnQue(row);
            row = que_.template DeQue<T>();
            AscendC::DataCopy(dst_[(rows_ - 1 - r) * width_], row, width_);
            que_.FreeTensor(row);
        }
    }

private:
    AscendC::GlobalTensor<T> src_, dst_;
    AscendC::TQueBind<AscendC::TPosition::VECIN, AscendC::TPosition::VECOUT, 1> que_;
    uint32_t rows_ = 0, width_ = 0;
};

extern "C" __global__ __aicore__ void flip_rows(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(RowMoveTiling);
    GET_TILING_DATA(tilingData, tiling);
    AscendC::TPipe pipe;
    RowMover<half, caps::kHasPadCopy> op;
    op.Init(x, y, tilingData, &pipe);
    op.Run();
}
