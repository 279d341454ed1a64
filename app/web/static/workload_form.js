// The form for a workload, whose fields follow the operator.

import { STARTERS, STARTER_SHAPE } from "./examples.js";
import { buildForm, chipField, reveal, setValues } from "./fields.js";
import { Refusal } from "./service.js";

const RARE = ["cache", "strides", "offset_bytes", "out_dtype", "b_layout", "bias"];
const AS_TYPED = {
  shape: { wide: true },
  k_shape: { wide: true },
  cos_shape: { wide: true },
  scalars: { wide: true },
  shapes: { wide: true, hint: "Separated by semicolons." },
  formula: { wide: true, lines: 2, hint: "Each new name is an input." },
  operands: { wide: true, hint: "Those of another shape or type: `w: 4096; y: int8`." },
};

export function buildWorkloadForm(form, { operators, chips }, state, onEdit) {
  const [dtype, ...own] = fieldsOf(operators, state.op).map((field) => ({
    ...field,
    rare: RARE.includes(field.name),
    ...AS_TYPED[field.name],
  }));
  const op = { name: "op", label: "operator", required: true, choices: Object.keys(operators) };
  buildForm(form, [chipField(chips), op, ...(dtype ? [dtype] : []), ...own], onEdit);
  setValues(form, state);
  for (const field of own) if (state[field.name]) reveal(form.elements.namedItem(field.name));
}

const fieldsOf = (operators, op) => (Object.hasOwn(operators, op) ? operators[op] : []);

/** The state for another operator, with the chip, the type and the shape carried over. */
export function withOperator(operators, { chip, dtype, shape = STARTER_SHAPE }, op) {
  const shaped = fieldsOf(operators, op).some((field) => field.name === "shape");
  return { chip, op, dtype, ...(shaped && { shape }), ...STARTERS[op] };
}

/** The service reads numbers and shapes as they are typed, so they are sent as text. */
export function workloadOf(operators, state) {
  if (!Object.hasOwn(operators, state.op))
    throw new Refusal([{ loc: ["op"], msg: "choose one from the list" }]);
  const given = fieldsOf(operators, state.op).filter(({ name }) => state[name]?.trim());
  const workload = Object.fromEntries(given.map(({ name }) => [name, state[name]]));
  if (workload.operands) workload.operands = readOperands(workload.operands);
  return { op: state.op, ...workload };
}

function readOperands(text) {
  const entries = text
    .normalize("NFKC")
    .split(";")
    .filter((entry) => entry.trim());
  const operands = new Map();
  for (const entry of entries) {
    const [, name, shape, dtype] =
      entry.trim().match(/^([^\s:=]+)\s*[:=]\s*([\d([][\d\s,xX×*()[\]]*)?([a-zA-Z][\w.:]*)?$/) ??
      [];
    if (!shape && !dtype)
      throw refusal(`cannot read "${entry.trim()}"; write it like w: 4096 float32`);
    if (operands.has(name)) throw refusal(`${name} is given twice`);
    operands.set(name, { shape, dtype });
  }
  return Object.fromEntries(operands);
}

const refusal = (msg) => new Refusal([{ loc: ["operands"], msg }]);
