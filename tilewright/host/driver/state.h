// What host code has told the driver during the current case: the functions of hooks.h.
#pragma once

#include "io.h"
#include "tilewright/context.h"
#include "tilewright/log.h"
#include "tilewright/op_def.h"
#include "tilewright/op_impl.h"
#include "tilewright/platform.h"
#include "tilewright/securec.h"
#include "tilewright/tiling_data.h"

// For the driver's variables that change during a case. statics.h leaves this section out.
#define TILEWRIGHT_DRIVER_DATA __attribute__((section("tilewright_driver")))

namespace tilewright {
namespace {

constexpr size_t kTilingCapacity = 256 << 10;
constexpr int kMaxErrors = 3;
constexpr int kMaxNarrowed = 16;

// Plain data, because a signal handler reads it.
TILEWRIGHT_DRIVER_DATA struct State {
    const char *stage;
    int variant;  // 0 for our best estimates.
    bool usedStandIn;
    size_t missingValue;  // The input's index plus one, or 0.
    uint64_t attrsRead;    // One bit for each.
    const char *structName;
    int errorCount;
    char errors[kMaxErrors][600];
    int narrowedCount;
    struct Narrowed {
        const char *field;
        uint64_t value;
        bool isSigned;
        size_t size;
    } narrowed[kMaxNarrowed];
} state = {"start"};

char *tilingBytes;  // Zeros at the start of a case.

}  // namespace

void LogError(const char *format, ...)
{
    if (state.errorCount < kMaxErrors) {
        va_list values;
        va_start(values, format);
        std::vsnprintf(state.errors[state.errorCount++], sizeof state.errors[0], format, values);
        va_end(values);
    }
}

void NoteMissingValue(size_t input) { state.missingValue = input + 1; }

void NoteAttr(size_t index) { state.attrsRead |= index < 64 ? uint64_t{1} << index : 0; }

void NoteNarrowed(const char *field, uint64_t value, bool isSigned, size_t size)
{
    if (state.narrowedCount < kMaxNarrowed) {
        state.narrowed[state.narrowedCount++] = {field, value, isSigned, size};
    }
}

void NoteStruct(const void *address, const std::type_info &type)
{
    if (address == tilingBytes) {
        state.structName = type.name();
    }
}

int64_t StandIn(int64_t estimate)
{
    state.usedStandIn = true;
    switch (state.variant) {
        case 0: return estimate;
        case 1: return (estimate + 7) / 8;
        case 2: return 2 * estimate + 32;
        default: return 4 * estimate + 32768;
    }
}

}  // namespace tilewright
