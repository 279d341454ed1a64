/** Findings as underlines and quick fixes. */

import * as vscode from "vscode";
import type { Checks, Run } from "./checks";
import type { SentFile } from "./files";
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

/** In a case every value should be known, so each place that was not evaluated is marked. */
function gapsOf({ inCase, report }: Run): Schemas["Finding"][] {
  const gaps = (inCase && report.coverage?.gaps) || [];
  return gaps.map(({ path, line, reason }) => ({
    path,
    line,
    rule: "coverage",
    severity: "note",
    message: `Not checked: ${reason}`,
  }));
}

/** A header's finding is listed once, however many open kernels include it. */
function placedFindings(checks: Checks): Placed[] {
  const found = new Map<string, Placed>();
  for (const run of checks.runs) {
    for (const finding of [...(run.report.findings ?? []), ...gapsOf(run)]) {
      const [own] = run.files.values();
      const file = run.files.get(finding.path ?? "") ?? own;
      const key = [file?.uri, finding.line, finding.column, finding.message].join("\n");
      if (file) found.set(key, { run, file, finding });
    }
  }
  return [...found.values()];
}

function diagnosticOf({ run, file, finding }: Placed): vscode.Diagnostic {
  const message = [finding.message, finding.help].filter(Boolean).join("\n");
  const diagnostic = new vscode.Diagnostic(
    file.range(finding),
    message,
    SEVERITIES[finding.severity],
  );
  diagnostic.source = run.inCase?.isStale ? "tilewright, stale case" : "tilewright";
  diagnostic.code = finding.rule;
  return diagnostic;
}

export function publish(checks: Checks, collection: vscode.DiagnosticCollection): void {
  collection.clear();
  collection.set(placedFindings(checks).map((each) => [each.file.uri, [diagnosticOf(each)]]));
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

export function fixProvider(checks: Checks): vscode.CodeActionProvider {
  return {
    provideCodeActions: (document, range) =>
      placedFindings(checks)
        .filter(
          ({ file, finding }) => file.is(document.uri) && sharesLine(file.range(finding), range),
        )
        .flatMap(quickFixes),
  };
}

function sharesLine(first: vscode.Range, second: vscode.Range): boolean {
  return first.start.line <= second.end.line && second.start.line <= first.end.line;
}
