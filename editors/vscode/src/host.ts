/** The only place that starts the local command, and with it an operator's host code. */

import * as vscode from "vscode";
import { type CommandOptions, runCommand } from "./command";
import { Folder } from "./files";
import { openSetting, Problem } from "./problem";
import { buildFor, hostSettings, settingsFor } from "./settings";

const TRUST = { title: "Manage Trust", command: "workbench.trust.manage" };

/** Why host code may not run. Undefined if it may. */
export function hostBarrier(): Problem | undefined {
  const need = "This needs the operator's host code to be compiled and run with your permissions";
  if (!vscode.workspace.isTrusted)
    return new Problem(`${need}, and the workspace is not trusted.`, TRUST);
  if (!hostSettings().runHost)
    return new Problem(
      `${need}. To allow that, turn on tilewright.runHost.`,
      openSetting("runHost"),
    );
  return undefined;
}

/** Besides its source, this is all that decides how an operator is built. */
export function buildFlags(operator: vscode.Uri): string[] {
  const { op, includeDirs, defines } = buildFor(operator);
  return [
    `--chip=${settingsFor(operator).chip}`,
    ...(op ? [`--op=${op}`] : []),
    ...includeDirs.flatMap((folder) => ["-I", folder.fsPath]),
    ...defines.flatMap((define) => ["-D", define]),
  ];
}

/** The command's JSON reply, as text. */
export async function runWithHost(
  verb: "inspect" | "optimize",
  operator: vscode.Uri,
  flags: string[],
  options: Omit<CommandOptions, "cwd">,
): Promise<string> {
  const barrier = hostBarrier();
  if (barrier) throw barrier;
  const folder = new Folder(operator);
  const args = [verb, operator.fsPath, "--run-host", "--format=json"];
  return runCommand(hostSettings().command, [...args, ...buildFlags(operator), ...flags], {
    ...options,
    cwd: folder.uri(folder.root).fsPath,
  });
}
