/** Runs `tilewright optimize` for an operator, and opens its diff. */

import { posix } from "node:path";
import { applyPatch, parsePatch } from "diff";
import * as vscode from "vscode";
import type { Checks } from "./checks";
import { activeOperator, type Chooser } from "./choose";
import { faultIn, searchFlags } from "./flags";
import { hostBarrier, runWithHost } from "./host";
import { type Choice, choiceFlags } from "./operator";
import { Problem } from "./problem";
import { caseValuesFor } from "./settings";
import { isInside } from "./sources";
import { type Optimization, optimizationSummary, optimizationText, withoutLinks } from "./words";

const SYNTAX =
  "Constants to vary, as in: TILE_BYTES=4096,8192 MAX_CORES=8..48:8 --trials 20. " +
  "Leave it empty to vary the constants that seem to set the tiling.";

export async function optimize(checks: Checks, chooser: Chooser, memory: vscode.Memento) {
  const operator = await activeOperator();
  const barrier = hostBarrier();
  if (barrier) throw barrier;
  const chosen = checks.all.find(({ uri }) => uri.toString() === operator.toString());
  const choice = chosen?.operator?.choice ?? (await chooser.run(operator));
  if (!choice) return;
  const file = choice.kind === "saved" ? vscode.Uri.parse(choice.file) : undefined;
  const cases = file ? `all cases of ${posix.basename(file.path)}` : "the typed shape";
  const key = `constants of ${operator}`;
  const typed = await vscode.window.showInputBox({
    title: `Optimize ${posix.basename(operator.path)} for ${cases}`,
    value: memory.get(key),
    prompt: SYNTAX,
    ignoreFocusOut: true,
    validateInput: (text) => withoutLinks(faultIn(text, searchFlags) ?? "") || undefined,
  });
  if (typed === undefined) return;
  await memory.update(key, typed);
  if (!(await saveFirst(operator, file))) return;
  const reply = await search(operator, [...casesFlags(choice), ...searchFlags(typed)]);
  if (reply) await show(reply, operator);
}

function casesFlags(choice: Choice): string[] {
  if (choice.kind === "typed") return choiceFlags(choice).flags;
  return [`--cases=${vscode.Uri.parse(choice.file).fsPath}`];
}

/** The command reads the files on disk. False if the user keeps unsaved changes. */
async function saveFirst(operator: vscode.Uri, cases?: vscode.Uri): Promise<boolean> {
  const unsaved = vscode.workspace.textDocuments.filter(
    ({ uri, isDirty }) =>
      isDirty && (isInside(uri.path, operator.path) || uri.path === cases?.path),
  );
  if (!unsaved.length) return true;
  const names = unsaved.map(({ uri }) => posix.basename(uri.path)).join(", ");
  const question = `The search reads the saved files. Save ${names} first?`;
  if (!(await vscode.window.showWarningMessage(question, { modal: true }, "Save"))) return false;
  return (await Promise.all(unsaved.map((document) => document.save()))).every(Boolean);
}

/** Undefined if the user cancels. */
async function search(operator: vscode.Uri, flags: string[]): Promise<Optimization | undefined> {
  const values = Object.entries(caseValuesFor(operator, []));
  const all = [...flags, ...values.map(([name, value]) => `--value=${name}=${value}`)];
  const location = vscode.ProgressLocation.Notification;
  const shown = { location, title: "Tilewright is optimizing", cancellable: true };
  return vscode.window.withProgress(shown, async (progress, cancellation) => {
    const controller = new AbortController();
    cancellation.onCancellationRequested(() => controller.abort());
    const onProgress = (line: string) => progress.report({ message: withoutLinks(line) });
    try {
      const options = { signal: controller.signal, onProgress };
      return JSON.parse(await runWithHost("optimize", operator, all, options)) as Optimization;
    } catch (error) {
      if (controller.signal.aborted) return undefined;
      throw error;
    }
  });
}

async function show(reply: Optimization, operator: vscode.Uri): Promise<void> {
  const content = optimizationText(reply);
  const document = await vscode.workspace.openTextDocument({ language: "diff", content });
  await vscode.window.showTextDocument(document);
  const message = `Tilewright: ${withoutLinks(optimizationSummary(reply))}`;
  const buttons = reply.diff ? ["Apply"] : [];
  if (await vscode.window.showInformationMessage(message, ...buttons)) await apply(reply, operator);
}

/** To all of the files or to none. The user can undo it. */
async function apply(reply: Optimization, operator: vscode.Uri): Promise<void> {
  const edit = new vscode.WorkspaceEdit();
  const changed: vscode.TextDocument[] = [];
  for (const patch of parsePatch(reply.diff.replaceAll("\uFEFF", ""))) {
    const path = (patch.newFileName ?? "").replace(/^b\//, "");
    const document = await vscode.workspace.openTextDocument(vscode.Uri.joinPath(operator, path));
    const text = applyPatch(document.getText(), patch);
    if (text === false) {
      const cause = `${path} has changed since the search, or is open in the wrong encoding`;
      throw new Problem(`Nothing was applied, because ${cause}.`);
    }
    edit.replace(document.uri, new vscode.Range(0, 0, document.lineCount, 0), text);
    changed.push(document);
  }
  if (!(await vscode.workspace.applyEdit(edit))) throw new Problem("The files cannot be changed.");
  for (const document of changed)
    await vscode.window.showTextDocument(document, { preview: false });
}
