// Limits, and the reply for a case that crashes, hangs, throws or exits.
#pragma once

#include <execinfo.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>

#include "state.h"

namespace tilewright {
namespace {

// How a worker ends after it has replied. The numbers are unlikely in an operator's own `_exit`.
enum { kFinished = 113, kFaulted, kHung };

// The linker gives each undefined function an address of its own in this range, which is unmapped.
constexpr uintptr_t kUndefinedStart = 0x100000, kUndefinedEnd = 0x200000;
constexpr int kWallTimeFactor = 5;

TILEWRIGHT_DRIVER_DATA double limitSeconds;
uintptr_t stoppedAt;  // The instruction at which a signal arrived.

double CpuSeconds()
{
    timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec + now.tv_nsec * 1e-9;
}

// CPU time, so that a busy machine causes no false hang. Wall time too, for code that sleeps.
void StartTimers(double seconds)
{
    limitSeconds = seconds;
    const long cpu = seconds * 1e6, wall = seconds ? kWallTimeFactor * cpu + 1000000 : 0;
    const itimerval cpuTimer = {{}, {cpu / 1000000, cpu % 1000000}};
    const itimerval wallTimer = {{}, {wall / 1000000, wall % 1000000}};
    setitimer(ITIMER_PROF, &cpuTimer, nullptr);
    setitimer(ITIMER_REAL, &wallTimer, nullptr);
}

void EndWithParent() { prctl(PR_SET_PDEATHSIG, SIGKILL); }

void SetLimits(rlim_t memoryBytes)
{
    const rlimit memory = {memoryBytes, memoryBytes}, files = {64 << 20, 64 << 20}, none = {0, 0};
    setrlimit(RLIMIT_AS, &memory);
    setrlimit(RLIMIT_FSIZE, &files);
    setrlimit(RLIMIT_CORE, &none);
    signal(SIGXFSZ, SIG_IGN);
}

// It allocates nothing, because the heap may be what is broken.
[[noreturn]] void ReportFault(const char *kind, const char *detail = "", uintptr_t address = 0)
{
    const double seconds = limitSeconds;
    StartTimers(0);
    char reply[4096];
    char *end = reply + std::sprintf(reply,
        "{\"fault\":\"%s\",\"stage\":\"%s\",\"address\":%zu,\"seconds\":%g,\"stand_in\":%d,"
        "\"missing_value\":%zu,\"attrs_read\":%lu,\"stopped_at\":%zu,\"detail\":\"",
        kind, state.stage, address, seconds, state.usedStandIn, state.missingValue,
        state.attrsRead, stoppedAt);
    for (int i = 0; i < 300 && detail[i]; ++i) {
        const unsigned char letter = detail[i];
        *end++ = letter < ' ' || letter == '"' || letter == '\\' ? ' ' : letter;
    }
    end += std::sprintf(end, "\",\"frames\":[");
    void *frames[48];
    const int count = std::strcmp(kind, "undefined") ? backtrace(frames, 48) : 0;
    for (int i = 0; i < count; ++i) {
        end += std::sprintf(end, i ? ",%zu" : "%zu", reinterpret_cast<uintptr_t>(frames[i]));
    }
    end += std::sprintf(end, "]}\n");
    Send(reply, end - reply);
    _exit(std::strcmp(kind, "hang") ? kFaulted : kHung);
}

void OnSignal(int number, siginfo_t *info, void *context)
{
#if defined(__x86_64__)
    stoppedAt = static_cast<ucontext_t *>(context)->uc_mcontext.gregs[REG_RIP];
#elif defined(__aarch64__)
    stoppedAt = static_cast<ucontext_t *>(context)->uc_mcontext.pc;
#endif
    const uintptr_t address = reinterpret_cast<uintptr_t>(info->si_addr);
    switch (number) {
        case SIGPROF:
        case SIGALRM: ReportFault("hang");
        case SIGFPE: ReportFault("division");
        case SIGABRT: ReportFault("abort");
        case SIGSEGV:
        case SIGBUS:
            ReportFault(address >= kUndefinedStart && address < kUndefinedEnd ? "undefined" : "address",
                        "", address);
        default: ReportFault("instruction");
    }
}

// Nothing in the driver catches, so the stack is still that of the `throw`.
void OnTerminate()
{
    try {
        if (std::current_exception()) {
            throw;
        }
    } catch (const std::bad_alloc &) {
        ReportFault("memory");
    } catch (const std::exception &error) {
        ReportFault("exception", error.what());
    } catch (...) {
        ReportFault("exception");
    }
    ReportFault("abort");
}

void OnExit() { ReportFault("exit"); }

void CatchFaults()
{
    const stack_t stack = {std::malloc(256 << 10), 0, 256 << 10};
    sigaltstack(&stack, nullptr);
    struct sigaction action = {};
    action.sa_sigaction = OnSignal;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    sigfillset(&action.sa_mask);
    for (int number : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT, SIGPROF, SIGALRM}) {
        sigaction(number, &action, nullptr);
    }
    std::set_terminate(OnTerminate);
    void *frame;
    backtrace(&frame, 1);  // The first call loads the unwinder, which a signal handler must not do.
}

}  // namespace
}  // namespace tilewright

// Called by code that is compiled with -fsanitize=integer-divide-by-zero. An Arm processor gives 0
// for such a division and raises no signal.
extern "C" void __ubsan_handle_divrem_overflow(void *, void *, void *)
{
    tilewright::ReportFault("division");
}
