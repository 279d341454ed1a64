// The field for a kernel's run-time values.

import { Refusal } from "./service.js";

export const VALUES_FIELD = {
  name: "values",
  wide: true,
  hint: "Values that are known only at run time: `rows=64; length=1..4096; T=half`.",
};

/** `a=1, b=2,4; c=1..9`: each value runs up to the next name. */
export function readValues(text) {
  const [before, ...pieces] = text.normalize("NFKC").split(/([A-Za-z_][\w.:>-]*)\s*(?<!\.)=/);
  if (before.trim()) throw refusal(`"${before.trim()}" has no name; write it like rows=64`);
  const values = new Map();
  for (let index = 0; index < pieces.length; index += 2) {
    if (values.has(pieces[index]))
      throw refusal(`${pieces[index]} is given twice; list them as 1,2`);
    values.set(pieces[index], pieces[index + 1].replace(/[\s,;]+$/, "").trim());
  }
  return Object.fromEntries(values);
}

const refusal = (msg) => new Refusal([{ loc: ["values"], msg }]);
