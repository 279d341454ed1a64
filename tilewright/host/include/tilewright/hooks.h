// What the headers tell the driver while a case runs. The driver defines these functions.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <typeinfo>

#define TILEWRIGHT_JOIN_NOW(a, b) a##b
#define TILEWRIGHT_JOIN(a, b) TILEWRIGHT_JOIN_NOW(a, b)
#define TILEWRIGHT_UNIQUE(name) TILEWRIGHT_JOIN(name, __COUNTER__)

namespace tilewright {

void LogError(const char *format, ...);

// The host asked for the elements of an input whose case has no `value`.
void NoteMissingValue(size_t input);

// The host asked for this attribute.
void NoteAttr(size_t index);

// The setter of a field of TilingData was given a value that the field's integer type cannot hold.
void NoteNarrowed(const char *field, uint64_t value, bool isSigned, size_t size);

// A plain struct of this type was stored at `address`. Only the tiling data's address counts.
void NoteStruct(const void *address, const std::type_info &type);

template <typename T>
void NoteStruct(const void *address)
{
    if constexpr (std::is_class<T>::value) {
        NoteStruct(address, typeid(T));
    }
}

// Every answer that the vendor's library does not document passes through this function. The case
// is then run again with smaller and larger answers, and what changes is marked as approximate.
int64_t StandIn(int64_t estimate);

// A figure of the chosen chip, or "" and 0 if it has none of that name.
const char *ChipText(const char *name);
uint64_t ChipNumber(const char *name);

}  // namespace tilewright
