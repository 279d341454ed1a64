#include "register/op_def_registry.h"

namespace ops {

// y = x where x > 0, and x * negative_slope elsewhere.
class LeakyRelu : public OpDef {
public:
    explicit LeakyRelu(const char *name) : OpDef(name)
    {
        this->Input("x")
            .ParamType(REQUIRED)
            .DataType({ge::DT_FLOAT16, ge::DT_FLOAT})
            .FormatList({ge::FORMAT_ND});
        this->Output("y").ParamType(REQUIRED).Follow("x");
        this->Attr("negative_slope").AttrType(OPTIONAL).Float(0.01);
        this->AICore().AddConfig("ascend910b").AddConfig("ascend910_93");
    }
};

OP_ADD(LeakyRelu);

}  // namespace ops
