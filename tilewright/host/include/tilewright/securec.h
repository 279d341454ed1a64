// The bounds-checked C functions of securec.
#pragma once

#include <cerrno>
#include <cstdarg>
#include <cstdio>
#include <cstring>

#include "tilewright/hooks.h"

using errno_t = int;
#define EOK 0

inline errno_t memset_s(void *target, size_t capacity, int value, size_t bytes)
{
    if (!target || bytes > capacity) {
        return target ? ERANGE : EINVAL;
    }
    std::memset(target, value, bytes);
    return EOK;
}

inline errno_t memmove_s(void *target, size_t capacity, const void *source, size_t bytes)
{
    if (!target || !source || bytes > capacity) {
        return target && source ? ERANGE : EINVAL;
    }
    std::memmove(target, source, bytes);
    return EOK;
}

// A template, to learn the type of a plain struct that is copied into the tiling data.
template <typename T>
errno_t memcpy_s(void *target, size_t capacity, const T *source, size_t bytes)
{
    tilewright::NoteStruct<T>(target);
    return memmove_s(target, capacity, source, bytes);
}

inline errno_t strncpy_s(char *target, size_t capacity, const char *source, size_t count)
{
    const size_t length = strnlen(source, count);
    if (length >= capacity) {
        return ERANGE;
    }
    std::memmove(target, source, length);
    target[length] = '\0';
    return EOK;
}

inline errno_t strcpy_s(char *target, size_t capacity, const char *source)
{
    return strncpy_s(target, capacity, source, capacity);
}

inline errno_t strcat_s(char *target, size_t capacity, const char *source)
{
    const size_t length = strnlen(target, capacity);
    return strcpy_s(target + length, capacity - length, source);
}

inline int vsnprintf_s(char *target, size_t capacity, size_t count, const char *format, va_list values)
{
    const size_t room = count < capacity ? count + 1 : capacity;
    const int length = std::vsnprintf(target, room, format, values);
    return static_cast<size_t>(length) < room ? length : -1;
}

inline int snprintf_s(char *target, size_t capacity, size_t count, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    const int length = vsnprintf_s(target, capacity, count, format, values);
    va_end(values);
    return length;
}

#define sprintf_s(target, capacity, ...) snprintf_s(target, capacity, capacity, __VA_ARGS__)
