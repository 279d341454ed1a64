// TPipe, its buffers and its queues, and the macros of an operator's entry. Included by kernel_operator.h.
#pragma once

#include <cstring>

namespace standin {
inline uint64_t tilingKey = 0;
constexpr int64_t LIBRARY_WORKSPACE = 512;  // in place of the 16 MiB that the host asks for
}  // namespace standin

#define GM_ADDR uint8_t *
#define KERNEL_TASK_TYPE_DEFAULT(type)
#define KERNEL_TASK_TYPE(key, type)
#define TILING_KEY_IS(key) (standin::tilingKey == (key))
#define REGISTER_TILING_DEFAULT(type) using RegisteredTiling = type
#define GET_TILING_DATA(name, address) \
    RegisteredTiling name;             \
    std::memcpy(&name, address, sizeof(name))

namespace AscendC {

template <typename A, typename B> struct IsSameType { static constexpr bool value = false; };
template <typename A> struct IsSameType<A, A> { static constexpr bool value = true; };

inline uint8_t *GetUserWorkspace(uint8_t *workspace) { return workspace + standin::LIBRARY_WORKSPACE; }

// Its parts serve as sources and targets of DataCopyPad, as they do in the vendor's operators.
template <TPosition>
struct TBuf {
    int64_t address = 0, bytes = 0;

    template <typename T>
    LocalTensor<T> GetWithOffset(uint32_t count, uint32_t offset)
    {
        standin::RequireRange("the end of a part of a TBuf", offset + count * sizeof(T), 0, bytes);
        return {TPosition::VECIN, uint32_t(address + offset), count};
    }
};

// A flag holds an event ID from when it is set until it is waited for.
struct Events {
    static constexpr int IDS = 8;
    int held[standin::PIPES][standin::PIPES] = {};

    int Set(standin::Pipe from, standin::Pipe to)
    {
        standin::RequireRange("the event IDs in use", ++held[from][to], 1, IDS);
        return standin::Signal(from);
    }
    void Wait(standin::Pipe from, standin::Pipe to, int signal)
    {
        --held[from][to];
        standin::Await(to, signal);
    }
};

template <TPosition SOURCE, TPosition TARGET, int DEPTH>
struct TQueBind {
    static_assert(DEPTH == 1);
    static constexpr standin::Pipe FILLS = SOURCE == TPosition::VECIN ? standin::MTE2 : standin::V;
    static constexpr standin::Pipe READS = TARGET == TPosition::VECOUT ? standin::MTE3 : standin::V;
    enum State { FREE, ALLOCATED, QUEUED, DEQUEUED };

    Events *events = nullptr;
    int64_t address = 0, bytes = 0;
    int count = 0, next = 0, queued = -1;
    State states[2] = {};
    int signals[2] = {-1, -1};

    ~TQueBind() { standin::Require(states[0] == FREE && states[1] == FREE, "a queue's tensor was never freed"); }

    template <typename T>
    LocalTensor<T> AllocTensor()
    {
        standin::Require(count > 0, "a queue has no InitBuffer");
        const int slot = next++ % count;
        Pass(slot, FREE, ALLOCATED);
        if (signals[slot] >= 0) events->Wait(READS, FILLS, signals[slot]);
        return At<T>(slot);
    }
    template <typename T>
    void EnQue(const LocalTensor<T> &tensor)
    {
        standin::Require(queued < 0, "EnQue exceeds the queue's depth");
        Pass(queued = SlotOf(tensor), ALLOCATED, QUEUED);
        signals[queued] = events->Set(FILLS, READS);
    }
    template <typename T>
    LocalTensor<T> DeQue()
    {
        const int slot = queued;
        standin::Require(slot >= 0, "DeQue finds the queue empty");
        queued = -1;
        Pass(slot, QUEUED, DEQUEUED);
        events->Wait(FILLS, READS, signals[slot]);
        return At<T>(slot);
    }
    template <typename T>
    void FreeTensor(LocalTensor<T> &tensor)
    {
        Pass(SlotOf(tensor), DEQUEUED, FREE);
        signals[SlotOf(tensor)] = events->Set(READS, FILLS);
    }

private:
    template <typename T>
    LocalTensor<T> At(int slot) { return {SOURCE, uint32_t(address + slot * bytes), uint32_t(bytes / sizeof(T))}; }
    template <typename T>
    int SlotOf(const LocalTensor<T> &tensor)
    {
        standin::RequireRange("the address of a queue's tensor", tensor.raw.address, address, address + count * bytes - 1);
        return int((tensor.raw.address - address) / bytes);
    }
    void Pass(int slot, State from, State to)
    {
        standin::Require(states[slot] == from, "a queue's calls are out of order");
        states[slot] = to;
    }
};

template <TPosition POSITION, int DEPTH>
using TQue = TQueBind<POSITION, POSITION, DEPTH>;

class TPipe {
public:
    TPipe() { InitSocState(); }
    ~TPipe() { PipeBarrier<PIPE_ALL>(); }

    template <TPosition SOURCE, TPosition TARGET, int DEPTH>
    void InitBuffer(TQueBind<SOURCE, TARGET, DEPTH> &queue, uint8_t count, uint32_t bytes)
    {
        standin::RequireRange("a queue's buffers", count, 1, 2);
        queue.events = &events;
        queue.count = count;
        queue.bytes = Rounded(bytes);
        queue.address = Take(count * queue.bytes);
    }
    template <TPosition POSITION>
    void InitBuffer(TBuf<POSITION> &buffer, uint32_t bytes)
    {
        buffer.bytes = Rounded(bytes);
        buffer.address = Take(buffer.bytes);
    }
    int32_t FetchEventID(HardEvent event)
    {
        standin::Require(events.held[int(event) / 4][int(event) % 4] < Events::IDS, "no event ID is free");
        return 0;
    }

private:
    static int64_t Rounded(int64_t bytes) { return (bytes + standin::BLOCK - 1) / standin::BLOCK * standin::BLOCK; }
    int64_t Take(int64_t bytes)
    {
        standin::CheckPlacement({false, used, used + bytes, standin::U8});
        return (used += bytes) - bytes;
    }

    Events events;
    int64_t used = 0;
};

}  // namespace AscendC
