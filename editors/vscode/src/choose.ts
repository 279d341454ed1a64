/** Asks which case an operator is checked in: one from a file, or a typed shape. */

import { posix } from "node:path";
import * as vscode from "vscode";
import { attributesText, caseSummary, readCases, toJson } from "./cases";
import type { Checks } from "./checks";
import { Folder } from "./files";
import { caseFlags, faultIn } from "./flags";
import { hostBarrier } from "./host";
import { type Choice, savedHost } from "./operator";
import { Problem } from "./problem";
import { operatorAbove } from "./sources";
import { withoutLinks } from "./words";

const CASES_FILE = /\.jsonl$|cases.*\.json$/i;
const EXAMPLE = "64,4096:float16 4096:float16";
const SYNTAX = `SHAPE:DTYPE for each input, then any --attr NAME=VALUE, as in: ${EXAMPLE}`;

/** `choose` gives undefined if the user cancels, and null for no case. */
type Item = vscode.QuickPickItem & { choose(): Promise<Choice | null | undefined> };

/** The folder of the operator whose file is in the active editor. */
export async function activeOperator(): Promise<vscode.Uri> {
  const uri = vscode.window.activeTextEditor?.document.uri;
  const isInWorkspace = uri && vscode.workspace.getWorkspaceFolder(uri);
  const path = isInWorkspace && (await operatorAbove(new Folder(uri), uri.path));
  if (uri && path) return uri.with({ path });
  throw new Problem(
    "Open a file of an operator first. The folder that has op_kernel must be in the workspace.",
  );
}

export class Chooser {
  constructor(
    private readonly checks: Checks,
    private readonly memory: vscode.Memento,
  ) {}

  /** Undefined if the user cancels, or chooses no case. */
  async run(operator: vscode.Uri): Promise<Choice | undefined> {
    const items: Item[] = [
      { label: "Type a shape…", choose: () => this.typed(operator) },
      ...(await casesBeside(operator)),
      { label: "Open another file of cases…", choose: () => fromAnotherFile(operator) },
      { label: "No case", description: "check each file alone", choose: async () => null },
    ];
    const choice = await pick(items, operator);
    if (choice !== undefined) await this.checks.choose(operator, choice ?? undefined);
    return choice ?? undefined;
  }

  private async typed(operator: vscode.Uri): Promise<Choice | undefined> {
    requireHost();
    const key = `shape of ${operator}`;
    const typed = await vscode.window.showInputBox({
      title: `The inputs of ${posix.basename(operator.path)}`,
      value: this.memory.get(key),
      placeHolder: EXAMPLE,
      prompt: SYNTAX,
      ignoreFocusOut: true,
      validateInput: (text) => (text && withoutLinks(faultIn(text, caseFlags) ?? "")) || undefined,
    });
    if (!typed) return undefined;
    await this.memory.update(key, typed);
    return { kind: "typed", flags: caseFlags(typed) };
  }
}

async function pick(items: Item[], operator: vscode.Uri) {
  const placeHolder = `Choose the case for checking ${posix.basename(operator.path)}`;
  const options = { placeHolder, matchOnDescription: true, ignoreFocusOut: true };
  return (await vscode.window.showQuickPick(items, options))?.choose();
}

function requireHost(): void {
  const barrier = hostBarrier();
  if (barrier) throw barrier;
}

async function casesBeside(operator: vscode.Uri): Promise<Item[]> {
  const entries = await new Folder(operator).list(operator.path);
  const files = entries.filter(({ name, isFolder }) => !isFolder && CASES_FILE.test(name));
  const lists = files.map(({ name }) =>
    casesIn(vscode.Uri.joinPath(operator, name), operator).catch((error: Error): Item[] => [
      { label: `$(warning) ${name}`, detail: error.message, choose: () => Promise.reject(error) },
    ]),
  );
  return (await Promise.all(lists)).flat();
}

async function fromAnotherFile(operator: vscode.Uri) {
  const [file] = (await vscode.window.showOpenDialog({ defaultUri: operator })) ?? [];
  return file && pick(await casesIn(file, operator), operator);
}

async function casesIn(file: vscode.Uri, operator: vscode.Uri): Promise<Item[]> {
  const name = posix.basename(file.path);
  const text = await new Folder(file).read(file.path);
  if (text === undefined) throw new Problem(`${name} cannot be read`);
  // Where host code may run, a saved host is still of use for an operator that does not build here.
  const mayRun = !hostBarrier();
  return readCases(text, name).flatMap(({ line, call }) =>
    (call.host && mayRun ? [false, true] : [false]).map((keepsHost) => ({
      label: caseSummary(call),
      description: [
        attributesText(call),
        `${name}:${line}`,
        call.host && (keepsHost || !mayRun) && "saved host",
      ]
        .filter(Boolean)
        .join(" · "),
      async choose(): Promise<Choice> {
        if (!call.host) requireHost();
        const { fingerprint } = await savedHost(operator);
        return { kind: "saved", json: toJson(call), file: file.toString(), fingerprint, keepsHost };
      },
    })),
  );
}
