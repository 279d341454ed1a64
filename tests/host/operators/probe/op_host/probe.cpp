// It reports what the headers gave it. The attribute `what` chooses the subject.
#include "../op_kernel/probe_data.h"
#include "ascendc/host_api/tiling/template_argument.h"
#include "register/op_def_registry.h"
#include "tiling/tiling_api.h"
#include "util/bfloat16.h"
#include "util/shape_util.h"

ASCENDC_TPL_ARGS_DECL(Probe,
    ASCENDC_TPL_DTYPE_DECL(TYPE, 10, 20),
    ASCENDC_TPL_UINT_DECL(TILES, ASCENDC_TPL_4_BW, ASCENDC_TPL_UI_MIX, 2, 0, 2, 5, 6, 12, 9),
    ASCENDC_TPL_BOOL_DECL(SPLIT, 0, 1), );

namespace optiling {

BEGIN_TILING_DATA_DEF(Inner)
TILING_DATA_FIELD_DEF(uint8_t, small);
TILING_DATA_FIELD_DEF(int64_t, wide);
END_TILING_DATA_DEF;

BEGIN_TILING_DATA_DEF(MacroData)
TILING_DATA_FIELD_DEF(uint16_t, first);
TILING_DATA_FIELD_DEF_STRUCT(Inner, inner);
TILING_DATA_FIELD_DEF_ARR(int64_t, 6, seen);
TILING_DATA_FIELD_DEF(float, scale);
END_TILING_DATA_DEF;

BEGIN_TILING_DATA_DEF(HelperData)
TILING_DATA_FIELD_DEF(uint32_t, rows);
TILING_DATA_FIELD_DEF(uint32_t, temporaryBytes);
TILING_DATA_FIELD_DEF(uint32_t, tileBytes);
TILING_DATA_FIELD_DEF_STRUCT(SoftMaxTiling, softmax);
TILING_DATA_FIELD_DEF_STRUCT(TCubeTiling, cube);
TILING_DATA_FIELD_DEF_STRUCT(TopkTiling, topK);
TILING_DATA_FIELD_DEF_STRUCT(LogSoftMaxTiling, logSoftmax);
TILING_DATA_FIELD_DEF(uint32_t, selectBytes);
TILING_DATA_FIELD_DEF(uint32_t, isBasicBlock);
TILING_DATA_FIELD_DEF(uint32_t, l1Bytes);
END_TILING_DATA_DEF;

template <typename Data>
static ge::graphStatus Save(gert::TilingContext *context, Data &data)
{
    gert::TilingData *raw = context->GetRawTilingData();
    data.SaveToBuffer(raw->GetData(), raw->GetCapacity());
    raw->SetDataSize(data.GetDataSize());
    return ge::GRAPH_SUCCESS;
}

static ge::graphStatus Report(gert::TilingContext *context, std::array<int64_t, 6> seen)
{
    MacroData data;
    data.set_first(1);
    data.inner.set_small(2);
    data.inner.set_wide(-3);
    data.set_seen(seen.data());
    data.set_scale(*context->GetAttrs()->GetFloat(1));
    MacroData copy = data;
    return Save(context, copy);
}

static ge::graphStatus Plain(gert::TilingContext *context, const std::string &how)
{
    probe::PlainData data{{9}, probe::Mode::ON, {{-1, 2}, {3, 4}}, {{1, 2, 3}, {4, 5, 6}}, {7, 8}, 0.5, INFINITY, 1};
    gert::TilingData *raw = context->GetRawTilingData();
    raw->SetDataSize(sizeof data);
    if (how == "plain typed") {
        *context->GetTilingData<probe::PlainData>() = data;
    } else if (how == "plain memcpy_s") {
        memcpy_s(raw->GetData(), raw->GetCapacity(), &data, sizeof data);
    } else {
        memcpy(raw->GetData(), &data, sizeof data);
        raw->SetDataSize(how == "plain memcpy" ? sizeof data : sizeof data - 8);
    }
    return ge::GRAPH_SUCCESS;
}

bool TilingPrepareForOpCache(gert::TilingContext *context);

static ge::graphStatus Helpers(gert::TilingContext *context, const ge::Shape &shape)
{
    HelperData data;
    uint32_t most = 0, least = 0;
    AscendC::GetSigmoidMaxMinTmpSize(shape, 2, false, most, least);
    OP_CHECK_IF(most > 1000000, OP_LOGE(context, "UB is too small"), return ge::GRAPH_FAILED);
    data.set_rows(shape.GetDim(0));
    data.set_temporaryBytes(least);
    data.set_tileBytes((190000 - least) / 8192 * 8192);
    AscendC::SoftMaxTilingFunc(shape, 2, AscendC::GetSoftMaxMinTmpSize(shape, 2, false), data.softmax);
    matmul_tiling::MultiCoreMatmulTiling matmul;
    matmul.SetDim(24);
    matmul.SetShape(1024, 2048, 512);
    matmul.SetFixSplit(64, -1, -1);
    matmul.GetTiling(data.cube);
    matmul_tiling::SysTilingTempBufSize used;
    MatmulGetTmpBufSize(data.cube, used);
    data.set_l1Bytes(used.l1Size);
    const platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
    const bool isReady = TilingPrepareForOpCache(context) &&
        AscendC::TopKTilingFunc(platform, 64, 8, 4, 2, true, AscendC::TopKMode::TOPK_NORMAL, true, data.topK);
    OP_CHECK_IF(!isReady, OP_LOGE(context, "a helper failed"), return ge::GRAPH_FAILED);
    AscendC::LogSoftMaxTilingFunc(shape, 2, least, data.logSoftmax);
    data.set_selectBytes(AscendC::GetSelectWithBytesMaskMinTmpSize(shape, shape, 2, shape, 1, false));
    data.set_isBasicBlock(AscendC::IsBasicBlockInSoftMax(data.softmax));
    context->SetBlockDim(data.cube.get_usedCoreNum());
    return Save(context, data);
}

static ge::graphStatus Tiling(gert::TilingContext *context)
{
    const gert::RuntimeAttrs *attrs = context->GetAttrs();
    const std::string what = attrs->GetStr(0);
    const gert::Shape &x = context->GetInputShape(0)->GetStorageShape();
    if (what.find("plain") == 0) {
        return Plain(context, what);
    } else if (what == "helpers") {
        return Helpers(context, ge::Shape({x[0], x[1]}));
    } else if (what == "key") {
        ASCENDC_TPL_SEL_PARAM(context, 20, x[0], true);
        return context->SetScheduleMode(1);
    } else if (what == "bound") {
        Inner data;
        data.SetDataPtr(context->GetRawTilingData()->GetData());
        data.set_wide(7);
        context->GetRawTilingData()->SetDataSize(data.GetDataSize());
        return ge::GRAPH_SUCCESS;
    } else if (what == "platform") {
        platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
        uint64_t ub, l0c;
        platform.GetCoreMemSize(platform_ascendc::CoreMemType::UB, ub);
        platform.GetCoreMemSize(platform_ascendc::CoreMemType::L0_C, l0c);
        return Report(context, {platform.GetCoreNumAiv(), platform.GetCoreNumAic(), int64_t(ub), int64_t(l0c),
                                platform.GetLibApiWorkSpaceSize(), int64_t(platform.GetCurNpuArch())});
    } else if (what == "inputs") {
        return Report(context, {int64_t(context->GetComputeNodeInputNum()),
                                context->GetOptionalInputShape(1) != nullptr,
                                context->GetInputShape(1)->GetStorageShape()[0],
                                context->GetDynamicInputShape(2, 1)->GetStorageShape()[0],
                                context->GetOptionalInputTensor(3)->GetData<int32_t>()[1],
                                context->GetInputDesc(0)->GetStorageFormat()});
    } else if (what == "attrs") {
        const gert::ContinuousVector *row = attrs->GetListListInt(3)->Get(1);
        return Report(context, {int64_t(attrs->GetListInt(2)->GetSize()), attrs->GetListInt(2)->GetData()[1],
                                static_cast<const int64_t *>(row->GetData())[0], *attrs->GetBool(4),
                                *attrs->GetInt(5), attrs->GetInt(6) ? *attrs->GetInt(6) : -1});
    }
    const float scale = *attrs->GetFloat(1);
    return Report(context, {Ops::Base::fp16_t(scale).val, Ops::Base::bfloat16(scale).value});
}

static ge::graphStatus InferShape(gert::InferShapeContext *context)
{
    const gert::Shape &x = *context->GetInputShape(0);
    if (x.GetDimNum() < 3) {
        *context->GetOutputShape(0) = {x[0] - 1};
    }
    return ge::GRAPH_SUCCESS;
}

}  // namespace optiling

namespace ops {

class Probe : public OpDef {
public:
    explicit Probe(const char *name) : OpDef(name)
    {
        Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT16, ge::DT_INT8});
        Input("extra").ParamType(OPTIONAL).Follow("x");
        Input("parts").ParamType(DYNAMIC).DataType({ge::DT_FLOAT16, ge::DT_INT8});
        Input("axes").ParamType(OPTIONAL).DataTypeList({ge::DT_INT32, ge::DT_INT64}).ValueDepend(REQUIRED);
        Output("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT, ge::DT_INT32});
        Attr("what").AttrType(OPTIONAL).String("half");
        Attr("scale").AttrType(OPTIONAL).Float(1e-6);
        Attr("sizes").AttrType(OPTIONAL).ListInt({4, 5});
        Attr("pads").AttrType(OPTIONAL).ListListInt({{0}, {6, 7}});
        Attr("keep").AttrType(OPTIONAL).Bool(true);
        Attr("axis").AttrType(REQUIRED).Int();
        SetInferShape(optiling::InferShape);
        OpAICoreConfig wider;
        wider.Output("y").ParamType(REQUIRED).DataType({ge::DT_BF16, ge::DT_INT64});
        AICore().SetTiling(optiling::Tiling).AddConfig("ascend910b").AddConfig("ascend950", wider);
    }
};

OP_ADD(Probe);

}  // namespace ops
