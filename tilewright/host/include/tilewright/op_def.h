// OpDef: an operator's inputs, outputs and attributes. The driver writes them out as JSON.
#pragma once

#include <string>
#include <vector>

#include "tilewright/graph.h"
#include "tilewright/op_impl.h"

namespace ops {

enum Option { IGNORE = 0, OPTIONAL = 1, REQUIRED = 2, DYNAMIC = 3, VIRTUAL = 4 };
enum class FollowType { ALL, DTYPE, FORMAT, SHAPE };
enum class DependScope { ALL, TILING };
enum class ScalarType { UINT64, INT64, UINT32, INT32, UINT16, INT16, UINT8, INT8, FLOAT32, FLOAT16 };
enum class InitValueType { INIT_VALUE_UINT64_T };
enum class HcclServerType { AICPU, AICORE, CCU };

struct OpParamDef {
    using Self = OpParamDef;

    Self &ParamType(Option value) { return option = value, *this; }
    Self &DataType(const std::vector<ge::DataType> &values);
    Self &DataTypeList(const std::vector<ge::DataType> &values);
    Self &Format(const std::vector<ge::Format> &values);
    Self &FormatList(const std::vector<ge::Format> &values) { return Format(values); }
    Self &ValueDepend(Option, DependScope = DependScope::ALL) { return valueDepend = true, *this; }
    Self &Follow(const char *input, FollowType what = FollowType::ALL)
    {
        return follows = input, followType = what, *this;
    }
    Self &UnknownShapeFormat(const std::vector<ge::Format> &) { return *this; }
    Self &DataTypeForBinQuery(const std::vector<ge::DataType> &) { return *this; }
    Self &FormatForBinQuery(const std::vector<ge::Format> &) { return *this; }
    TILEWRIGHT_IGNORED(Self, AutoContiguous)
    TILEWRIGHT_IGNORED(Self, IgnoreContiguous)
    TILEWRIGHT_IGNORED(Self, Scalar)
    TILEWRIGHT_IGNORED(Self, ScalarList)
    TILEWRIGHT_IGNORED(Self, To)
    TILEWRIGHT_IGNORED(Self, Version)
    TILEWRIGHT_IGNORED(Self, InitValue)
    TILEWRIGHT_IGNORED(Self, OutputShapeDependOnCompute)
    TILEWRIGHT_IGNORED(Self, Comment)

    const char *name = "";
    Option option = REQUIRED;
    std::string types, formats;  // JSON strings, each followed by a comma.
    bool combinesFreely = false, valueDepend = false;
    std::string follows;
    FollowType followType = FollowType::ALL;
    Self *next = nullptr;
};

struct OpAttrDef {
    using Self = OpAttrDef;

    Self &AttrType(Option value) { return option = value, *this; }
    Self &Bool() { return type = "bool", *this; }
    Self &Int() { return type = "int", *this; }
    Self &Float() { return type = "float", *this; }
    Self &String() { return type = "string", *this; }
    Self &ListBool() { return type = "list_bool", *this; }
    Self &ListInt() { return type = "list_int", *this; }
    Self &ListFloat() { return type = "list_float", *this; }
    Self &ListListInt() { return type = "list_list_int", *this; }
    Self &Bool(bool value);
    Self &Int(int64_t value);
    Self &Float(float value);
    Self &String(const char *value);
    Self &ListBool(const std::vector<bool> &values);
    Self &ListInt(const std::vector<int64_t> &values);
    Self &ListFloat(const std::vector<float> &values);
    Self &ListListInt(const std::vector<std::vector<int64_t>> &values);
    TILEWRIGHT_IGNORED(Self, Version)
    TILEWRIGHT_IGNORED(Self, Comment)

    const char *name = "", *type = "int";
    Option option = REQUIRED;
    std::string json = "null";  // The default.
    Self *next = nullptr;
};

// The arguments on one chip, where they differ from those of the OpDef.
struct OpAICoreConfig {
    using Self = OpAICoreConfig;

    OpAICoreConfig(const char * = "") {}
    OpParamDef &Input(const char *name);
    OpParamDef &Output(const char *name);
    TILEWRIGHT_IGNORED(Self, DynamicCompileStaticFlag)
    TILEWRIGHT_IGNORED(Self, DynamicFormatFlag)
    TILEWRIGHT_IGNORED(Self, DynamicRankSupportFlag)
    TILEWRIGHT_IGNORED(Self, DynamicShapeSupportFlag)
    TILEWRIGHT_IGNORED(Self, NeedCheckSupportFlag)
    TILEWRIGHT_IGNORED(Self, PrecisionReduceFlag)
    TILEWRIGHT_IGNORED(Self, ExtendCfgInfo)

    OpParamDef *inputs = nullptr, *outputs = nullptr;
};

struct OpAICoreDef {
    using Self = OpAICoreDef;

    Self &SetTiling(tilewright::TilingFunction function) { return tiling = function, *this; }
    Self &AddConfig(const char *soc, const OpAICoreConfig &config = {});
    std::nullptr_t GetCheckSupport() const { return nullptr; }
    TILEWRIGHT_IGNORED(Self, SetCheckSupport)
    TILEWRIGHT_IGNORED(Self, SetOpSelectFormat)
    TILEWRIGHT_IGNORED(Self, SetOpSupportInfo)
    TILEWRIGHT_IGNORED(Self, SetOpSpecInfo)
    TILEWRIGHT_IGNORED(Self, SetParamGeneralize)
    TILEWRIGHT_IGNORED(Self, LaunchWithZeroEleOutputTensors)

    tilewright::TilingFunction tiling = nullptr;
    std::string socs;         // JSON strings, each followed by a comma.
    std::string chosenConfig;  // JSON: the arguments that the chosen chip's config declares.
};

struct OpMC2Def {
    OpMC2Def &HcclGroup(const char *) { return *this; }
    OpMC2Def &HcclGroup(std::initializer_list<const char *>) { return *this; }
    TILEWRIGHT_IGNORED(OpMC2Def, HcclServerType)
};

class OpDef {
public:
    explicit OpDef(const char *type) : type_(type) {}
    OpParamDef &Input(const char *name) { return arguments_.Input(name); }
    OpParamDef &Output(const char *name) { return arguments_.Output(name); }
    OpAttrDef &Attr(const char *name);
    OpAICoreDef &AICore() { return core_; }
    OpMC2Def &MC2() { return mc2_; }
    OpDef &SetInferShape(tilewright::InferShapeFunction function)
    {
        gert::OpImplRegisterV2(type_).InferShape(function);
        return *this;
    }
    OpDef &SetInferDataType(tilewright::InferTypeFunction function)
    {
        gert::OpImplRegisterV2(type_).InferDataType(function);
        return *this;
    }
    TILEWRIGHT_IGNORED(OpDef, SetInferShapeRange)
    TILEWRIGHT_IGNORED(OpDef, FormatMatchMode)
    TILEWRIGHT_IGNORED(OpDef, EnableFallBack)
    TILEWRIGHT_IGNORED(OpDef, Comment)

    // Registers the tiling function, and keeps the definition for the driver.
    void Publish() const;

private:
    const char *type_;
    OpAICoreConfig arguments_;
    OpAttrDef *attrs_ = nullptr;
    OpAICoreDef core_;
    OpMC2Def mc2_;
};

enum class FormatCheckOption { DEFAULT, STRICT };

}  // namespace ops

namespace tilewright {

// The constructor runs after main starts, when the constants of every source have their values.
int AddOpDef(void (*publish)());

}  // namespace tilewright

#define OP_ADD(Class, ...) \
    static int TILEWRIGHT_UNIQUE(tilewrightOpDef) = tilewright::AddOpDef([] { Class(#Class).Publish(); })
