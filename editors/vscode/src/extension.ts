/** Connects the parts to VS Code's events, providers and commands. */

import * as vscode from "vscode";
import { fixProvider, publish } from "./findings";
import { hoverProvider } from "./hover";
import { Linter } from "./linter";
import { Recommender } from "./recommend";
import { Connection, SECTION } from "./settings";
import { Status, tell } from "./status";

const EVERY_FILE = { pattern: "**" };

export function activate(context: vscode.ExtensionContext): void {
  const { languages, window, workspace } = vscode;
  const connection = new Connection(context.secrets);
  const recommender = new Recommender(connection, context.workspaceState);
  const diagnostics = languages.createDiagnosticCollection(SECTION);
  const status = new Status();
  const linter = new Linter(connection, () => {
    publish(linter, diagnostics);
    status.update(linter);
  });
  const commands: Record<string, () => Promise<void>> = {
    recommend: () => recommender.run(),
    insertCopies: () => recommender.run("copies"),
    insertKernel: () => recommender.run("kernel"),
    chooseChip: () => connection.askForChip(),
    setToken: () => connection.askForToken(),
    checkAgain: async () => linter.checkAll(),
  };

  context.subscriptions.push(
    diagnostics,
    status,
    linter,
    ...Object.entries(commands).map(([name, run]) =>
      vscode.commands.registerCommand(`${SECTION}.${name}`, () => run().catch(tell)),
    ),
    languages.registerHoverProvider(EVERY_FILE, hoverProvider(linter)),
    languages.registerCodeActionsProvider(EVERY_FILE, fixProvider(linter), {
      providedCodeActionKinds: [vscode.CodeActionKind.QuickFix],
    }),
    workspace.onDidOpenTextDocument((document) => linter.check(document)),
    workspace.onDidCloseTextDocument((document) => linter.closed(document)),
    workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
      if (contentChanges.length) linter.edited(document);
    }),
    workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration(SECTION)) linter.checkAll();
    }),
    context.secrets.onDidChange(() => linter.checkAll()),
    window.onDidChangeActiveTextEditor(() => status.update(linter)),
  );
  linter.checkAll();
  status.update(linter);
}
