/** The predicted time beside each costly line. */

import * as vscode from "vscode";
import { type Checks, runOf } from "./checks";
import { lineTimes } from "./words";

export function timesProvider(checks: Checks): vscode.InlayHintsProvider {
  return {
    onDidChangeInlayHints: checks.onChange,
    provideInlayHints(document, shown) {
      const subject = checks.subjectAt(document.uri);
      const run = subject && runOf(subject);
      const [path, file] = [...(run?.files ?? [])].find(([, each]) => each.is(document.uri)) ?? [];
      if (!run?.inCase || !path || !file?.isCurrent()) return [];
      return lineTimes(run.inCase, path)
        .map(({ line, label, details }) => {
          const hint = new vscode.InlayHint(file.range({ line }).end, label);
          return Object.assign(hint, { tooltip: details, paddingLeft: true });
        })
        .filter(({ position }) => shown.contains(position));
    },
  };
}
