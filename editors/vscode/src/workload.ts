/** A workload typed on one line: `OP [SHAPE] [DTYPE] [key=value ...]`, or its JSON. */

import type { Schemas } from "./service";

export type Workload = Schemas["RecommendRequest"]["workload"];

const WORD = /(?:(\w+)\s*=\s*)?("[^"]*"|'[^']*'|\([^)]*\)|\[[^\]]*\]|\S+)/g;

/** The values stay text: the service reads every spelling, and names what is wrong. */
export function readWorkload(typed: string): Workload {
  const line = typed.normalize("NFKC").trim();
  if (line.startsWith("{")) return JSON.parse(line) as Workload;
  const keys = new Map<string, string>();
  const joined = line.replace(/(?<=\d)\s*([,;x×])\s*(?=-?\d)/g, "$1");
  for (const [, named, word = ""] of joined.matchAll(WORD)) {
    const value = word.replace(/^(["'])(.*)\1$/, "$2");
    const key =
      named?.toLowerCase() ?? (!keys.has("op") ? "op" : /^[-\d([]/.test(value) ? "shape" : "dtype");
    if (keys.has(key)) {
      throw new SyntaxError(
        `${key} is both ${keys.get(key)} and ${value}; quote a value that has spaces`,
      );
    }
    keys.set(key, value);
  }
  return Object.fromEntries(keys) as unknown as Workload;
}
