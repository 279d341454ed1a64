/** What the host decided for a tiling field, and a copy call's fields as they were evaluated. */

import * as vscode from "vscode";
import { type Checks, runOf } from "./checks";
import { tilingValuesAt } from "./tiling";
import { copyMarkdown, tilingMarkdown } from "./words";

export function hoverProvider(checks: Checks): vscode.HoverProvider {
  return {
    provideHover: (document, position) =>
      tilingHover(checks, document, position) ?? copyHover(checks, document, position),
  };
}

function tilingHover(checks: Checks, document: vscode.TextDocument, position: vscode.Position) {
  const subject = checks.subjectAt(document.uri);
  const inCase = subject && runOf(subject)?.inCase;
  const range = document.getWordRangeAtPosition(position, /[A-Za-z_]\w*/);
  if (!inCase?.call.host || !range) return undefined;
  const before = document.lineAt(position).text.slice(0, range.start.character);
  const word = document.getText(range);
  const values = tilingValuesAt(inCase.call.host, document.uri.path, before, word);
  if (!values.length) return undefined;
  return new vscode.Hover(new vscode.MarkdownString(tilingMarkdown(values, inCase)), range);
}

function copyHover(checks: Checks, document: vscode.TextDocument, position: vscode.Position) {
  const hits = checks.runs.flatMap(({ files, report, inCase }) =>
    (report.copies ?? []).flatMap((call) => {
      const file = files.get(call.path);
      const range = file?.is(document.uri) ? file.range(call) : undefined;
      return range?.contains(position) && file?.isCurrent() ? [{ call, range, inCase }] : [];
    }),
  );
  // A kernel that includes this file may know values that the file alone does not.
  const hit = hits.find(({ call }) => call.checked) ?? hits[0];
  if (!hit) return undefined;
  return new vscode.Hover(new vscode.MarkdownString(copyMarkdown(hit.call, hit.inCase)), hit.range);
}
