// The form for a workload, whose fields follow the operator.

import { STARTERS, STARTER_SHAPE } from "./examples.js";
import { buildForm, chipField, replaceFields, reveal, setValues } from "./fields.js";
import { Refusal } from "./service.js";

const RARE = ["cache", "strides", "offset_bytes", "out_dtype", "b_layout", "bias"];
const AS_TYPED = {
  shape: { wide: true },
  k_shape: { wide: true },
  cos_shape: { wide: true },
  scalars: { wide: true },
  shapes: { wide: true, hint: "Separate the shapes with semicolons." },
  formula: { wide: true, lines: 2, hint: "Each new name is an input." },
  operands: { wide: true, hint: "Inputs with another shape or type: `w: 4096; y: int8`." },
};

/** These mean the same for every operator that has them. */
const COMMON = ["chip", "op", "dtype", "shape", "cache", "m", "n", "k"];

export function showWorkloadForm(form, { operators, chips }, state, onEdit) {
  const op = { name: "op", label: "operator", required: true, choices: Object.keys(operators) };
  const lists = [chipField(chips), op];
  const own = fieldsOf(operators, state.op).map((field) => ({
    ...field,
    rare: RARE.includes(field.name),
    ...AS_TYPED[field.name],
  }));
  if (!form.elements.length) buildForm(form, lists, onEdit);
  replaceFields(form, own, lists.length);
  setValues(form, state);
  for (const field of own) if (state[field.name]) reveal(form.elements.namedItem(field.name));
}

const fieldsOf = (operators, op) => (Object.hasOwn(operators, op) ? operators[op] : []);

function startersOf(operators, op) {
  const shaped = fieldsOf(operators, op).some((field) => field.name === "shape");
  return { dtype: "float16", ...(shaped && { shape: STARTER_SHAPE }), ...STARTERS[op] };
}

/**
 * The state for another operator. Nothing typed is lost: an operator's own keys wait under names
 * such as `permute.perm` until it is chosen again. Starting values fill only what is missing.
 */
export function withOperator(operators, state, op) {
  const starters = startersOf(operators, state.op);
  const waiting = (key) => (COMMON.includes(key) || key.includes(".") ? key : `${state.op}.${key}`);
  const typed = Object.entries(state)
    .filter(([key, text]) => text !== starters[key])
    .map(([key, text]) => [waiting(key).replace(new RegExp(`^${op}\\.`), ""), text]);
  return { ...startersOf(operators, op), ...Object.fromEntries(typed), op };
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
