// ASCENDC_TPL: a tiling key made of the kernel's template arguments.
//
// The first argument takes the lowest bits. A UINT is stored as its position in the declared
// values, and every other kind as its value.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <vector>

#include "tilewright/c_types.h"

#define ASCENDC_TPL_1_BW 1
#define ASCENDC_TPL_2_BW 2
#define ASCENDC_TPL_4_BW 4
#define ASCENDC_TPL_8_BW 8
#define ASCENDC_TPL_UI_RANGE 0
#define ASCENDC_TPL_UI_LIST 1
#define ASCENDC_TPL_UI_MIX 2
#define ASCENDC_TPL_AIV_ONLY 0
#define ASCENDC_TPL_AIC_ONLY 1
#define ASCENDC_TPL_MIX_AIV_1_0 4
#define ASCENDC_TPL_MIX_AIC_1_0 5
#define ASCENDC_TPL_MIX_AIC_1_1 6
#define ASCENDC_TPL_MIX_AIC_1_2 7

namespace tilewright {

struct TemplateValue {
    template <typename T>
    TemplateValue(T value) : number(static_cast<uint64_t>(value))
    {}

    uint64_t number;
};

struct TemplateParameter {
    uint64_t bits;
    std::vector<TemplateValue> declared;  // Of a UINT: its mode, then its ranges and values.
};

// A value that was not declared gives a key with every bit set, which no kernel has.
uint64_t EncodeTilingKey(const std::vector<TemplateParameter> &parameters,
                         std::initializer_list<TemplateValue> values);

}  // namespace tilewright

#define ASCENDC_TPL_UINT_DECL(name, bits, ...) tilewright::TemplateParameter{bits, {__VA_ARGS__}}
#define ASCENDC_TPL_BOOL_DECL(...) tilewright::TemplateParameter{1, {}}
#define ASCENDC_TPL_DTYPE_DECL(...) tilewright::TemplateParameter{8, {}}
#define ASCENDC_TPL_DATATYPE_DECL(...) tilewright::TemplateParameter{8, {}}
#define ASCENDC_TPL_FORMAT_DECL(...) tilewright::TemplateParameter{8, {}}
#define ASCENDC_TPL_KERNEL_TYPE_DECL(...) tilewright::TemplateParameter{8, {}}
#define ASCENDC_TPL_ARGS_DECL(op, ...) \
    static const std::vector<tilewright::TemplateParameter> g_tilingDeclareParams{__VA_ARGS__}

// The selections say which kernels are compiled. They do not change the key.
#define ASCENDC_TPL_SEL(...) static_assert(true)

#define GET_TPL_TILING_KEY(...) tilewright::EncodeTilingKey(g_tilingDeclareParams, {__VA_ARGS__})
#define ASCENDC_TPL_SEL_PARAM(context, ...) (context)->SetTilingKey(GET_TPL_TILING_KEY(__VA_ARGS__))
