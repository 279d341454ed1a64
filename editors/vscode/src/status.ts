/** The status bar items, and the one message that a failure gets. */

import * as vscode from "vscode";
import { type Checks, runOf, type Subject } from "./checks";
import { CHECK_AGAIN, CHOOSE_CASE, Problem } from "./problem";
import { Unreachable } from "./service";
import { caseDetails, caseParts, statusDetails, statusParts, withoutLinks } from "./words";

const IN_OPERATOR = /\/op_(host|kernel)\//;

export async function tell(error: Error): Promise<void> {
  const remedy = error instanceof Problem ? error.remedy : CHECK_AGAIN;
  const buttons = remedy ? [remedy.title] : [];
  const words = withoutLinks(error.message);
  const pressed = await (error instanceof Unreachable
    ? vscode.window.showInformationMessage(words, ...buttons)
    : vscode.window.showWarningMessage(`Tilewright: ${words}`, ...buttons));
  if (pressed && remedy)
    await vscode.commands.executeCommand(remedy.command, ...(remedy.arguments ?? []));
}

interface Shown {
  text: string;
  tooltip: string;
  command: string;
  isWarning?: boolean;
}

export class Status {
  private readonly checkItem = createItem("status", "Tilewright", 0.2);
  private readonly caseItem = createItem("case", "Tilewright Case", 0.1);
  private readonly told = new Set<string>();

  /** A failure is told once, and again only after it has ended or another case was chosen. */
  update(checks: Checks): void {
    const failures = checks.all.flatMap(({ outcome }) => (outcome instanceof Error ? outcome : []));
    if (!failures.length && checks.all.some((each) => each.outcome ?? each.operator))
      this.told.clear();
    for (const failure of failures) {
      if (!this.told.has(failure.message)) void tell(failure);
      this.told.add(failure.message);
    }
    const uri = vscode.window.activeTextEditor?.document.uri;
    const subject = uri && checks.subjectAt(uri);
    show(this.checkItem, subject && checkStatus(subject));
    const isOperator = subject?.operator ?? IN_OPERATOR.test(uri?.path ?? "");
    show(this.caseItem, isOperator ? caseStatus(subject) : undefined);
  }

  dispose(): void {
    this.checkItem.dispose();
    this.caseItem.dispose();
  }
}

function createItem(id: string, name: string, priority: number): vscode.StatusBarItem {
  const item = vscode.window.createStatusBarItem(id, vscode.StatusBarAlignment.Left, priority);
  item.name = name;
  return item;
}

function show(item: vscode.StatusBarItem, shown?: Shown): void {
  if (!shown) return item.hide();
  const { isWarning, ...parts } = shown;
  const color = isWarning ? new vscode.ThemeColor("statusBarItem.warningBackground") : undefined;
  Object.assign(item, parts, { backgroundColor: color }).show();
}

function checkStatus({ outcome }: Subject): Shown {
  const { command } = CHECK_AGAIN;
  if (!outcome)
    return { text: "$(sync~spin) Tilewright: checking", tooltip: "No answer yet", command };
  if (outcome instanceof Error) {
    const text = "$(debug-disconnect) Tilewright: not checked";
    return { text, tooltip: outcome.message, command, isWarning: true };
  }
  return {
    text: `$(chip) ${[outcome.chip ?? "Tilewright", ...statusParts(outcome.report)].join(" · ")}`,
    tooltip: statusDetails(outcome.report).join("\n"),
    command: "tilewright.chooseChip",
  };
}

function caseStatus(subject?: Subject): Shown {
  const { command, title } = CHOOSE_CASE;
  const run = subject && runOf(subject);
  const isRunning = subject?.operator?.isHostRunning;
  if (!run?.inCase) {
    const text = isRunning ? "$(sync~spin) Running the host" : `$(symbol-array) ${title}`;
    return { text, tooltip: "Check this operator for one shape, and predict its time", command };
  }
  const isWarning = run.inCase.isStale || !run.report.coverage?.complete;
  const icon = isRunning ? "sync~spin" : isWarning ? "warning" : "watch";
  return {
    text: `$(${icon}) ${caseParts(run.inCase, run.report).join(" · ")}`,
    tooltip: caseDetails(run.inCase).join("\n"),
    command,
    isWarning,
  };
}
