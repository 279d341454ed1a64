// The Ascend C calls that generated kernels make, with the vendor's parameter types and order, so
// that a value that would be narrowed on the device is a compiler error here.
#pragma once

#include <initializer_list>

#include "machine.h"

#define __aicore__
#define __gm__
#define __global__
#define __vector__
#define __cube__
#define __mix__(cube, vector)
#define __schedmode__(mode)
#define ASCEND_IS_AIC (standin::IsCube())
#define ASCEND_IS_AIV (!standin::IsCube())

enum pipe_t { PIPE_S, PIPE_V, PIPE_MTE2, PIPE_MTE3, PIPE_ALL, PIPE_FIX };
enum event_t { EVENT_ID0, EVENT_ID1, EVENT_ID2, EVENT_ID3, EVENT_ID4, EVENT_ID5 };

namespace standin {

template <Type type>
struct Float16 {
    uint16_t bits = 0;
    Float16() = default;
    Float16(float number) : bits(Encode(type, number)) {}
    explicit operator Number() const { return Decode(type, bits); }
};

template <typename T> constexpr Type TYPE = T::not_an_element_type;
template <> inline constexpr Type TYPE<int8_t> = I8;
template <> inline constexpr Type TYPE<uint8_t> = U8;
template <> inline constexpr Type TYPE<int16_t> = I16;
template <> inline constexpr Type TYPE<uint16_t> = U16;
template <> inline constexpr Type TYPE<int32_t> = I32;
template <> inline constexpr Type TYPE<uint32_t> = U32;
template <> inline constexpr Type TYPE<int64_t> = I64;
template <> inline constexpr Type TYPE<uint64_t> = U64;
template <> inline constexpr Type TYPE<Float16<F16>> = F16;
template <> inline constexpr Type TYPE<Float16<BF16>> = BF16;
template <> inline constexpr Type TYPE<float> = F32;
template <> inline constexpr Type TYPE<double> = F64;

template <typename T> uint64_t BitsOf(T value) { return Encode(TYPE<T>, Number(value)); }
template <typename T> Operand Scalar(T value) { return {{}, 0, 0, true, Number(value)}; }

// What the harness puts in place of `kernel<<<cores, 0, stream>>>(arguments)`.
template <typename Call>
void Launch(int cores, void *, Call call, int vectorsPerCube = 0)
{
    struct Bound : Kernel {
        Call &call;
        explicit Bound(Call &bound) : call(bound) {}
        void Run() const override { call(); }
    };
    Launch(__NPU_ARCH__, cores, Bound(call), vectorsPerCube);
}

}  // namespace standin

using half = standin::Float16<standin::F16>;
using bfloat16_t = standin::Float16<standin::BF16>;

namespace AscendC {

enum class TPosition { GM, VECIN, VECOUT, VECCALC, A1 };
enum class CacheMode { CACHE_MODE_DISABLE, CACHE_MODE_NORMAL };

template <typename T>
struct LocalTensor {
    standin::Local raw{};

    LocalTensor() = default;
    LocalTensor(TPosition position, uint32_t address, uint32_t elements)
        : raw{position == TPosition::A1, address, address + elements * int64_t(sizeof(T)), standin::TYPE<T>,
              position == TPosition::VECCALC}
    {
        standin::CheckPlacement(raw);
    }
    LocalTensor operator[](uint32_t offset) const
    {
        LocalTensor moved = *this;
        moved.raw.address += offset * sizeof(T);
        return moved;
    }
    template <typename U>
    LocalTensor<U> ReinterpretCast() const
    {
        LocalTensor<U> other;
        other.raw = {raw.inL1, raw.address, raw.end, standin::TYPE<U>, raw.isVecCalc};
        return other;
    }
    T GetValue(uint32_t index) const { return T(standin::GetValue(raw, index)); }
    void SetValue(uint32_t index, T value) const { standin::SetValue(raw, index, standin::Number(value)); }
};

template <typename T>
struct GlobalTensor {
    standin::Global raw{};

    void SetGlobalBuffer(T *buffer, uint64_t elements)
    {
        raw = {reinterpret_cast<uint8_t *>(buffer), reinterpret_cast<uint8_t *>(buffer + elements), false};
    }
    T GetValue(uint64_t index) const
    {
        standin::Issue(standin::S, "GetValue");
        T value;
        for (size_t i = 0; i < sizeof(T); ++i)
            reinterpret_cast<uint8_t *>(&value)[i] = standin::Read(raw, index * sizeof(T) + i).value;
        return value;
    }
    void SetL2CacheHint(CacheMode mode) { raw.bypassesL2 = mode == CacheMode::CACHE_MODE_DISABLE; }
    GlobalTensor operator[](uint64_t offset) const { return {{raw.at + offset * sizeof(T), raw.end, raw.bypassesL2}}; }
};

// Each event is its source pipe times four, plus its destination pipe.
enum class HardEvent {
    S_V = 1, S_MTE2, S_MTE3, V_S, V_MTE2 = 6, V_MTE3,
    MTE2_S, MTE2_V, MTE2_MTE3 = 11, MTE3_S, MTE3_V, MTE3_MTE2
};

template <HardEvent event>
void SetFlag(int32_t id) { standin::SetFlag(standin::Pipe(int(event) / 4), standin::Pipe(int(event) % 4), id); }
template <HardEvent event>
void WaitFlag(int32_t id) { standin::WaitFlag(standin::Pipe(int(event) / 4), standin::Pipe(int(event) % 4), id); }
template <pipe_t pipe>
void PipeBarrier() { pipe == PIPE_ALL ? standin::BarrierAll() : standin::Barrier(standin::Pipe(pipe)); }
inline bfloat16_t ToBfloat16(const float &value) { return value; }
inline void SyncAll() { standin::SyncAll(); }
inline void InitSocState() { standin::InitState(); }
inline int64_t GetBlockNum() { return standin::CoreCount(); }
inline int64_t GetBlockIdx() { return standin::BlockIndex(); }
// The stand-in's Matmul works on the scalar pipe.
template <uint8_t mode, pipe_t pipe>
void CrossCoreSetFlag(uint16_t id)
{
    static_assert(mode == 2, "only mode 2 connects a cube core and its vector cores");
    standin::SetCrossFlag(pipe == PIPE_FIX ? standin::S : standin::Pipe(pipe), id);
}
inline void CrossCoreWaitFlag(uint16_t id) { standin::WaitCrossFlag(id); }

}  // namespace AscendC

#include "kernel_copies.h"
#include "kernel_queues.h"
#include "kernel_vector.h"
