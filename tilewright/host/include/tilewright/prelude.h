// Included before every host source, and precompiled. It has what nearly all host code uses.
// Names that an operator may also define, such as CeilDiv, are in headers of their own.
#pragma once

#include <algorithm>
#include <array>
#include <cinttypes>
#include <climits>
#include <cmath>
#include <cstdarg>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <iostream>
#include <limits>
#include <list>
#include <map>
#include <memory>
#include <numeric>
#include <set>
#include <sstream>
#include <string>
#include <typeinfo>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "tilewright/context.h"
#include "tilewright/log.h"
#include "tilewright/op_def.h"
#include "tilewright/op_impl.h"
#include "tilewright/platform.h"
#include "tilewright/securec.h"
#include "tilewright/tiling_data.h"

// The vendor's headers make these names visible, and host code relies on that.
namespace AscendC {}
using std::map;
using std::string;
using std::vector;
