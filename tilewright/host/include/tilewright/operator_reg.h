// REG_OP declares an operator for graph mode. Tiling does not use it, so it declares nothing here.
#pragma once

namespace tilewright {

struct GraphOperator {
    GraphOperator &Nothing() { return *this; }
};

}  // namespace tilewright

#define REG_OP(type) \
    static auto TILEWRIGHT_UNIQUE(tilewrightGraphOperator) = tilewright::GraphOperator()
#define INPUT(...) Nothing()
#define OPTIONAL_INPUT(...) Nothing()
#define DYNAMIC_INPUT(...) Nothing()
#define OUTPUT(...) Nothing()
#define DYNAMIC_OUTPUT(...) Nothing()
#define ATTR(...) Nothing()
#define REQUIRED_ATTR(...) Nothing()
#define DATATYPE(...) Nothing()
#define OP_END_FACTORY_REG(type) Nothing();
