/** Which of the host's values a name in the source stands for. */

import { type Host, isRecord, toJson } from "./cases";

export interface TilingValue {
  /** As `approximate` spells it, such as `tiling_data.cube.baseM`. */
  path: string;
  text: string;
  isApproximate: boolean;
}

const CALLS: [RegExp, (keyof Host)[]][] = [
  [/^(TILING_KEY_IS|TILING_KEY_VAR|SetTilingKey|GET_TPL_TILING_KEY)$/, ["tiling_key"]],
  [/^(GetBlockNum|SetBlockDim)$/, ["block_dim"]],
  [/^(GetWorkspaceSizes|GetUserWorkspace)$/, ["workspace_bytes"]],
  [/^(GET_TILING_DATA\w*|GetTilingData)$/, ["tiling_key", "block_dim", "tiling_data"]],
];
const OWNERS = /(?:\w+(?:\[[^\]]*\]|\(\))?\s*(?:\.|->)\s*)+$/;
const DECLARATION = /TILING_DATA_FIELD_DEF\w*\(.*,\s*$/;
const PLAIN_DECLARATION = /^\s*[\w:]+\s+$/;
const SHOWN_ITEMS = 16;

/**
 * `before` is the line up to the word. A name alone is a variable, which may hold another value
 * than the field of that name, so only a member or a declaration counts as a field.
 */
export function tilingValuesAt(host: Host, path: string, before: string, word: string) {
  const keys = CALLS.find(([pattern]) => pattern.test(word))?.[1];
  if (keys) return keys.flatMap((key) => valuesOf(host, key, host[key]));
  const owners = OWNERS.exec(before)?.[0].replace(/\[[^\]]*\]/g, "");
  const isDeclared =
    DECLARATION.test(before) ||
    (/tiling[^/]*\.h(pp)?$/i.test(path) && PLAIN_DECLARATION.test(before));
  if (!isDeclared && (!owners || /^this\s*->\s*$/.test(owners))) return [];
  const fields = valuesOf(host, "tiling_data", host.tiling_data);
  for (const name of [word, word.replace(/^[gs]et_/, "")]) {
    // The more of the written owners a field shares, the likelier it is the one that is meant.
    const chain = [...(owners?.match(/\w+/g) ?? []), name];
    for (let start = 0; start < chain.length; start++) {
      const part = `.${chain.slice(start).join(".")}.`;
      const found = fields.filter((each) =>
        `${each.path}.`.replace(/\.\d+\./g, ".").includes(part),
      );
      if (found.length) return found;
    }
  }
  return [];
}

function valuesOf(host: Host, path: string, value: unknown): TilingValue[] {
  if (value === undefined) return [];
  if (isRecord(value) || (Array.isArray(value) && value.some(isRecord)))
    return Object.entries(value).flatMap(([name, each]) => valuesOf(host, `${path}.${name}`, each));
  const doubted = Array.isArray(host.approximate) ? host.approximate : [];
  const isApproximate = doubted.some(
    (each) => `${path}.`.startsWith(`${each}.`) || each.startsWith(`${path}.`),
  );
  return [{ path, text: textOf(value), isApproximate }];
}

function textOf(value: unknown): string {
  if (!Array.isArray(value)) return toJson(value);
  const more = value.length > SHOWN_ITEMS ? `, … ${value.length} in total` : "";
  return `[${value.slice(0, SHOWN_ITEMS).map(textOf).join(", ")}${more}]`;
}
