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
  pack_rows: PLACEMENT,
  reduce_splits: ["ub_offsets"],
  nz_c0_stride: ["ub_offsets"],
  base: ["step_k", "l1_depth"],
  step_k: ["l1_depth"],
};

const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));
const where = (object, keep) =>
  Object.fromEntries(Object.entries(object).filter(([key, value]) => keep(key, value)));
const prefixed = (edits) =>
  Object.fromEntries(Object.entries(edits).map(([key, text]) => [PREFIX + key, text]));

export const withoutEdits = (state) => where(state, (key) => !key.startsWith(PREFIX));
export const hasEdits = (state) => Object.keys(state).some((key) => key.startsWith(PREFIX));

export const withEdit = (state, name, text) => ({ ...state, ...prefixed({ [name]: text }) });

/** The state whose edits turn the best tiling into `tiling`. */
export function withTiling(state, best, tiling) {
  const texts = mapValues(tiling, String);
  const changed = where(texts, (key, text) => text !== String(best[key]));
  const followers = followersOf(changed, best);
  const edits = where(texts, (key) => key in changed || followers.includes(key));
  return { ...withoutEdits(state), ...prefixed(edits) };
}

function followersOf(edits, best) {
  // Where all cores share one reduction, they go on sharing it.
  const shared = best.reduce_splits > 1 && best.reduce_splits === best.cores;
  const table = { ...FOLLOWERS, cores: shared ? ["reduce_splits", "ub_offsets"] : [] };
  const changed = Object.keys(edits).filter((key) => edits[key].trim() !== String(best[key]));
  return changed.flatMap((key) => table[key] ?? []);
}

/** The state holds only what was typed. A follower that was not typed is left empty. */
function textsOf(state, best) {
  const typed = where(
    mapValues(best, (_, key) => state[PREFIX + key]),
    (_, text) => text !== undefined,
  );
  const followers = followersOf(typed, best);
  return mapValues(best, (value, key) => typed[key] ?? (followers.includes(key) ? "" : `${value}`));
}

export const tilingOf = (state, best) => where(textsOf(state, best), (_, text) => text.trim());

/** The keys that the service chose, where they now differ from the best tiling's. */
export function describeFollowers(asked, best, settled) {
  const changed = where(settled, (key, value) => !(key in asked) && `${value}` !== `${best[key]}`);
  const words = Object.entries(changed).map(([key, value]) =>
    key === "ub_offsets" ? key : `${key} (now ${value})`,
  );
  return words.length > 0 && `Also changed, to match your edits: ${words.join(", ")}.`;
}

export function buildTilingForm(form, fields, best, onEdit) {
  const main = (field) => MAIN.includes(field.name);
  const hints = {
    tile: `The view is ${best.view?.join(" × ")}.`,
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
