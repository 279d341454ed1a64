"""Print one call, from its descriptors. Copy plans and generated kernels both use this."""

from __future__ import annotations

from typing import Any

from cost_model.copies.call import Call
from cost_model.copies.source.text import commented, indented
from cost_model.isa import (
    LOOP_MODE_PARAMS,
    QUANT_MODES,
    SLICE_INFO,
    Field,
    Struct,
    apis,
    c_type,
    literal,
)

_INDEX_FRACTAL_BYTES = 128
"""Two bits for each of the 512 weights in a fractal of a sparse matrix."""
_LAYOUT_MEMBERS = ("ndNum", "srcNdStride", "dstNdStride", "srcNzC0Stride")
"""Those that FixpipeParamsC310 keeps in a struct whose type depends on the layout."""


def _element(call: Call, value: float) -> str:
    return literal(value, call.dtype) if value and call.dtype else str(int(value))


def _literal(call: Call, field: Field, value: Any) -> str:
    if isinstance(value, list):
        return "{" + ", ".join(_literal(call, field, entry) for entry in value) + "}"
    if field.c_type == "T":
        return _element(call, value)
    if field.choices:
        return f"{field.c_type}::{value}"
    if isinstance(value, str):
        return value  # Code that gives the value when the kernel runs.
    return f"{value}ULL" if value >= 2**63 else str(value).lower()


def _label(field: Field) -> str:
    return f"{field.name} ({field.meaning})" if field.meaning else field.name


def _braced(head: str, rows: list[tuple[str, str]]) -> list[str]:
    return [f"{head}{{", *indented(commented([(f"{a},", b) for a, b in rows], "//")), "};"]


def _assigned_member(call: Call, field: Field) -> str | None:
    """The name to assign to, for a field that the constructor lacks, unless it needs no value."""
    is_changed = call[field.name] != field.default
    if field.name not in _LAYOUT_MEMBERS:
        return field.name if is_changed else None
    if call["config"] == "CFG_COLUMN_MAJOR":  # always: the struct's own srcNzC0Stride is illegal
        return f"params.{(field.aliases or (field.name,))[0]}"
    is_used = call["config"] == "CFG_ROW_MAJOR" and field.name != "srcNzC0Stride"
    return f"params.{field.name}" if is_used and is_changed else None


def _struct(call: Call, struct: Struct, variable: str, template: str = "") -> list[str]:
    fields = struct.resolve(call.arch, call.src, call.dst)
    listed = fields[: struct.constructor_fields]
    before, rows = [], []
    for field in listed:
        text = _literal(call, field, call[field.name])
        if field.name == "padList":
            before, text = [f"const uint8_t padList[4] = {text};"], "padList"
        rows.append((text, _label(field)))
    after = [
        f"{variable}.{member} = {_literal(call, field, call[field.name])};  // {_label(field)}"
        for field in fields[len(listed) :]
        if (member := _assigned_member(call, field))
    ]
    return [*before, *_braced(f"AscendC::{struct.name}{template} {variable}", rows), *after]


Printed = tuple[list[str], str]
"""The lines that set a call up, and the call with `{operands}` where its two tensors go."""


def _pad(call: Call) -> Printed:
    lines, arguments = _struct(call, call.api.structs[0], "params"), "params"
    element = c_type(call.dtype)
    if call.src == "gm":
        template = f"<{element}>" if call.api.name == apis.PAD else ""
        lines += _struct(call, call.api.load_structs[0], "padding", template)
        arguments += ", padding"
    elif call.path == "ub>l1":
        lines += _struct(call, call.api.ub_to_l1_structs[0], "toNz")
        arguments += ", toNz"
    if "SetPadValue" in call.values:
        value = _element(call, call["SetPadValue"])
        lines.append(f"AscendC::SetPadValue<{element}>({value});")
    mode = f"<{element}, AscendC::PaddingMode::Compact>" if call["mode"] == "Compact" else ""
    return lines, f"AscendC::DataCopyPad{mode}({{operands}}, {arguments});"


def _slice(call: Call) -> Printed:
    lines = [f"// Innermost axis first: {', '.join(map(_label, SLICE_INFO.fields))}."]
    for name in ("dstSliceInfo", "srcSliceInfo"):
        entries = ("{" + ", ".join(map(str, info.values())) + "}" for info in call[name])
        lines.append(f"AscendC::SliceInfo {name}[] = {{{', '.join(entries)}}};")
    return (
        lines,
        f"AscendC::DataCopy({{operands}}, dstSliceInfo, srcSliceInfo, {call['dimValue']});",
    )


def _nddma(call: Call) -> Printed:
    rank, element = len(call["loopSize"]), c_type(call.dtype)
    value = _element(call, call["constantValue"])
    lines = [
        "// Innermost axis first.",
        *_struct(call, call.api.structs[0], "loopInfo", f"<{rank}>"),
        f"AscendC::NdDmaParams<{element}, {rank}> params{{loopInfo, {value}}};  // constantValue",
    ]
    if not call["isNearestValueMode"]:
        return lines, f"AscendC::DataCopy<{element}, {rank}>({{operands}}, params);"
    lines.append("static constexpr AscendC::NdDmaConfig nearest = {true};  // isNearestValueMode")
    return lines, f"AscendC::DataCopy<{element}, {rank}, nearest>({{operands}}, params);"


def _masked_copy(call: Call) -> Printed:
    mask, lines = call["mask"], _struct(call, call.api.structs[1], "params")
    rest = f"{call['repeatTime']} /* repeats */, params);"
    if call["maskMode"] == "COUNTER":
        element, count = c_type(call.dtype), mask[0] if isinstance(mask, list) else mask
        lines += [
            "AscendC::SetMaskCount();",
            f"AscendC::SetVectorMask<{element}, AscendC::MaskMode::COUNTER>({count});",
        ]
        copy = f"AscendC::Copy<{element}, false>({{operands}}, AscendC::MASK_PLACEHOLDER, {rest}"
        return lines, f"{copy}\nAscendC::SetMaskNorm();\nAscendC::ResetMask();"
    if isinstance(mask, list):
        lines.append(f"uint64_t mask[2] = {_literal(call, call.fields['mask'], mask)};  // bits")
    else:
        lines.append(f"uint64_t mask = {mask};  // elements per repeat")
    return lines, f"AscendC::Copy({{operands}}, mask, {rest}"


def _fixpipe(call: Call) -> Printed:
    mode, config = call["quantPre"], f"AscendC::{call['config']}"
    layout = f"AscendC::CO2Layout::{call['config'].removeprefix('CFG_')}"
    template = f"<{layout}>" if call.api.name == apis.FIXPIPE_C310 else ""
    lines = _struct(call, call.api.structs[0], "params", template)
    if call.dst == "ub":
        config = "toUb"
        lines.append(f"static constexpr AscendC::FixpipeConfig toUb = {{{layout}, true}};")
    accumulator = call.dtype if mode == "NoQuant" else QUANT_MODES[mode][0]
    types = f"{c_type(call.dtype)}, {c_type(accumulator)}"
    scales = "scales, " if mode.startswith("V") else ""
    return lines, f"AscendC::Fixpipe<{types}, {config}>({{operands}}, {scales}params);"


def _sparse(call: Call) -> Printed:
    first, count = call["startIndex"], call["repeatTimes"]
    span = f"{first * _INDEX_FRACTAL_BYTES} to {(first + count) * _INDEX_FRACTAL_BYTES}"
    lines = [
        f"// It also loads bytes {span} of `index`, a LocalTensor<uint8_t> in L1.",
        *_struct(call, call.api.structs[0], "params"),
    ]
    return lines, "AscendC::LoadDataWithSparse({operands}, index, params);"


def _plain(call: Call) -> Printed:
    function, struct = call.api.name.partition("(")[0], call.api.structs[0]
    if not struct.name:
        return [], f"AscendC::{function}({{operands}}, {call['count']});  // count (elements)"
    is_template = any(field.c_type == "T" for field in struct.fields)
    lines = _struct(call, struct, "params", f"<{c_type(call.dtype)}>" * is_template)
    if call.api.name == apis.LOAD_3D_V2 and call.has_trait("load_3d_needs_repeat_stride"):
        advice = "first give the destination's stride to SetLoadDataRepeat"
        lines.append(f"// On {call.chip.arch.name}, {advice}.")
    return lines, f"AscendC::{function}({{operands}}, params);"


_PRINTERS = {
    apis.PAD: _pad,
    apis.PAD_NARROW: _pad,
    apis.SLICE: _slice,
    apis.NDDMA: _nddma,
    apis.COPY: _masked_copy,
    apis.LOAD_SPARSE: _sparse,
    apis.FIXPIPE: _fixpipe,
    apis.FIXPIPE_C310: _fixpipe,
}


def ascend_c_call(call: Call, dst: str, src: str) -> tuple[list[str], list[str], list[str]]:
    """The lines that go before any loops, the call itself, and the lines that go after."""
    before, statement = _PRINTERS.get(call.api.name, _plain)(call)
    if call.api.name == apis.NDDMA:
        before.append("AscendC::NdDmaDci();  // without this, the NDDMA cache may return old data")
    after = []
    if call.in_loop_mode:
        direction = _direction(call)
        before += _struct(call, LOOP_MODE_PARAMS, "loops")
        before.append(f"AscendC::SetLoopModePara(loops, {direction});")
        after.append(f"AscendC::ResetLoopModePara({direction});")
    return before, statement.replace("{operands}", f"{dst}, {src}").splitlines(), after


def _direction(call: Call) -> str:
    return f"AscendC::DataCopyMVType::{'OUT_TO_UB' if call.src == 'gm' else 'UB_TO_OUT'}"


def _temporary(call: Call, struct: Struct, template: str = "") -> str:
    fields = struct.resolve(call.arch, call.src, call.dst)
    values = ", ".join(_literal(call, field, call[field.name]) for field in fields)
    is_default = all(call[field.name] == field.default for field in fields)
    return f"AscendC::{struct.name}{template}{{{'' if is_default else values}}}"


def kernel_call(call: Call, dst: str, src: str) -> list[str]:
    """A copy between GM and a local buffer, as a whole kernel has it: short, and with no names."""
    api, element = call.api, c_type(call.dtype)
    function, struct = api.name.partition("(")[0], api.structs[0]
    if api.name == apis.NDDMA:
        rank = len(call["loopSize"])
        function, loops = f"DataCopy<{element}, {rank}>", _temporary(call, struct, f"<{rank}>")
        arguments = [f"AscendC::NdDmaParams<{element}, {rank}>{{{loops}, 0}}"]
    else:
        arguments = [_temporary(call, struct) if struct.name else str(call["count"])]
    if api.name == apis.PAD and call.src == "gm":
        arguments.append(_temporary(call, api.load_structs[0], f"<{element}>"))
    statement = f"AscendC::{function}({', '.join([dst, src, *arguments])});"
    if not call.in_loop_mode:
        return [statement]
    return [
        f"AscendC::SetLoopModePara({_temporary(call, LOOP_MODE_PARAMS)}, {_direction(call)});",
        statement,
        f"AscendC::ResetLoopModePara({_direction(call)});",
    ]


def tik_call(call: Call, dst: str, src: str) -> list[str]:
    rows = [(f"{call[name]},", _label(field)) for name, field in call.fields.items()]
    return [
        "tik_instance.data_move(",
        *indented([f"{dst},", f"{src},", *commented(rows, "#")]),
        ")",
    ]


def stl_descriptor(call: Call) -> list[str]:
    fields = call.api.structs[0].fields
    rank = len(call["extents"])
    rows = [
        (f"const unsigned int {f.name}[{rank}] = {_literal(call, f, call[f.name])};", f.meaning)
        for f in fields
    ]
    return [
        "// Innermost axis last. source_strides is GM and destination_strides UB, for stores too.",
        *commented(rows, "//"),
        "const auto descriptor = asc::make_tensor_copy_descriptor(",
        f"    {', '.join(field.name for field in fields)});",
    ]


def stl_call(call: Call, dst: str, src: str) -> str:
    fill = f", {_element(call, call['fill_value'])}" if call.src == "gm" else ""
    template = f"<{c_type(call.dtype)}, {len(call['extents'])}>"
    return f"{call.api.name}{template}(pipeline, stage, {dst}, {src}, descriptor{fill})"


def call_source(call: Call) -> str:
    """Any call, in its own language, between tensors named `dst` and `src`."""
    if call.api.name == apis.TIK:
        lines = tik_call(call, "dst", "src")
    elif call.api.name in (apis.STL_LOAD, apis.STL_STORE):
        lines = [*stl_descriptor(call), f"const auto status = {stl_call(call, 'dst', 'src')};"]
    else:
        lines = [line for part in ascend_c_call(call, "dst", "src") for line in part]
    return "\n".join(lines)
