"""A small operator that each test changes in one place."""

import tilewright

LIBRARY = 16 * 2**20
KERNEL = """
template <class T> __aicore__ void Move(GM_ADDR to, GM_ADDR from, uint64_t at, uint32_t count,
                                        TBuf<TPosition::VECCALC> &buf) {
    GlobalTensor<T> src, dst;
    src.SetGlobalBuffer((__gm__ T *)from);
    dst.SetGlobalBuffer((__gm__ T *)to, 1);
    DataCopyExtParams all{1, (uint32_t)(count * sizeof(T)), 0, 0, 0};
    DataCopyPad(buf.Get<T>(), src[at], all, DataCopyPadExtParams<T>{});
    PipeBarrier<PIPE_ALL>();
    DataCopyPad(dst[at], buf.Get<T>(), all);
    PipeBarrier<PIPE_ALL>();
}
extern "C" __global__ __aicore__ void move(PARAMETERS, GM_ADDR workspace, GM_ADDR tiling) {
    GET_TILING_DATA(t, tiling);
    TPipe pipe;
    TBuf<TPosition::VECCALC> buf;
    pipe.InitBuffer(buf, 32768);
    BODY
}
"""
SHARES = "Move<DTYPE_X>(y, x, GetBlockIdx() * t.share, t.share, buf);"


def tensor(*shape, dtype="float32", **keys):
    return {"shape": list(shape), "dtype": dtype, **keys}


def host(block_dim=4, key=0, workspace=LIBRARY, approximate=(), schedule_mode=None, **fields):
    return {
        "tiling_key": key,
        "block_dim": block_dim,
        "workspace_bytes": workspace,
        "tiling_data": fields,
        "approximate": list(approximate),
        "schedule_mode": schedule_mode,
    }


def clone(elements=4096, dtype="float32", **decided):
    x = tensor(elements, dtype=dtype)
    return {"inputs": [x], "outputs": [x], "host": host(**{"share": 1024, **decided})}


def files(body=SHARES, parameters="x y", definition=None):
    listed = ", ".join(f"GM_ADDR {name}" for name in parameters.split())
    kernel = KERNEL.replace("PARAMETERS", listed).replace("BODY", body)
    texts = {"op_kernel/move.cpp": kernel}
    if definition:
        texts["op_host/move_def.cpp"] = f"Move() {{ {definition} }}\nOP_ADD(Move);"
    return [{"path": path, "text": text} for path, text in texts.items()]


def report(case, *source, values=None, **keys):
    reply = tilewright.inspect("910b2", files=files(*source, **keys), cases=[case], values=values)
    return reply.cases[0]


def faults(report):
    """The findings that are not about speed."""
    about_speed = {"small-transfer", "single-buffer", "gm-misaligned", "core-imbalance"}
    return [
        (finding.severity, finding.rule)
        for finding in report.findings
        if finding.severity != "note" and finding.rule not in about_speed
    ]


def moved(report):
    return {t.name: (t.role, t.size_bytes, t.read_bytes, t.written_bytes) for t in report.tensors}
