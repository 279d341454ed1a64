// IMPL_OP_OPTILING and IMPL_OP_INFERSHAPE: which functions belong to an operator type.
#pragma once

#include "tilewright/context.h"

namespace tilewright {

using TilingFunction = ge::graphStatus (*)(gert::TilingContext *);
using ParseFunction = ge::graphStatus (*)(gert::TilingParseContext *);
using InferShapeFunction = ge::graphStatus (*)(gert::InferShapeContext *);
using InferTypeFunction = ge::graphStatus (*)(gert::InferDataTypeContext *);

struct Functions {
    TilingFunction tiling;
    ParseFunction parse;
    void *(*newCompileInfo)();
    InferShapeFunction inferShape;
    InferTypeFunction inferType;
    uint64_t valueInputs;  // One bit for each input whose elements the host reads.
};

Functions &FunctionsOf(const char *type);

// The first registration counts, because the sources for the chosen chip are linked first.
template <typename T>
void SetOnce(T &slot, T value)
{
    slot = slot ? slot : value;
}

}  // namespace tilewright

// A setting that changes nothing about tiling: it takes any arguments.
#define TILEWRIGHT_IGNORED(Class, Name)  \
    template <typename... Any>           \
    Class &Name(const Any &...)          \
    {                                    \
        return *this;                    \
    }

namespace gert {

enum class TilingPlacement { TILING_ON_HOST, TILING_ON_AICPU };

class OpImplRegisterV2 {
public:
    using Self = OpImplRegisterV2;
    using Indexes = std::initializer_list<int32_t>;

    explicit OpImplRegisterV2(const char *type) : functions_(&tilewright::FunctionsOf(type)) {}
    Self &Tiling(tilewright::TilingFunction function, size_t = 0)
    {
        tilewright::SetOnce(functions_->tiling, function);
        return *this;
    }
    template <typename CompileInfo>
    Self &TilingParse(tilewright::ParseFunction function)
    {
        if (!functions_->parse) {
            functions_->parse = function;
            functions_->newCompileInfo = []() -> void * { return new CompileInfo(); };
        }
        return *this;
    }
    Self &InferShape(tilewright::InferShapeFunction function)
    {
        tilewright::SetOnce(functions_->inferShape, function);
        return *this;
    }
    Self &InferDataType(tilewright::InferTypeFunction function)
    {
        tilewright::SetOnce(functions_->inferType, function);
        return *this;
    }
    Self &InferOutDataTypeSameWithFirstInput()
    {
        return InferDataType([](InferDataTypeContext *context) {
            for (size_t i = 0; i < context->GetComputeNodeOutputNum(); ++i) {
                context->SetOutputDataType(i, context->GetInputDataType(0));
            }
            return ge::GRAPH_SUCCESS;
        });
    }
    Self &InputsDataDependency(Indexes inputs)
    {
        for (int32_t input : inputs) {
            functions_->valueInputs |= uint64_t{1} << (input & 63);
        }
        return *this;
    }
    Self &TilingInputsDataDependency(Indexes inputs, std::initializer_list<TilingPlacement> = {})
    {
        return InputsDataDependency(inputs);
    }
    Self &OutputShapeDependOnCompute(Indexes) { return *this; }
    Self &NullableOutputs(Indexes) { return *this; }
    TILEWRIGHT_IGNORED(Self, InferShapeRange)
    TILEWRIGHT_IGNORED(Self, GenSimplifiedKey)
    TILEWRIGHT_IGNORED(Self, PrivateAttr)
    TILEWRIGHT_IGNORED(Self, HostInputs)
    TILEWRIGHT_IGNORED(Self, OpExecuteFunc)
    TILEWRIGHT_IGNORED(Self, CheckSupport)
    TILEWRIGHT_IGNORED(Self, OpSelectFormat)
    TILEWRIGHT_IGNORED(Self, ExceptionDumpParseFunc)

private:
    tilewright::Functions *functions_;
};

}  // namespace gert

#define IMPL_OP(type) \
    static gert::OpImplRegisterV2 TILEWRIGHT_UNIQUE(tilewrightImpl) = gert::OpImplRegisterV2(#type)
#define IMPL_OP_OPTILING(type) IMPL_OP(type)
#define IMPL_OP_INFERSHAPE(type) IMPL_OP(type)
#define DEVICE_IMPL_OP_OPTILING(type) IMPL_OP(type)
