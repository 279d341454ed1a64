"""Small kernels on the cube."""

import tilewright

BASIC = """
#include "kernel_operator.h"
using namespace AscendC;
constexpr uint32_t M = {m}, N = {n}, K = {k}, BASE = 64, STEP = {step};

struct Product {{
    GlobalTensor<half> a, b, c;
    __aicore__ void Load(LocalTensor<half> to, GlobalTensor<half> from, uint32_t row, uint32_t k) {{
        Nd2NzParams rows{{1, BASE, BASE * STEP, 0, K, BASE, 1, 0}};
        DataCopy(to, from[row * BASE * K + k * BASE], rows);
    }}
    __aicore__ void Run() {{
        LocalTensor<half> a1(TPosition::A1, 0, BASE * BASE * STEP);
        LocalTensor<half> b1(TPosition::B1, BASE * BASE * STEP * sizeof(half), BASE * BASE * STEP);
        LocalTensor<half> a2(TPosition::A2, 0, BASE * BASE), b2(TPosition::B2, 0, BASE * BASE);
        LocalTensor<float> sum(TPosition::CO1, 0, BASE * BASE);
        for (uint32_t column = 0; column < N / BASE; column++) {{
            for (uint32_t k = 0; k < K / BASE; k++) {{
                if (k % STEP == 0 {also}) {{
                    Load(a1, a, 0, k / STEP * STEP);
                    Load(b1, b, column, k / STEP * STEP);
                }}
                PipeBarrier<PIPE_ALL>();
                LoadData2DParams block(0, 16, 1, 0, 0, false, 0);
                LoadData(a2, a1[k % STEP * BASE * BASE], block);
                LoadData(b2, b1[k % STEP * BASE * BASE], {{0, 16, 1, 0, 0, false, 0}});
                PipeBarrier<PIPE_ALL>();
                MmadParams product;
                product.m = product.n = product.k = BASE;
                product.cmatrixInitVal = k == 0;
                Mmad(sum, a2, b2, product);
                PipeBarrier<PIPE_ALL>();
            }}
            FixpipeParamsV220 out(BASE, BASE, BASE, N, false);
            out.quantPre = QuantMode_t::F322F16;
            Fixpipe(c[column * BASE], sum, out);
        }}
    }}
}};

__global__ __cube__ void product(GM_ADDR a, GM_ADDR b, GM_ADDR c) {{
    Product op;
    op.a.SetGlobalBuffer((half *)a, M * K);
    op.b.SetGlobalBuffer((half *)b, {b_rows} * K);
    op.c.SetGlobalBuffer((half *)c, M * N);
    op.a = op.a[GetBlockIdx() * BASE * K];
    op.c = op.c[GetBlockIdx() * BASE * N];
    op.Run();
}}

void launch(GM_ADDR a, GM_ADDR b, GM_ADDR c) {{
#if NPU_ARCH == 2201 || NPU_ARCH == 3510
    product<<<M / BASE, 0, 0>>>(a, b, c);
#endif
}}
"""


def basic(m=128, n=128, k=256, step=2, also="", b_rows="N"):
    return BASIC.format(m=m, n=n, k=k, step=step, also=also, b_rows=b_rows)


LIBRARY = """
{defines}
#include "lib/matmul_intf.h"
using namespace AscendC;
using In = MatmulType<TPosition::GM, CubeFormat::ND, half>;
using Out = MatmulType<TPosition::{position}, CubeFormat::ND, float>;

__global__ {kind} void product(
    GM_ADDR a, GM_ADDR b, GM_ADDR c, GM_ADDR rows, GM_ADDR workspace, GM_ADDR sizes) {{
    TCubeTiling tiling;
    uint32_t *word = reinterpret_cast<uint32_t *>(&tiling);
    for (uint32_t i = 0; i < sizeof(TCubeTiling) / 4; i++) word[i] = ((uint32_t *)sizes)[i];
    TPipe pipe;
    Matmul<In, In, Out, Out, {config}> mm;
    REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), mm, &tiling);
    GlobalTensor<half> aGm, bGm;
    GlobalTensor<float> cGm;
    aGm.SetGlobalBuffer((half *)a);
    bGm.SetGlobalBuffer((half *)b);
    cGm.SetGlobalBuffer((float *)c);
    uint32_t first = GetBlockIdx() * tiling.singleCoreM;
    mm.SetTensorA(aGm[first * tiling.Ka]);
    mm.SetTensorB(bGm);
    {body}
    mm.End();
}}

__global__ __cube__ void never_launched(GM_ADDR a) {{ Unknown(a); }}

int main() {{
    matmul_tiling::MultiCoreMatmulTiling api(*platform);
    api.SetDim(2);
    api.SetAType(TPosition::GM, CubeFormat::ND, matmul_tiling::DataType::DT_FLOAT16);
    api.SetOrgShape(512, 256, 1024);
    api.SetShape(512, 256, 1024);
    {settings}
    optiling::TCubeTiling tiling;
    api.GetTiling(tiling);
    tiling.set_stepKa(2), tiling.set_stepKb(2), tiling.set_depthA1(4), tiling.set_depthB1(4);
    uint8_t *saved = (uint8_t *)malloc(tiling.GetDataSize()), *sizes;
    uint8_t *a, *b, *c, *rows, *workspace;
    tiling.SaveToBuffer(saved, tiling.GetDataSize());
    aclrtMalloc((void **)&a, 512 * 1024 * 2, 0);
    aclrtMalloc((void **)&rows, 4 * 8, 0);
    aclrtMalloc((void **)&sizes, sizeof(TCubeTiling), 0);
    aclrtMemcpy(sizes, sizeof(TCubeTiling), saved, sizeof(TCubeTiling), ACL_MEMCPY_HOST_TO_DEVICE);
    auto chosen = []() {{ return product; }}();
    chosen<<<{blocks}, 0, 0>>>(a, b, c, rows, workspace, sizes);
}}
"""
FIXED = "api.SetSingleShape(256, 256, 1024); api.SetFixSplit(128, 128, 64);"


def library(body="mm.IterateAll(cGm[first * tiling.N]);", **changes):
    keys = {"defines": "#define ASCENDC_CUBE_ONLY", "kind": "__cube__", "config": "CFG_MDL"}
    keys |= {"position": "GM", "settings": FIXED, "blocks": 2}
    return LIBRARY.format(body=body, **keys | changes)


def served(vector_calls, blocks=1):
    """Each vector core fetches the blocks of C from its cube core."""
    body = f"""
    TBuf<TPosition::VECCALC> buffer;
    pipe.InitBuffer(buffer, 128 * 128 * 4);
    LocalTensor<float> block = buffer.Get<float>();
    for (uint32_t done = 0; mm.Iterate(); done++) {{
        mm.GetTensorC(block, 0, true);
        PipeBarrier<PIPE_ALL>();
        for (int i = 0; i < {vector_calls}; i++) {{
            Exp(block, block, 128 * 128);
            PipeBarrier<PIPE_ALL>();
        }}
        DataCopy(cGm[first * tiling.N + done * 128 * 128], block, 128 * 128);
        PipeBarrier<PIPE_ALL>();
    }}"""
    return library(body, defines="", kind="__aicore__", position="VECIN", blocks=blocks)


MIXED = """
#define ASCENDC_CUBE_ONLY
#include "lib/matmul_intf.h"
using namespace AscendC;
using In = MatmulType<TPosition::GM, CubeFormat::ND, half>;
using Out = MatmulType<TPosition::GM, CubeFormat::ND, float>;
constexpr uint32_t BLOCKS = 24, SLOTS = {slots}, BLOCK = 128 * 128, K = 1024;
constexpr MatmulShapeParams SHAPE = {{128 * BLOCKS, 128, K, 128, 128, 64}};
constexpr auto MDL = GetMMConfig<MatmulConfigMode::CONFIG_MDL>(SHAPE);
constexpr auto CONFIG = GetMatmulApiTiling<In, In, Out, Out>(MDL);

__global__ __aicore__ void fused(GM_ADDR a, GM_ADDR b, GM_ADDR y, GM_ADDR slots) {{
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_2);
    GlobalTensor<half> aGm, bGm;
    GlobalTensor<float> yGm, slotGm;
    aGm.SetGlobalBuffer((half *)a), bGm.SetGlobalBuffer((half *)b);
    yGm.SetGlobalBuffer((float *)y), slotGm.SetGlobalBuffer((float *)slots);
    TPipe pipe;
    if ASCEND_IS_AIC {{
        MatmulImpl<In, In, Out, Out, CONFIG> mm;
        mm.Init((TCubeTiling *)nullptr, &pipe);
        mm.SetTensorA(aGm), mm.SetTensorB(bGm);
        for (uint32_t i = 0; i < BLOCKS; i++) {{
            if (i >= SLOTS) CrossCoreWaitFlag(1);
            mm.Iterate();
            mm.GetTensorC(slotGm[i % SLOTS * BLOCK], 0, true);
            CrossCoreSetFlag<2, PIPE_FIX>(0);
        }}
        for (uint32_t i = 0; i < SLOTS; i++) CrossCoreWaitFlag(1);
        return;
    }}
    LocalTensor<float> part(TPosition::VECCALC, 0, BLOCK / 2);
    uint32_t own = GetSubBlockIdx() * BLOCK / 2;
    for (uint32_t i = 0; i < BLOCKS; i++) {{
        CrossCoreWaitFlag(0);
        DataCopy(part, slotGm[i % SLOTS * BLOCK + own], BLOCK / 2);
        PipeBarrier<PIPE_ALL>();
        for (int call = 0; call < 10; call++) {{
            Exp(part, part, BLOCK / 2);
            PipeBarrier<PIPE_ALL>();
        }}
        DataCopy(yGm[i * BLOCK + own], part, BLOCK / 2);
        CrossCoreSetFlag<2, PIPE_MTE3>(1);
        PipeBarrier<PIPE_ALL>();
    }}
}}
"""


def inspected(text, chip="910b2", **keys):
    return tilewright.inspect(chip, files=[{"path": "k.asc", "text": text}], **keys)


def report(text, chip="910b2", **keys):
    (case,) = inspected(text, chip, **keys).cases
    return case


def moved(case):
    """The bytes that are read from and written to each tensor that is used."""
    rows = ((each.name, each.read_bytes, each.written_bytes) for each in case.tensors)
    return {name: (read, written) for name, read, written in rows if read or written}


def errors(case):
    return [each.rule for each in case.findings if each.severity == "error"]
