// Read the files that the user chose. They go to the service, which never compiles or runs them.

const SOURCE = /\.(c|cc|cpp|cxx|cce|asc|h|hpp|inc)$/i;
const BUILD = /(^|\/)(CMakeLists\.txt|ascendc_config\.json)$/; // These say whether auto-sync is on.
const CASES = /\.(jsonl|ndjson)$|cases[^/]*\.json$/i;
const OTHER_FOLDER = /\/(tests?|examples?|build|\.git)\//i;

const pathOf = (file) => file.webkitRelativePath || file.name;

/** Gives `{files, cases}`, and throws if there are neither. */
export async function readChosen(chosen) {
  const isSource = (path) => (SOURCE.test(path) || BUILD.test(path)) && !OTHER_FOLDER.test(path);
  const sources = chosen.filter((file) => isSource(pathOf(file)));
  const caseFiles = chosen.filter((file) => CASES.test(file.name));
  if (!sources.length && !caseFiles.length)
    throw new Error("None of these is kernel source (.cpp, .h) or a file of cases (.jsonl).");
  const read = async (file) => ({ path: pathOf(file), text: await textOf(file) });
  return {
    files: await Promise.all(sources.map(read)),
    cases: (await Promise.all(caseFiles.map(textOf))).join("\n"),
  };
}

/** Unlike `file.text()`, this follows a byte order mark. */
const textOf = (file) =>
  new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result);
    reader.onerror = () => reject(new Error(`${file.name} cannot be read.`));
    reader.readAsText(file);
  });
