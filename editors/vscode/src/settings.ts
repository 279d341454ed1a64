/** The user's settings, and the token. */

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
      prompt: `The token for ${address}. Leave it empty to forget the one that is stored.`,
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
