/** Which files are sent to the service. Other C++, JSON and YAML stays on this machine. */

import { posix } from "node:path";

const SOURCE = /\.(cpp|cc|cxx|h|hpp|asc|cce)$/i;
const TILING = /\.tiling\.(json|ya?ml)$/i;
const ASCEND_C = /\b(AscendC|__aicore__|kernel_operator\.h|GM_ADDR|LocalTensor)\b/;
const INCLUDE = /^[ \t]*#[ \t]*include[ \t]*["<]([^">\n]{1,200})[">]/gm;
const INCLUDE_FOLDERS = ["", "include", "inc", "common", "utils", "op_kernel"];
const FOLDERS_UP = 4;
const MAX_FILES = 200;

export function kindOf(path: string, text: () => string): "kernel" | "tiling" | undefined {
  if (TILING.test(path)) return "tiling";
  return SOURCE.test(path) && ASCEND_C.test(text()) ? "kernel" : undefined;
}

/** A file and what it includes from inside `root`, looked for where `tilewright lint` looks. */
export async function withIncludes(
  path: string,
  text: string,
  root: string,
  read: (path: string) => Promise<string | undefined>,
): Promise<Map<string, string>> {
  const found = new Map([[path, text]]);
  const tried = new Map<string, string | undefined>(found);
  // A Map's iterator also visits what is added on the way.
  for (const [includer, source] of found) {
    for (const [, name = ""] of source.matchAll(INCLUDE)) {
      for (const place of placesFor(includer, name.replaceAll("\\", "/"), root)) {
        if (found.size >= MAX_FILES) return found;
        if (!tried.has(place)) tried.set(place, await read(place));
        const header = tried.get(place);
        if (header === undefined) continue;
        found.set(place, header);
        break;
      }
    }
  }
  return found;
}

function placesFor(includer: string, name: string, root: string): string[] {
  if (!SOURCE.test(name) || posix.isAbsolute(name)) return [];
  const ups = Array.from({ length: FOLDERS_UP + 1 }, (_, levels) => "../".repeat(levels));
  return ups
    .flatMap((up) => INCLUDE_FOLDERS.map((folder) => posix.join(includer, "..", up, folder, name)))
    .filter((place) => place.startsWith(posix.join(root, "/")));
}
