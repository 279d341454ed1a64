// The operators that the host code registers, and their OpDefs as JSON.
#pragma once

#include "library.h"

namespace tilewright {
namespace {

// Linked lists need no constructor, so other sources can register before this one is initialised.
struct Operator {
    const char *name;
    Operator *next;
    Functions functions;
    const char *definition;
} *operators;

struct Publisher {
    void (*publish)();
    Publisher *next;
} *publishers;

// The item of that name, which is added at the end if the list has none.
template <typename Item>
Item &Named(Item *&list, const char *name)
{
    Item **link = &list;
    while (*link && std::strcmp((*link)->name, name) != 0) {
        link = &(*link)->next;
    }
    if (!*link) {
        *link = new Item();
        (*link)->name = strdup(name);
    }
    return **link;
}

void AppendFloat(std::string &json, float value)
{
    if (std::isfinite(value)) {
        Append(json, "%.9g", value);
    } else {
        json += std::isnan(value) ? "NaN" : value < 0 ? "-Infinity" : "Infinity";
    }
}

void AppendInts(std::string &json, const std::vector<int64_t> &values)
{
    json += "[";
    for (size_t i = 0; i < values.size(); ++i) {
        Append(json, "%ld,", values[i]);
    }
    Close(json, "]");
}

void AppendParameters(std::string &json, const char *key, const ops::OpParamDef *parameter)
{
    Append(json, "\"%s\":[", key);
    for (; parameter; parameter = parameter->next) {
        json += "{\"name\":";
        AppendString(json, parameter->name);
        Append(json, ",\"option\":%d,\"free\":%d,\"value\":%d,\"follow_type\":%d,\"follows\":",
               parameter->option, parameter->combinesFreely, parameter->valueDepend,
               static_cast<int>(parameter->followType));
        AppendString(json, parameter->follows.c_str());
        Close((json += ",\"types\":[") += parameter->types, "]");
        Close((json += ",\"formats\":[") += parameter->formats, "]},");
    }
    Close(json, "],");
}

void PublishOpDefs()
{
    state.stage = "OpDef";
    for (Publisher *publisher = publishers; publisher; publisher = publisher->next) {
        publisher->publish();
    }
}

std::string DescribeOperators()
{
    std::string json = "{\"formats\":[";
    for (const char *format : kFormats) {
        Append(json, "\"%s\",", format);
    }
    Close(json, "],\"operators\":[");
    for (const Operator *op = operators; op; op = op->next) {
        const Functions &has = op->functions;
        Append(json, "{\"type\":\"%s\",\"tiling\":%d,\"infer_shape\":%d,\"value_inputs\":%lu,\"definition\":",
               op->name, has.tiling != nullptr, has.inferShape != nullptr, has.valueInputs);
        (json += op->definition ? op->definition : "null") += "},";
    }
    Close(json, "]}\n");
    return json;
}

}  // namespace

Functions &FunctionsOf(const char *type) { return Named(operators, type).functions; }

int AddOpDef(void (*publish)())
{
    publishers = new Publisher{publish, publishers};
    return 0;
}

}  // namespace tilewright

namespace ops {

OpParamDef &OpParamDef::DataType(const std::vector<ge::DataType> &values)
{
    types.clear();
    for (size_t i = 0; i < values.size(); ++i) {
        tilewright::Append(types, "\"%s\",", tilewright::RowOf(values[i]).name);
    }
    return *this;
}

OpParamDef &OpParamDef::DataTypeList(const std::vector<ge::DataType> &values)
{
    combinesFreely = true;
    return DataType(values);
}

OpParamDef &OpParamDef::Format(const std::vector<ge::Format> &values)
{
    formats.clear();
    for (size_t i = 0; i < values.size(); ++i) {
        tilewright::Append(formats, "\"%s\",", ge::GetFormatName(values[i]));
    }
    return *this;
}

OpAttrDef &OpAttrDef::Bool(bool value) { return json = value ? "true" : "false", Bool(); }
OpAttrDef &OpAttrDef::Int(int64_t value) { return json = "", tilewright::Append(json, "%ld", value), Int(); }
OpAttrDef &OpAttrDef::Float(float value) { return json = "", tilewright::AppendFloat(json, value), Float(); }

OpAttrDef &OpAttrDef::String(const char *value)
{
    json = "";
    tilewright::AppendString(json, value ? value : "");
    return String();
}

OpAttrDef &OpAttrDef::ListBool(const std::vector<bool> &values)
{
    json = "[";
    for (size_t i = 0; i < values.size(); ++i) {
        json += values[i] ? "true," : "false,";
    }
    tilewright::Close(json, "]");
    return ListBool();
}

OpAttrDef &OpAttrDef::ListInt(const std::vector<int64_t> &values)
{
    json = "";
    tilewright::AppendInts(json, values);
    return ListInt();
}

OpAttrDef &OpAttrDef::ListFloat(const std::vector<float> &values)
{
    json = "[";
    for (size_t i = 0; i < values.size(); ++i) {
        tilewright::AppendFloat(json, values[i]);
        json += ",";
    }
    tilewright::Close(json, "]");
    return ListFloat();
}

OpAttrDef &OpAttrDef::ListListInt(const std::vector<std::vector<int64_t>> &values)
{
    json = "[";
    for (size_t i = 0; i < values.size(); ++i) {
        tilewright::AppendInts(json, values[i]);
        json += ",";
    }
    tilewright::Close(json, "]");
    return ListListInt();
}

OpParamDef &OpAICoreConfig::Input(const char *name) { return tilewright::Named(inputs, name); }
OpParamDef &OpAICoreConfig::Output(const char *name) { return tilewright::Named(outputs, name); }
OpAttrDef &OpDef::Attr(const char *name) { return tilewright::Named(attrs_, name); }

OpAICoreDef &OpAICoreDef::AddConfig(const char *soc, const OpAICoreConfig &config)
{
    tilewright::AppendString(socs, soc);
    socs += ",";
    if (strcasecmp(soc, tilewright::ChipText("version.Short_SoC_version")) == 0) {
        chosenConfig.clear();
        tilewright::AppendParameters(chosenConfig, "chip_inputs", config.inputs);
        tilewright::AppendParameters(chosenConfig, "chip_outputs", config.outputs);
    }
    return *this;
}

void OpDef::Publish() const
{
    using namespace tilewright;
    std::string json = "{";
    json += core_.chosenConfig;
    AppendParameters(json, "inputs", arguments_.inputs);
    AppendParameters(json, "outputs", arguments_.outputs);
    Close((json += "\"socs\":[") += core_.socs, "],\"attrs\":[");
    for (const OpAttrDef *attr = attrs_; attr; attr = attr->next) {
        json += "{\"name\":";
        AppendString(json, attr->name);
        Append(json, ",\"type\":\"%s\",\"option\":%d,\"default\":", attr->type, attr->option);
        (json += attr->json) += "},";
    }
    Close(json, "]}");
    Operator &op = Named(operators, type_);
    op.definition = strdup(json.c_str());
    SetOnce(op.functions.tiling, core_.tiling);
}

}  // namespace ops
