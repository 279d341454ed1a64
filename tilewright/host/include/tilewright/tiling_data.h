// The macro form of TilingData. Each field adds itself to its object's list when it is constructed.
#pragma once

#include <cstring>
#include <string>
#include <type_traits>

#include "tilewright/hooks.h"

namespace tilewright {

// A number's kind, as the driver reports it: signed, unsigned, float, or other.
template <typename T>
constexpr char KindOf()
{
    if constexpr (std::is_enum<T>::value) {
        return KindOf<std::underlying_type_t<T>>();
    }
    return std::is_floating_point<T>::value ? 'f'
           : std::is_signed<T>::value       ? 'i'
           : std::is_unsigned<T>::value     ? 'u'
                                            : '?';
}

template <typename T, typename Given>
T Narrow(const char *field, Given value)
{
    if constexpr (sizeof(T) < sizeof(Given) && !std::is_same<T, bool>::value) {
        if (value > 0 && static_cast<Given>(static_cast<T>(value)) != value) {
            NoteNarrowed(field, value, std::is_signed<T>::value, sizeof(T));
        }
    }
    return static_cast<T>(value);
}

template <typename T, typename Given>
using IfIntegers = std::enable_if_t<std::is_integral<T>::value && std::is_integral<Given>::value>;

// Addresses are distances from the object, so a copy of the object is valid too.
struct Field {
    const char *name;
    char kind;       // As KindOf, or 's' for a nested TilingDef.
    size_t size;     // Of one element.
    size_t count;    // 0 for a scalar.
    ptrdiff_t value;
    ptrdiff_t next;  // 0 for the last field.
};

}  // namespace tilewright

namespace optiling {

class TilingDef {
public:
    // A field is aligned to its size. A nested struct, and the whole, are aligned to 8 bytes.
    size_t GetDataSize() const { return Write(nullptr, nullptr); }
    void SaveToBuffer(void *buffer, size_t capacity) const;
    // The fields are saved there when the object ends, or else when the tiling function returns.
    void SetDataPtr(void *buffer);
    ~TilingDef();

protected:
    void AddField(tilewright::Field &field, const void *value);

private:
    size_t Write(char *buffer, std::string *layout) const;

    ptrdiff_t firstField_ = 0, lastField_ = 0;
};

}  // namespace optiling

#define TILEWRIGHT_FIELD(name, kind, size, count, value)                     \
    tilewright::Field name##_field_{#name, kind, size, count, 0, 0};         \
    bool name##_added_ = (AddField(name##_field_, value), true);

#define BEGIN_TILING_DATA_DEF(Class)                  \
    class Class : public ::optiling::TilingDef {      \
    public:                                           \
        Class() {}                                    \
        explicit Class(void *buffer) { SetDataPtr(buffer); }

#define TILING_DATA_FIELD_DEF(Type, name)             \
    void set_##name(Type value) { name##_ = value; }  \
    template <typename Given, typename = tilewright::IfIntegers<Type, Given>>            \
    void set_##name(Given value) { name##_ = tilewright::Narrow<Type>(#name, value); }   \
    Type get_##name() const { return name##_; }       \
    Type name##_{};                                   \
    TILEWRIGHT_FIELD(name, tilewright::KindOf<Type>(), sizeof(Type), 0, &name##_)

#define TILING_DATA_FIELD_DEF_ARR(Type, count, name)                                       \
    void set_##name(const Type *values) { std::memmove(name##_, values, sizeof name##_); } \
    Type *get_##name() const { return const_cast<Type *>(name##_); }                       \
    Type name##_[count]{};                                                                 \
    TILEWRIGHT_FIELD(name, tilewright::KindOf<Type>(), sizeof(Type), (count), name##_)

#define TILING_DATA_FIELD_DEF_STRUCT(Type, name) \
    Type name;                                   \
    TILEWRIGHT_FIELD(name, 's', 0, 0, static_cast<const ::optiling::TilingDef *>(&name))

#define END_TILING_DATA_DEF };

#define REGISTER_TILING_DATA_CLASS(type, Class)
