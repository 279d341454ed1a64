/** Which files are sent to the service. They are looked for where the command looks. */

import { posix } from "node:path";

const SOURCE = /\.(cpp|cc|cxx|h|hpp|asc|cce)$/i;
const INCLUDED = /\.(cpp|cc|cxx|h|hpp|asc|cce|inc|inl|ipp|tpp)$/i;
const TILING = /\.tiling\.(json|ya?ml)$/i;
const ASCEND_C = /\b(AscendC|__aicore__|kernel_operator\.h|GM_ADDR|LocalTensor)\b/;
const INCLUDE = /^[ \t]*#[ \t]*include[ \t]*["<]([^">\n]{1,200})[">]/gm;
const INCLUDE_FOLDERS = ["", "include", "inc", "common", "utils", "op_kernel"];
const INCLUDE_LEVELS = 5;
const BUILD_FILES = [
  "CMakeLists.txt",
  "op_host/CMakeLists.txt",
  "scripts/kernel/binary_config/ascendc_config.json",
];
const BUILD_LEVELS = 8;
const PASSED_OVER = /^(op_api|tests?|examples|build|build_out|\..*)$/;
const MAX_FILES = 2000;

/** The text of each file, by its path. */
export type Texts = Map<string, string>;

/** Nothing outside `root` is read. */
export interface Disk {
  root: string;
  read(path: string): Promise<string | undefined>;
  list(folder: string): Promise<{ name: string; isFolder: boolean }[]>;
}

export function kindOf(path: string, text: () => string): "kernel" | "tiling" | undefined {
  if (TILING.test(path)) return "tiling";
  return SOURCE.test(path) && ASCEND_C.test(text()) ? "kernel" : undefined;
}

export function isInside(path: string, folder: string): boolean {
  return posix.join(path, "/").startsWith(posix.join(folder, "/"));
}

/** Whether it is source in the `op_host` or `op_kernel` of the operator in `folder`. */
export function isSourceOf(path: string, folder: string): boolean {
  const [part = "", ...below] = posix.relative(folder, posix.dirname(path)).split("/");
  const isKept = !below.some((name) => PASSED_OVER.test(name));
  return INCLUDED.test(path) && ["op_host", "op_kernel"].includes(part) && isKept;
}

/** The nearest folder above a file that has `op_kernel`. */
export async function operatorAbove(disk: Disk, path: string): Promise<string | undefined> {
  for (const folder of foldersAbove(path, disk.root, path.split("/").length)) {
    const entries = await disk.list(folder);
    if (entries.some(({ name, isFolder }) => isFolder && name === "op_kernel")) return folder;
  }
  return undefined;
}

export async function sourcesUnder(disk: Disk, top: string): Promise<Texts> {
  const found: Texts = new Map();
  const folders = [top];
  for (const folder of folders) {
    for (const { name, isFolder } of await disk.list(folder)) {
      const path = posix.join(folder, name);
      if (isFolder && !PASSED_OVER.test(name) && folders.length < MAX_FILES) folders.push(path);
      const text = !isFolder && SOURCE.test(name) ? await disk.read(path) : undefined;
      if (text !== undefined) found.set(path, text);
    }
  }
  return found;
}

/** The files, and what they include. */
export async function withIncludes(
  disk: Disk,
  files: Texts,
  includeDirs: string[] = [],
): Promise<Texts> {
  const found = new Map(files);
  const tried = new Map<string, string | undefined>(found);
  // A Map's iterator also visits what is added on the way.
  for (const [includer, source] of found) {
    for (const [, name = ""] of source.matchAll(INCLUDE)) {
      for await (const place of placesFor(disk, includer, name, includeDirs)) {
        if (found.size >= MAX_FILES) return found;
        if (!isInside(place, disk.root)) continue;
        if (!tried.has(place)) tried.set(place, await disk.read(place));
        const header = tried.get(place);
        if (header === undefined) continue;
        found.set(place, header);
        break;
      }
    }
  }
  return found;
}

/** Those in and above the folders of the sources that say whether auto-sync is on. */
export async function buildFiles(disk: Disk, sources: Iterable<string>): Promise<Texts> {
  const found: Texts = new Map();
  const folders = [...sources].flatMap((path) => foldersAbove(path, disk.root, BUILD_LEVELS));
  const paths = folders.flatMap((folder) => BUILD_FILES.map((name) => posix.join(folder, name)));
  for (const path of new Set(paths)) {
    const text = await disk.read(path);
    if (text && /auto[-_]sync/i.test(text)) found.set(path, text);
  }
  return found;
}

export function isBuildFile(path: string): boolean {
  return BUILD_FILES.some((name) => path.endsWith(`/${name}`));
}

async function* placesFor(disk: Disk, includer: string, written: string, includeDirs: string[]) {
  const name = written.replaceAll("\\", "/");
  if (!INCLUDED.test(name) || posix.isAbsolute(name)) return;
  const above = foldersAbove(includer, disk.root, INCLUDE_LEVELS + 1);
  for (const folder of [posix.dirname(includer), ...includeDirs]) yield posix.join(folder, name);
  for (const folder of above.slice(0, INCLUDE_LEVELS))
    yield* INCLUDE_FOLDERS.map((child) => posix.join(folder, child, name));

  // The vendor's build installs every op_kernel folder side by side, under its operator's name.
  const [operator = "", ...rest] = name.split("/").filter((part) => !/^\.{0,2}$/.test(part));
  if (!name.startsWith("../") || !rest.length) return;
  const inside = posix.join(operator, "op_kernel", ...rest);
  for (const folder of above.slice(1)) {
    yield posix.join(folder, inside);
    const entries = await disk.list(folder);
    if (!entries.some((each) => each.name === "CMakeLists.txt")) continue;
    yield* entries.filter((each) => each.isFolder).map((e) => posix.join(folder, e.name, inside));
  }
}

/** The file's own folder first. */
function foldersAbove(path: string, root: string, levels: number): string[] {
  const ups = Array.from({ length: levels }, (_, up) => posix.resolve(path, "../".repeat(up + 1)));
  return [...new Set(ups)].filter((folder) => isInside(folder, root));
}
