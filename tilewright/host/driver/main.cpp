// The program that an operator's host code is linked into. It is one translation unit.
//
//   host REPLY_FD SETTINGS          writes one line: the registered operators, as JSON
//   host REPLY_FD SETTINGS CASES    writes one line of JSON for each line of CASES
//
// SETTINGS has lines of NAME=VALUE: the chip's figures, the limits and the operator's type.
// tilewright/host/wire.py writes the cases and reads the replies.
#include <sys/mman.h>
#include <sys/wait.h>

#include "library.h"
#include "registry.h"
#include "run_case.h"
#include "statics.h"

namespace tilewright {
namespace {

// Shared with the workers, so it outlives one that a case has ended.
struct Progress {
    size_t offset;  // Of the first line that no worker has started.
    int hangs;
    double slowestSeconds;
};

// Many cases may hang for one reason. After a few, a case gets far less than the full limit.
double CaseLimitSeconds(const Progress &progress)
{
    const double full = std::atof(ChipText("case_seconds"));
    const double reduced = std::max(0.02, 20 * progress.slowestSeconds);
    return progress.hangs < 3 ? full : std::min(full, reduced);
}

[[noreturn]] void Work(char *cases, size_t size, Progress &progress)
{
    while (progress.offset < size && !StaticsChanged()) {
        char *line = cases + progress.offset;
        progress.offset += std::strcspn(line, "\n") + 1;
        const double start = CpuSeconds();
        StartTimers(CaseLimitSeconds(progress));
        const std::string reply = RunCase(line);
        StartTimers(0);
        progress.slowestSeconds = std::max(progress.slowestSeconds, CpuSeconds() - start);
        Send(reply.data(), reply.size());
    }
    _exit(kFinished);
}

// One worker runs all the cases. After a fault or a change to static variables, a new one continues.
int RunCases(const char *path)
{
    size_t size = 0;
    char *cases = ReadFile(path, size);
    void *shared = mmap(nullptr, sizeof(Progress), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    Progress &progress = *static_cast<Progress *>(shared);
    tilingBytes = static_cast<char *>(
        mmap(nullptr, kTilingCapacity, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    WatchStatics();
    while (progress.offset < size) {
        const pid_t worker = fork();
        if (worker == 0) {
            EndWithParent();
            Work(cases, size, progress);
        }
        int status = 0;
        if (worker < 0 || waitpid(worker, &status, 0) < 0) {
            return 1;
        }
        const int code = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
        progress.hangs += code == kHung;
        if (code != kFinished && code != kFaulted && code != kHung) {
            const char reply[] = "{\"fault\":\"ended\"}\n";
            Send(reply, sizeof reply - 1);
        }
    }
    return 0;
}

// Runs before the constructors of the operator's global objects, which can fail too.
__attribute__((constructor(101))) void Start(int, char **arguments)
{
    replyDescriptor = std::atoi(arguments[1]);
    ReadSettings(arguments[2]);
    EndWithParent();
    SetLimits(ChipNumber("memory_bytes"));
    CatchFaults();
    StartTimers(std::atof(ChipText("case_seconds")));
}

}  // namespace
}  // namespace tilewright

int main(int count, char **arguments)
{
    using namespace tilewright;
    std::atexit(OnExit);
    PublishOpDefs();
    StartTimers(0);
    if (count > 3) {
        _exit(RunCases(arguments[3]));
    }
    const std::string reply = DescribeOperators();
    Send(reply.data(), reply.size());
    _exit(0);
}
