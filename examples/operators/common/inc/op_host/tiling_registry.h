// A registry of tiling templates. The capable template with the lowest priority number decides.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "log/log.h"
#include "op_host/tiling_base_class.h"

namespace examples {

class TilingRegistry {
public:
    using Factory = std::unique_ptr<Ops::Base::TilingBaseClass> (*)(gert::TilingContext *);

    static TilingRegistry &GetInstance()
    {
        static TilingRegistry registry;
        return registry;
    }

    template <typename Template>
    bool Add(const char *type, int32_t priority)
    {
        factories_[type][priority] = [](gert::TilingContext *context) {
            return std::unique_ptr<Ops::Base::TilingBaseClass>(new Template(context));
        };
        return true;
    }

    ge::graphStatus DoTilingImpl(gert::TilingContext *context)
    {
        for (const auto &entry : factories_[context->GetNodeType()]) {
            const ge::graphStatus status = entry.second(context)->DoTiling();
            if (status != ge::GRAPH_PARAM_INVALID) {
                return status;
            }
        }
        OP_LOGE(context, "no tiling template is capable");
        return ge::GRAPH_FAILED;
    }

private:
    std::map<std::string, std::map<int32_t, Factory>> factories_;
};

}  // namespace examples

#define REGISTER_TILING_TEMPLATE(type, Template, priority) \
    static const bool registered##Template =               \
        examples::TilingRegistry::GetInstance().Add<Template>(type, priority)
