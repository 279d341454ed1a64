// The C names of data types and formats, such as C_DT_FLOAT.
#pragma once

#include "tilewright/types.h"

#define TILEWRIGHT_ENTRY(name, number, bits, spelling) C_##name = number,
enum { TILEWRIGHT_DATA_TYPES(TILEWRIGHT_ENTRY) };
#undef TILEWRIGHT_ENTRY
#define TILEWRIGHT_ENTRY(name) C_FORMAT_##name,
enum { TILEWRIGHT_FORMATS(TILEWRIGHT_ENTRY) };
#undef TILEWRIGHT_ENTRY
