/** Keeps a lint report for each open kernel and tiling file. */

import { posix } from "node:path";
import * as vscode from "vscode";
import { Scheduler } from "./scheduler";
import type { Schemas } from "./service";
import { type Connection, settingsFor } from "./settings";
import { kindOf, withIncludes } from "./sources";
import { coordinates, linesOf, type Span } from "./spans";

const TYPING_PAUSE_MS = 400;
const SCHEMES = ["file", "vscode-remote"];

/** A file as it was sent, which is what the report's positions refer to. */
export class SentFile {
  private readonly lines: string[];

  constructor(
    readonly uri: vscode.Uri,
    readonly text: string,
  ) {
    this.lines = linesOf(text);
  }

  range(span: Span): vscode.Range {
    return new vscode.Range(...coordinates(this.lines, span));
  }

  is(document: vscode.TextDocument): boolean {
    return document.uri.toString() === this.uri.toString();
  }

  isCurrent(): boolean {
    return (openDocument(this.uri)?.getText() ?? this.text) === this.text;
  }
}

export interface Run {
  /** By the paths in the report. The document itself is first, then what it includes. */
  files: Map<string, SentFile>;
  report: Schemas["LintReport"];
}

export function isChecked(document: vscode.TextDocument): boolean {
  return SCHEMES.includes(document.uri.scheme) && kindOfDocument(document) !== undefined;
}

export function kindOfDocument(document: vscode.TextDocument) {
  return kindOf(document.uri.path, () => document.getText());
}

export class Linter {
  readonly runs = new Map<vscode.TextDocument, Run>();
  /** Why a document has no run. */
  readonly failures = new Map<vscode.TextDocument, Error>();
  private readonly scheduler = new Scheduler<vscode.TextDocument>();

  constructor(
    private readonly connection: Connection,
    private readonly onChange: () => void,
  ) {}

  checkAll(): void {
    for (const document of vscode.workspace.textDocuments) this.check(document);
  }

  check(document: vscode.TextDocument, delayMs = 0): void {
    if (isChecked(document)) {
      this.scheduler.schedule(document, delayMs, (signal) => this.run(document, signal));
    } else {
      this.forget(document);
    }
  }

  edited(document: vscode.TextDocument): void {
    this.check(document, TYPING_PAUSE_MS);
    this.checkIncluders(document);
  }

  /** Unsaved edits to a header end with it, so its includers are checked against the disk again. */
  closed(document: vscode.TextDocument): void {
    this.forget(document);
    this.checkIncluders(document);
  }

  dispose(): void {
    this.scheduler.dispose();
  }

  private checkIncluders(header: vscode.TextDocument): void {
    for (const [document, run] of this.runs) {
      const includes = [...run.files.values()].slice(1);
      if (includes.some((file) => file.is(header))) this.check(document, TYPING_PAUSE_MS);
    }
  }

  private forget(document: vscode.TextDocument): void {
    this.scheduler.cancel(document);
    if (this.runs.delete(document) || this.failures.delete(document)) this.onChange();
  }

  private async run(document: vscode.TextDocument, signal: AbortSignal): Promise<void> {
    const outcome = await this.ask(document, signal).catch((error: Error) => error);
    if (signal.aborted) return;
    if (outcome instanceof Error) {
      this.runs.delete(document);
      this.failures.set(document, outcome);
    } else {
      this.runs.set(document, outcome);
      this.failures.delete(document);
    }
    this.onChange();
  }

  private async ask(document: vscode.TextDocument, signal: AbortSignal): Promise<Run> {
    const files = await filesOf(document);
    const sent = [...files].map(([path, { text }]) => ({ path, text }));
    const service = await this.connection.service();
    return {
      files,
      report: await service.lint({ ...settingsFor(document.uri), files: sent }, signal),
    };
  }
}

/** Only files of the document's workspace folder are sent, under paths relative to it. */
async function filesOf(document: vscode.TextDocument): Promise<Map<string, SentFile>> {
  const { uri } = document;
  const root = vscode.workspace.getWorkspaceFolder(uri)?.uri.path ?? posix.dirname(uri.path);
  const texts = await withIncludes(uri.path, document.getText(), root, (path) =>
    read(uri.with({ path })),
  );
  return new Map(
    [...texts].map(([path, text]) => [
      posix.relative(root, path),
      new SentFile(uri.with({ path }), text),
    ]),
  );
}

function openDocument(uri: vscode.Uri): vscode.TextDocument | undefined {
  return vscode.workspace.textDocuments.find((each) => each.uri.toString() === uri.toString());
}

async function read(uri: vscode.Uri): Promise<string | undefined> {
  const decode = (bytes: Uint8Array) => new TextDecoder().decode(bytes);
  return (
    openDocument(uri)?.getText() ?? vscode.workspace.fs.readFile(uri).then(decode, () => undefined)
  );
}
