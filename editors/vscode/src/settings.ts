/** The user's settings, and the token. */

import { isAbsolute } from "node:path";
import * as vscode from "vscode";
import { type Schemas, Service } from "./service";

export const SECTION = "tilewright";

export function settingsFor(uri?: vscode.Uri) {
  const section = vscode.workspace.getConfiguration(SECTION, uri);
  return {
    chip: String(section.get("chip")),
    values: section.get<Schemas["LintRequest"]["values"]>("values"),
  };
}

/** A workspace cannot set these: their `scope` is `machine`. */
export function hostSettings() {
  const section = vscode.workspace.getConfiguration(SECTION);
  return { runHost: section.get("runHost") === true, command: String(section.get("command")) };
}

/** The include folders count from the workspace folder. */
export function buildFor(operator: vscode.Uri) {
  const section = vscode.workspace.getConfiguration(SECTION, operator);
  const root = vscode.workspace.getWorkspaceFolder(operator)?.uri ?? operator;
  const list = (name: string) => [section.get(name) ?? []].flat().map(String);
  return {
    op: section.get<string>("op"),
    defines: list("defines"),
    includeDirs: list("includeDirs").map((folder) =>
      isAbsolute(folder) ? vscode.Uri.file(folder) : vscode.Uri.joinPath(root, folder),
    ),
  };
}

/**
 * The macros that the kernel's `texts` name, and `autoSync`. The other `tilewright.values` are for
 * source with no case: here they would replace what the host decided.
 */
export function caseValuesFor(operator: vscode.Uri, texts: string[]): Record<string, string> {
  const macros = buildFor(operator).defines.flatMap((define) => {
    const [, name, value = "1"] = /^(\w+)(?:=(-?\w+(?:\.\d+)?))?$/.exec(define) ?? [];
    return name && texts.some((text) => text.includes(name)) ? [[name, value]] : [];
  });
  const autoSync = settingsFor(operator).values?.autoSync;
  const given = autoSync === undefined ? [] : [["autoSync", String(autoSync)]];
  return Object.fromEntries([...macros, ...given]);
}

/** VS Code leaves out an untrusted workspace's value: see `restrictedConfigurations`. */
function server(): string {
  const given = String(vscode.workspace.getConfiguration(SECTION).get("server"));
  return given.trim().replace(/\/+$/, "");
}

/** Each token is kept under its server, so that changing the server does not hand it to another. */
export class Connection {
  constructor(private readonly secrets: vscode.SecretStorage) {}

  async service(): Promise<Service> {
    const address = server();
    return new Service(address, await this.secrets.get(address));
  }

  async askForToken(): Promise<void> {
    const address = server();
    const token = await vscode.window.showInputBox({
      prompt: `The token for ${address}. Leave it empty to delete the stored token.`,
      password: true,
      ignoreFocusOut: true,
      validateInput: (text) => (/^\s*[!-~]*\s*$/.test(text) ? null : "Use ASCII, without spaces."),
    });
    if (token === undefined) return;
    await (token.trim() ? this.secrets.store(address, token.trim()) : this.secrets.delete(address));
  }

  async askForChip(): Promise<void> {
    const { chips } = await (await this.service()).chips();
    const items = chips.map((chip) => ({ label: chip.name, description: chip.title }));
    const chosen = await vscode.window.showQuickPick(items, {
      placeHolder: "The chip to check for",
    });
    const everywhere = !vscode.workspace.workspaceFolders;
    if (chosen)
      await vscode.workspace.getConfiguration(SECTION).update("chip", chosen.label, everywhere);
  }
}
