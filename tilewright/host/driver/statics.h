// Notice when host code changes its own static or thread_local variables.
//
// A case must decide the same whatever ran before it. A new process for each case would ensure
// that, but it costs far more than the case. So a worker is replaced only after such a change.
// The first initialisation of a local static does not count: most are constant tables.
#pragma once

#include <link.h>

#include "state.h"

extern "C" {
extern char __data_start[], _end[], __start_tilewright_driver[], __stop_tilewright_driver[];
int __real___cxa_guard_acquire(void *guard);
void __real___cxa_guard_release(void *guard);
}

namespace tilewright {
namespace {

struct Region {
    char *start;
    size_t size;
    char *copy;
};

TILEWRIGHT_DRIVER_DATA struct {
    Region regions[3];
    int initialising;
    bool isWatching, changed;
} statics;

void CopyStatics()
{
    for (const Region &region : statics.regions) {
        std::memcpy(region.copy, region.start, region.size);
    }
}

bool StaticsChanged()
{
    for (const Region &region : statics.regions) {
        statics.changed |= std::memcmp(region.copy, region.start, region.size) != 0;
    }
    return statics.changed;
}

// The first module is the program itself.
int FindThreadLocals(dl_phdr_info *module, size_t, void *)
{
    for (int i = 0; i < module->dlpi_phnum; ++i) {
        if (module->dlpi_phdr[i].p_type == PT_TLS && module->dlpi_tls_data) {
            statics.regions[2] = {static_cast<char *>(module->dlpi_tls_data), module->dlpi_phdr[i].p_memsz};
        }
    }
    return 1;
}

void WatchStatics()
{
    statics.regions[0] = {__data_start, static_cast<size_t>(__start_tilewright_driver - __data_start)};
    statics.regions[1] = {__stop_tilewright_driver, static_cast<size_t>(_end - __stop_tilewright_driver)};
    dl_iterate_phdr(FindThreadLocals, nullptr);
    for (Region &region : statics.regions) {
        region.copy = static_cast<char *>(std::malloc(region.size));
    }
    CopyStatics();
    statics.isWatching = true;
}

}  // namespace
}  // namespace tilewright

// The linker's --wrap sends the start and the end of each local static's initialisation here.
extern "C" int __wrap___cxa_guard_acquire(void *guard)
{
    using namespace tilewright;
    if (statics.isWatching && statics.initialising == 0) {
        StaticsChanged();
    }
    const int isFirst = __real___cxa_guard_acquire(guard);
    statics.initialising += isFirst;
    return isFirst;
}

extern "C" void __wrap___cxa_guard_release(void *guard)
{
    using namespace tilewright;
    __real___cxa_guard_release(guard);
    if (--statics.initialising == 0 && statics.isWatching) {
        CopyStatics();
    }
}
