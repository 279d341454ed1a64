// Cores, and the order that flags and barriers put on their pipes (as vector clocks).
#include <algorithm>
#include <array>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <map>
#include <optional>
#include <semaphore>
#include <thread>
#include <vector>

#include "machine.h"

namespace standin {
namespace {

constexpr int EVENT_IDS = 6;  // 6 and 7 belong to the vendor's library

// For each pipe, how many of its instructions are known to have finished.
using Clock = std::array<uint32_t, PIPES>;

struct Core {
    int index = 0;
    int epoch = 0;
    bool initialised = false;
    bool ended = false;
    Clock issued{};
    Clock seenBy[PIPES]{};
    std::optional<Clock> flags[PIPES][PIPES][EVENT_IDS];
    uint32_t lastWait[PIPES][PIPES][EVENT_IDS]{};  // as an instruction of the waiting pipe
    Stamp current{};
    const char *instruction = "start";
    std::binary_semaphore turn{0};
    std::vector<Core *> partners;  // a cube core's vector cores, or a vector core's cube core
    std::map<std::pair<int, int>, std::deque<Clock>> crossFlags;  // by sender and ID
    std::map<int, Clock> seenOn;
    std::vector<Clock> signals;
};

// One core runs at a time, up to its next SyncAll or its end.
Core *core = nullptr;
std::binary_semaphore paused{0};
int architecture = 0;
int coreCount = 0;
int cubeCount = 0;  // of a mixed kernel
int64_t crossFlagsSet = 0;

void Learn(Clock &clock, const Clock &from)
{
    for (int pipe = 0; pipe < PIPES; ++pipe) clock[pipe] = std::max(clock[pipe], from[pipe]);
}

// The scalar pipe issues every instruction, so what it has waited for holds for all pipes.
// Its own loads and stores still need a flag.
Clock &SeenBy(Pipe pipe)
{
    Clock waitedFor = core->seenBy[S];
    waitedFor[S] = 0;
    Learn(core->seenBy[pipe], waitedFor);
    return core->seenBy[pipe];
}

std::optional<Clock> &Flag(const char *call, Pipe from, Pipe to, int id)
{
    core->instruction = call;
    RequireRange("event ID", id, 0, EVENT_IDS - 1);
    return core->flags[from][to][id];
}

void CheckEnd()
{
    core->instruction = "the end";
    for (auto &from : core->flags)
        for (auto &to : from)
            for (auto &flag : to) Require(!flag, "a SetFlag has no WaitFlag");
    for (auto &[sender, waiting] : core->crossFlags) Require(waiting.empty(), "a CrossCoreSetFlag has no wait");
    Require(ModesAreOff(), "atomic add or loop mode is still on");
    Require(core->seenBy[S] == core->issued, "the kernel must end with PipeBarrier<PIPE_ALL>");
}

// Each core runs until it ends or waits for a flag that is not set.
void RunMixed(int cubes, int vectorsPerCube, const Kernel &kernel)
{
    std::vector<Core> all(cubes * (1 + vectorsPerCube));
    std::vector<std::thread> threads;
    for (int index = 0; index < int(all.size()); ++index) {
        Core &self = all[index];
        self.index = index;
        if (index >= cubes) {
            self.partners = {&all[(index - cubes) / vectorsPerCube]};
            self.partners[0]->partners.push_back(&self);
        }
        threads.emplace_back([&kernel, &self] {
            self.turn.acquire();
            ResetLocalMemory();
            kernel.Run();
            CheckEnd();
            self.ended = true;
            paused.release();
        });
    }
    for (int64_t running = all.size(); running > 0;) {
        const int64_t before = crossFlagsSet - running;
        for (Core &each : all) {
            if (each.ended) continue;
            core = &each;
            each.turn.release();
            paused.acquire();
            running -= each.ended;
        }
        Require(crossFlagsSet - running > before, "a cross-core flag is never set: a hang");
    }
    for (auto &thread : threads) thread.join();
    core = nullptr;
}

}  // namespace

void Fail(const char *format, ...)
{
    if (core) std::fprintf(stderr, "core %d, %s: ", core->index, core->instruction);
    va_list arguments;
    va_start(arguments, format);
    std::vfprintf(stderr, format, arguments);
    va_end(arguments);
    std::fputc('\n', stderr);
    std::abort();
}

void Require(bool holds, const char *rule)
{
    if (!holds) Fail("%s", rule);
}

void RequireRange(const char *field, int64_t value, int64_t least, int64_t most)
{
    if (value < least || value > most) Fail("%s is %ld, outside %ld..%ld", field, value, least, most);
}

void Launch(int arch, int cores, const Kernel &kernel, int vectorsPerCube)
{
    architecture = arch;
    coreCount = cores;
    RequireRange("the core count", cores, 1, Is950() ? 72 : 48);
    cubeCount = vectorsPerCube ? cores : 0;
    if (vectorsPerCube) return RunMixed(cores, vectorsPerCube, kernel);
    std::vector<Core> all(cores);
    std::vector<std::thread> threads;
    for (int waiting = cores; waiting > 0;) {
        waiting = 0;
        for (int index = 0; index < cores; ++index) {
            core = &all[index];
            core->index = index;
            if (core->epoch == 0) {
                threads.emplace_back([&kernel] {
                    ResetLocalMemory();
                    kernel.Run();
                    CheckEnd();
                    core->ended = true;
                    paused.release();
                });
            } else {
                core->turn.release();
            }
            paused.acquire();
            waiting += !core->ended;
        }
        Require(waiting == 0 || waiting == cores, "some cores never reach SyncAll: a hang");
    }
    for (auto &thread : threads) thread.join();
    core = nullptr;
}

bool Is950() { return architecture == 3510; }
int CoreIndex() { return core->index; }
bool IsCube() { return core->index < cubeCount; }
int BlockIndex() { return IsCube() ? core->index : core->index - cubeCount; }
int CoreCount() { return coreCount; }
int Epoch() { return core->epoch; }
void InitState() { core->initialised = true; }

void SetFlag(Pipe from, Pipe to, int id)
{
    auto &flag = Flag("SetFlag", from, to, id);
    // A pipe that runs ahead must not set a flag again before the other has taken it.
    if (flag || SeenBy(from)[to] < core->lastWait[from][to][id])
        Fail("%s_%s %d is set twice without a wait", PIPE_NAMES[from], PIPE_NAMES[to], id);
    flag = SeenBy(from);
    (*flag)[from] = core->issued[from];
}

void WaitFlag(Pipe from, Pipe to, int id)
{
    auto &flag = Flag("WaitFlag", from, to, id);
    if (!flag) Fail("%s_%s %d is never set: a hang", PIPE_NAMES[from], PIPE_NAMES[to], id);
    Learn(core->seenBy[to], *flag);
    flag.reset();
    if (to != S) core->lastWait[from][to][id] = ++core->issued[to];
}

int Signal(Pipe from)
{
    core->signals.push_back(SeenBy(from));
    core->signals.back()[from] = core->issued[from];
    return int(core->signals.size()) - 1;
}

void Await(Pipe to, int signal) { Learn(core->seenBy[to], core->signals[signal]); }

void Barrier(Pipe pipe)
{
    Require(pipe != S, "PipeBarrier does not take PIPE_S");
    core->seenBy[pipe][pipe] = core->issued[pipe];
}

void BarrierAll()
{
    for (Clock &clock : core->seenBy) clock = core->issued;
}

void SyncAll()
{
    Core *const self = core;
    LogCompute("SyncAll", 0);
    BarrierAll();
    ++self->epoch;
    paused.release();
    self->turn.acquire();
}

void SetCrossFlag(Pipe pipe, int id)
{
    core->instruction = "CrossCoreSetFlag";
    RequireRange("flag ID", id, 0, 10);
    Clock finished = SeenBy(pipe);
    finished[pipe] = core->issued[pipe];
    for (Core *partner : core->partners) {
        auto &waiting = partner->crossFlags[{core->index, id}];
        waiting.push_back(finished);
        Require(!partner->ended && waiting.size() <= 15, "a cross-core flag is set more often than waited for");
    }
    ++crossFlagsSet;
}

// A cube core waits for all of its vector cores.
void WaitCrossFlag(int id)
{
    Core *const self = core;
    self->instruction = "CrossCoreWaitFlag";
    for (Core *partner : self->partners) {
        auto &waiting = self->crossFlags[{partner->index, id}];
        while (waiting.empty()) {
            paused.release();
            self->turn.acquire();
        }
        Learn(self->seenOn[partner->index], waiting.front());
        waiting.pop_front();
    }
}

bool HasFinishedOn(int coreIndex, Stamp stamp)
{
    const auto seen = core->seenOn.find(coreIndex);
    return seen != core->seenOn.end() && stamp.number <= seen->second[stamp.pipe];
}

void Issue(Pipe pipe, const char *name)
{
    core->instruction = name;
    Require(core->initialised, "InitSocState was not called");
    Require(pipe != V || !Is950() || HighestTensorEnd() <= 248 * 1024,
            "a tensor lies in the top 8 KiB of UB, which vector calls use");
    // The scalar pipe keeps its own order, and so does the vector pipe of the 950.
    if (pipe == S || (pipe == V && Is950())) core->seenBy[pipe][pipe] = core->issued[pipe];
    SeenBy(pipe);
    core->current = {pipe, ++core->issued[pipe]};
}

Stamp Current() { return core->current; }

bool IsCurrent(Stamp stamp)
{
    return stamp.pipe == core->current.pipe && stamp.number == core->current.number;
}

bool HasFinished(Stamp stamp) { return stamp.number <= core->seenBy[core->current.pipe][stamp.pipe]; }

}  // namespace standin
