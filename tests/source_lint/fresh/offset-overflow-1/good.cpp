#include "kernel_operator.h"
using namespace AscendC;
struct CacheTiling { uint32_t layers; uint32_t slotsPerLayer; uint32_t slotLen; uint32_t slot; };

class SlotReader {
public:
    __aicore__ inline void Init(GM_ADDR cache, GM_ADDR out, const CacheTiling *t)
    {
        t_ = t;
        cache_.SetGlobalBuffer((__gm__ half *)cache, uint64_t(t->layers) * t->slotsPerLayer * t->slotLen);
        out_.SetGlobalBuffer((__gm__ half *)out, t->layers * t->slotLen);
        pipe_.InitBuffer(q_, 1, t->slotLen * sizeof(half));
    }
    __aicore__ inline void Process(uint32_t layer)
    {
        LocalTensor<half> ub = q_.AllocTensor<half>();
        DataCopy(ub, cache_[SlotOffset(layer)], t_->slotLen);
        q_.EnQue(ub);
        ub = q_.DeQue<half>();
        DataCopy(out_[layer * t_->slotLen], ub, t_->slotLen);
        q_.FreeTensor(ub);
    }

private:
    __aicore__ inline uint64_t SlotOffset(uint32_t layer) const
    {
        return static_cast<uint64_t>(layer) * t_->slotsPerLayer * t_->slotLen + t_->slot * t_->slotLen;
    }
    const CacheTiling *t_;
    TPipe pipe_;
    TQueBind<TPosition::VECIN, TPosition::VECOUT, 1> q_;
    GlobalTensor<half> cache_, out_;
};

extern "C" __global__ __aicore__ void read_slot(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(CacheTiling);
    GET_TILING_DATA(ct, tiling);
    SlotReader reader;
    reader.Init(x, y, &ct);
    reader.Process(GetBlockIdx());
}
