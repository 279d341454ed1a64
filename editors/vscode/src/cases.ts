/** Cases: calls of an operator, as files and the command give them. */

import { isLosslessNumber, parse, stringify } from "lossless-json";
import { Problem } from "./problem";

/** Its numbers keep their digits: a tiling key may have 64 bits, and `1.0` is not an integer. */
export interface Case {
  inputs?: unknown;
  attrs?: unknown;
  host?: Host | null;
}

export interface Host {
  tiling_key?: unknown;
  block_dim?: unknown;
  workspace_bytes?: unknown;
  tiling_data?: unknown;
  approximate?: string[] | boolean;
  refused?: string;
  fault?: string;
}

const CASE_KEYS = ["inputs", "outputs", "attrs", "host", "cache", "weight"];
const STRING_OR_COMMENT = /("(?:[^"\\]|\\.)*"?)|(?:\/\/|#|```).*/g;
const LISTED_TENSORS = 3;

export function isRecord(value: unknown): value is Record<string, unknown> {
  return !!value && typeof value === "object" && !Array.isArray(value) && !isLosslessNumber(value);
}

export function toJson(value: unknown): string {
  return stringify(value) ?? "null";
}

/** Reads the forms that `tilewright inspect --cases` reads. `name` is the file's, for messages. */
export function readCases(text: string, name: string): { line: number; call: Case }[] {
  if (text.includes("\0")) throw new Problem(`${name} is UTF-16 or binary; save it as UTF-8`);
  const cases = documentsOf(text).flatMap(({ line, json }) => {
    try {
      const document = parse(json);
      const items = (isRecord(document) && document.cases) || document;
      return (Array.isArray(items) ? items : [document]).map((item) => ({
        line,
        call: caseOf(item),
      }));
    } catch (error) {
      throw new Problem(`${name}:${line} is not a case: ${(error as Error).message}`);
    }
  });
  if (!cases.length) throw new Problem(`${name} contains no cases`);
  return cases;
}

/** A case, a report on one, or a record that holds one under the key `case`. */
export function caseOf(item: unknown): Case {
  const found = (isRecord(item) && item.case) || item;
  if (!isRecord(found) || !("inputs" in found || "outputs" in found || "host" in found))
    throw new Error('write one like {"inputs": [{"shape": [8], "dtype": "float16"}]}');
  if (!("findings" in found)) return found;
  return Object.fromEntries(Object.entries(found).filter(([key]) => CASE_KEYS.includes(key)));
}

/** Each JSON value with the number of its first line. It ends where its brackets close. */
function documentsOf(text: string): { line: number; json: string }[] {
  const documents: { line: number; json: string }[] = [];
  let depth = 0;
  for (const [index, written] of text.split(/\r\n?|\n/).entries()) {
    const code = written.replace(STRING_OR_COMMENT, "$1").trim();
    if (!code) continue;
    const open = depth > 0 ? documents.at(-1) : undefined;
    if (open) open.json += `\n${code}`;
    else documents.push({ line: index + 1, json: code });
    const outline = code.replace(STRING_OR_COMMENT, "");
    depth = Math.max(0, depth + outline.split(/[[{]/).length - outline.split(/[\]}]/).length);
  }
  return documents.map(({ line, json }) => ({ line, json: json.replace(/,$/, "") }));
}

/** Its inputs, such as `float16[64,4096], none`. */
export function caseSummary({ inputs }: Case): string {
  return (Array.isArray(inputs) && inputs.map(argumentText).join(", ")) || "no inputs";
}

export function attributesText({ attrs }: Case): string {
  const pairs = Object.entries(isRecord(attrs) ? attrs : {});
  return pairs.map(([name, value]) => `${name}=${toJson(value)}`).join(", ");
}

function argumentText(argument: unknown): string {
  if (isRecord(argument)) return `${argument.dtype}[${argument.shape}]`;
  if (!Array.isArray(argument)) return "none";
  const more = argument.length - LISTED_TENSORS;
  const listed = argument.slice(0, LISTED_TENSORS).map(argumentText).join(", ");
  return `(${listed}${more > 0 ? `, and ${more} more` : ""})`;
}
