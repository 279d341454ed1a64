/** A copy call's fields, as the linter evaluated them. */

import * as vscode from "vscode";
import type { Linter } from "./linter";
import { copyMarkdown } from "./words";

export function hoverProvider(linter: Linter): vscode.HoverProvider {
  return {
    provideHover(document, position) {
      const hits = [...linter.runs.values()].flatMap(({ files, report }) =>
        (report.copies ?? []).flatMap((call) => {
          const file = files.get(call.path);
          const range = file?.is(document) ? file.range(call) : undefined;
          return range?.contains(position) && file?.isCurrent() ? [{ call, range }] : [];
        }),
      );
      // A kernel that includes this file may know values that the file alone does not.
      const hit = hits.find(({ call }) => call.checked) ?? hits[0];
      return hit && new vscode.Hover(new vscode.MarkdownString(copyMarkdown(hit.call)), hit.range);
    },
  };
}
