/** Connects the parts to VS Code's events, providers and commands. */

import * as vscode from "vscode";
import { Checks } from "./checks";
import { activeOperator, Chooser } from "./choose";
import { fixProvider, publish } from "./findings";
import { hoverProvider } from "./hover";
import { optimize } from "./optimize";
import { Recommender } from "./recommend";
import { Connection, SECTION } from "./settings";
import { Status, tell } from "./status";
import { timesProvider } from "./times";

const EVERY_FILE = { pattern: "**" };

export function activate(context: vscode.ExtensionContext): void {
  const { languages, window, workspace } = vscode;
  const memory = context.workspaceState;
  const connection = new Connection(context.secrets);
  const recommender = new Recommender(connection, memory);
  const diagnostics = languages.createDiagnosticCollection(SECTION);
  const status = new Status();
  const checks = new Checks(connection, memory);
  const chooser = new Chooser(checks, memory);
  const watcher = workspace.createFileSystemWatcher("**");
  const commands: Record<string, () => Promise<unknown>> = {
    chooseCase: async () => chooser.run(await activeOperator()),
    optimize: () => optimize(checks, chooser, memory),
    recommend: () => recommender.run(),
    insertCopies: () => recommender.run("copies"),
    insertKernel: () => recommender.run("kernel"),
    chooseChip: () => connection.askForChip(),
    setToken: () => connection.askForToken(),
    checkAgain: async () => checks.checkAll({ runHostAgain: true }),
  };

  context.subscriptions.push(
    diagnostics,
    status,
    checks,
    watcher,
    checks.onChange(() => {
      publish(checks, diagnostics);
      status.update(checks);
    }),
    ...Object.entries(commands).map(([name, run]) =>
      vscode.commands.registerCommand(`${SECTION}.${name}`, () => run().catch(tell)),
    ),
    languages.registerHoverProvider(EVERY_FILE, hoverProvider(checks)),
    languages.registerInlayHintsProvider(EVERY_FILE, timesProvider(checks)),
    languages.registerCodeActionsProvider(EVERY_FILE, fixProvider(checks), {
      providedCodeActionKinds: [vscode.CodeActionKind.QuickFix],
    }),
    workspace.onDidOpenTextDocument((document) => checks.opened(document)),
    workspace.onDidCloseTextDocument((document) => checks.closed(document)),
    workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
      if (contentChanges.length) checks.edited(document);
    }),
    // The watcher does not report the folders that the user has excluded from it.
    workspace.onDidSaveTextDocument(({ uri }) => checks.written(uri)),
    ...[watcher.onDidChange, watcher.onDidCreate, watcher.onDidDelete].map((event) =>
      event((uri) => checks.written(uri)),
    ),
    workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration(SECTION)) checks.checkAll();
    }),
    workspace.onDidGrantWorkspaceTrust(() => checks.checkAll()),
    context.secrets.onDidChange(() => checks.checkAll()),
    window.onDidChangeActiveTextEditor(() => status.update(checks)),
  );
  checks.checkAll();
  status.update(checks);
}
