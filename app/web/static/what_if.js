// The user's changes to the best tiling. In the state, `tiling.cores` is the change to `cores`.

import { buildForm, reveal, setValues } from "./fields.js";

const PREFIX = "tiling.";
const MAIN = [
  ...["tile", "single_core", "base", "block_q", "block_kv", "pipeline_depth"],
  ...["cores", "buffers", "reduce_splits"],
];
const WIDE = ["tile", "view", "single_core", "base", "ub_offsets"];
const PLACEMENT = ["ub_offsets", "nz_c0_stride"];
/** What was chosen to suit a key, and so is left to the service again when that key changes. */
const FOLLOWERS = {
  view: PLACEMENT,
  tile: PLACEMENT,
  buffers: PLACEMENT,
  transpose: PLACEMENT,
  reduce_splits: ["ub_offsets"],
  nz_c0_stride: ["ub_offsets"],
  base: ["step_k", "l1_depth"],
  step_k: ["l1_depth"],
};

const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value)]));
const where = (object, keep) =>
  Object.fromEntries(Object.entries(object).filter(([key, value]) => keep(key, value)));
const prefixed = (edits) =>
  Object.fromEntries(Object.entries(edits).map(([key, text]) => [PREFIX + key, text]));

export const withoutEdits = (state) => where(state, (key) => !key.startsWith(PREFIX));
export const hasEdits = (state) => Object.keys(state).some((key) => key.startsWith(PREFIX));

export function withEdit(state, best, name, text) {
  const { cores, reduce_splits } = textsOf(state, best);
  if (name === "cores" && best.reduce_splits > 1 && reduce_splits === cores) {
    // Where all cores share one reduction, they go on sharing it.
    state = withEdit(state, best, "reduce_splits", text);
  }
  const freed = (FOLLOWERS[name] ?? []).filter((key) => key in best).map((key) => [key, ""]);
  return { ...state, ...prefixed({ ...Object.fromEntries(freed), [name]: text }) };
}

/** The state whose edits turn the best tiling into `tiling`. */
export function withTiling(state, best, tiling) {
  const changed = where(mapValues(tiling, String), (key, text) => text !== String(best[key]));
  return { ...withoutEdits(state), ...prefixed(changed) };
}

function textsOf(state, best) {
  const texts = Object.keys(best).map((key) => [key, state[PREFIX + key] ?? String(best[key])]);
  return Object.fromEntries(texts);
}

export const tilingOf = (state, best) => where(textsOf(state, best), (_, text) => text.trim());

export function buildTilingForm(form, fields, best, onEdit) {
  const main = (field) => MAIN.includes(field.name);
  const hints = {
    tile: `Of the view ${best.view?.join(" × ")}.`,
    cores: "",
    buffers: "",
    reduce_splits: "",
  };
  const laidOut = fields
    .filter((field) => field.name in best)
    .map((field) => ({
      ...field,
      required: true,
      rare: !main(field),
      wide: WIDE.includes(field.name),
    }))
    .map((field) => ({ ...field, hint: hints[field.name] ?? field.hint }));
  buildForm(form, laidOut, onEdit);
}

export function showEdits(form, state, best) {
  setValues(form, textsOf(state, best));
  const changed = ({ name }) => state[PREFIX + name] && !PLACEMENT.includes(name);
  [...form.elements].filter(changed).forEach(reveal);
}

/** In a field left empty, show what the service chose. */
export function showSettled(form, tiling) {
  for (const element of form.elements) element.placeholder = tiling[element.name] ?? "";
}
