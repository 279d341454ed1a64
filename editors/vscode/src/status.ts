/** The status bar item, and the one message that a failure gets. */

import * as vscode from "vscode";
import { isChecked, kindOfDocument, type Linter } from "./linter";
import { Refused, Unreachable } from "./service";
import { settingsFor } from "./settings";
import { statusDetails, statusParts, withoutLinks } from "./words";

export async function tell(error: Error): Promise<void> {
  const needsToken = error instanceof Refused && error.status === 401;
  const button = needsToken ? "Set Token" : "Check Again";
  const words = withoutLinks(error.message);
  const pressed = await (error instanceof Unreachable
    ? vscode.window.showInformationMessage(words, button)
    : vscode.window.showWarningMessage(`Tilewright: ${words}`, button));
  if (pressed)
    await vscode.commands.executeCommand(`tilewright.${needsToken ? "setToken" : "checkAgain"}`);
}

export class Status {
  private readonly item = vscode.window.createStatusBarItem(
    "status",
    vscode.StatusBarAlignment.Left,
  );
  private readonly told = new Set<string>();

  constructor() {
    this.item.name = "Tilewright";
  }

  /** A failure is told once, and again only after everything has worked in between. */
  update(linter: Linter): void {
    if (linter.runs.size && !linter.failures.size) this.told.clear();
    for (const failure of linter.failures.values()) {
      if (!this.told.has(failure.message)) void tell(failure);
      this.told.add(failure.message);
    }
    const document = vscode.window.activeTextEditor?.document;
    if (document && isChecked(document)) this.show(linter, document);
    else this.item.hide();
  }

  dispose(): void {
    this.item.dispose();
  }

  private show(linter: Linter, document: vscode.TextDocument): void {
    const failure = linter.failures.get(document);
    const report = linter.runs.get(document)?.report ?? {};
    // A tiling file names its own chip.
    const chip =
      kindOfDocument(document) === "kernel" ? settingsFor(document.uri).chip : "Tilewright";
    this.item.text = failure
      ? "$(debug-disconnect) Tilewright: not checked"
      : `$(chip) ${[chip, ...statusParts(report)].join(" · ")}`;
    this.item.tooltip = failure?.message ?? statusDetails(report).join("\n");
    this.item.command = failure ? "tilewright.checkAgain" : "tilewright.chooseChip";
    this.item.show();
  }
}
