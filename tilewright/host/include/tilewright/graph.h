// The operator of graph mode, which an OpDef's support checks take. They are never called here,
// so these functions have no definitions.
#pragma once

#include "tilewright/tensors.h"

namespace ge {

class TensorDesc {
public:
    Shape GetShape() const;
    Shape GetOriginShape() const;
    DataType GetDataType() const;
    Format GetFormat() const;
    Format GetOriginFormat() const;
};

class Operator {
public:
    size_t GetInputsSize() const;
    size_t GetOutputsSize() const;
    TensorDesc GetInputDesc(uint32_t index) const;
    TensorDesc GetInputDesc(const std::string &name) const;
    TensorDesc GetInputDescByName(const char *name) const;
    TensorDesc GetOutputDesc(uint32_t index) const;
    TensorDesc GetOutputDesc(const std::string &name) const;
    TensorDesc GetOutputDescByName(const char *name) const;
    std::string GetName() const;
    graphStatus GetName(AscendString &name) const;
    graphStatus GetOpType(AscendString &type) const;
    template <typename T>
    graphStatus GetAttr(const std::string &name, T &value) const;
};

}  // namespace ge

#define FUNC_CHECK_SUPPORTED "check_supported"
#define FUNC_OP_SELECT_FORMAT "op_select_format"

namespace optiling {

struct OpCheckFuncHelper {
    template <typename Function>
    OpCheckFuncHelper(const char *, const char *, Function)
    {}
};

}  // namespace optiling
