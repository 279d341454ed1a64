/** Findings as underlines and quick fixes. */

import * as vscode from "vscode";
import type { Linter, Run, SentFile } from "./linter";
import type { Schemas } from "./service";

const SEVERITIES = {
  error: vscode.DiagnosticSeverity.Error,
  warning: vscode.DiagnosticSeverity.Warning,
  note: vscode.DiagnosticSeverity.Information,
};

interface Placed {
  run: Run;
  file: SentFile;
  finding: Schemas["Finding"];
}

/** A header's finding is listed once, however many open kernels include it. */
function placedFindings(linter: Linter): Placed[] {
  const found = new Map<string, Placed>();
  for (const run of linter.runs.values()) {
    for (const finding of run.report.findings ?? []) {
      const [own] = run.files.values();
      const file = run.files.get(finding.path ?? "") ?? own;
      const key = [file?.uri, finding.line, finding.column, finding.message].join("\n");
      if (file) found.set(key, { run, file, finding });
    }
  }
  return [...found.values()];
}

function diagnosticOf({ file, finding }: Placed): vscode.Diagnostic {
  const message = [finding.message, finding.help].filter(Boolean).join("\n");
  const diagnostic = new vscode.Diagnostic(
    file.range(finding),
    message,
    SEVERITIES[finding.severity],
  );
  diagnostic.source = "tilewright";
  diagnostic.code = finding.rule;
  return diagnostic;
}

export function publish(linter: Linter, collection: vscode.DiagnosticCollection): void {
  collection.clear();
  collection.set(placedFindings(linter).map((each) => [each.file.uri, [diagnosticOf(each)]]));
}

/** None if a file has changed since it was checked: the edits would land in the wrong place. */
function quickFixes(placed: Placed): vscode.CodeAction[] {
  const { fix } = placed.finding;
  if (!fix) return [];
  const action = new vscode.CodeAction(fix.title, vscode.CodeActionKind.QuickFix);
  action.diagnostics = [diagnosticOf(placed)];
  action.isPreferred = fix.safety === "safe";
  action.edit = new vscode.WorkspaceEdit();
  for (const edit of fix.edits) {
    const file = placed.run.files.get(edit.path);
    if (!file?.isCurrent()) return [];
    action.edit.replace(file.uri, file.range(edit), edit.text);
  }
  return [action];
}

export function fixProvider(linter: Linter): vscode.CodeActionProvider {
  return {
    provideCodeActions: (document, range) =>
      placedFindings(linter)
        .filter(({ file, finding }) => file.is(document) && sharesLine(file.range(finding), range))
        .flatMap(quickFixes),
  };
}

function sharesLine(first: vscode.Range, second: vscode.Range): boolean {
  return first.start.line <= second.end.line && second.start.line <= first.end.line;
}
