/** The one place for state: what is checked, and the latest outcome. The views only read it. */

import * as vscode from "vscode";
import { Folder, openDocument, requestFiles, type SentFiles } from "./files";
import { type CaseRun, type Choice, OperatorCase } from "./operator";
import { Scheduler } from "./scheduler";
import type { Report, Service } from "./service";
import { type Connection, settingsFor } from "./settings";
import { buildFiles, isBuildFile, isInside, isSourceOf, kindOf, withIncludes } from "./sources";

const TYPING_PAUSE_MS = 400;
const SCHEMES = ["file", "vscode-remote"];
const CHOICES = "cases.1";

export interface Run {
  /** A tiling file names its own. */
  chip?: string;
  files: SentFiles;
  report: Report;
  inCase?: CaseRun;
}

/** What is checked as a whole: a document, or the folder of an operator that has a chosen case. */
export interface Subject {
  readonly uri: vscode.Uri;
  readonly operator?: OperatorCase;
  /** Undefined until the first answer. */
  outcome?: Run | Error;
}

export function runOf({ outcome }: Subject): Run | undefined {
  return outcome instanceof Error ? undefined : outcome;
}

export class Checks {
  private readonly subjects = new Map<string, Subject>();
  private readonly scheduler = new Scheduler<Subject>();
  private readonly changes = new vscode.EventEmitter<void>();
  readonly onChange = this.changes.event;

  constructor(
    private readonly connection: Connection,
    private readonly memory: vscode.Memento,
  ) {
    for (const [folder, choice] of Object.entries(memory.get<Record<string, Choice>>(CHOICES, {})))
      this.addOperator(vscode.Uri.parse(folder), choice);
  }

  get all(): Subject[] {
    return [...this.subjects.values()];
  }

  get runs(): Run[] {
    return this.all.flatMap((subject) => runOf(subject) ?? []);
  }

  /** The document itself if it is checked alone, or else the innermost operator that holds it. */
  subjectAt(uri: vscode.Uri): Subject | undefined {
    const holders = this.all.filter((subject) => holds(subject, uri));
    return holders.sort((a, b) => b.uri.path.length - a.uri.path.length)[0];
  }

  /** With no choice, the operator's files are checked one by one again. */
  async choose(folder: vscode.Uri, choice: Choice | undefined): Promise<void> {
    const earlier = this.subjects.get(folder.toString());
    if (earlier) this.remove(earlier);
    if (choice) this.check(this.addOperator(folder, choice));
    for (const document of vscode.workspace.textDocuments)
      if (isInside(document.uri.path, folder.path)) this.opened(document);
    this.changes.fire();
    const chosen = this.all.flatMap(({ uri, operator }) =>
      operator ? [[uri.toString(), operator.choice]] : [],
    );
    await this.memory.update(CHOICES, Object.fromEntries(chosen));
  }

  checkAll({ runHostAgain = false } = {}): void {
    for (const { operator } of this.all)
      if (runHostAgain) operator?.forgetHostRun();
      else operator?.forgetFailure();
    for (const document of vscode.workspace.textDocuments) this.place(document);
    for (const subject of this.all) this.check(subject);
  }

  opened(document: vscode.TextDocument): void {
    this.place(document);
    const subject = this.subjectAt(document.uri);
    if (subject && !subject.outcome) this.check(subject);
  }

  edited(document: vscode.TextDocument): void {
    this.place(document);
    for (const subject of this.all)
      if (subject.operator?.isHostFile(document.uri)) this.markStale(subject);
    this.checkReaders(document.uri);
  }

  /** Unsaved edits end with their document, so what read them is checked against the disk again. */
  closed({ uri }: vscode.TextDocument): void {
    const subject = this.subjects.get(uri.toString());
    if (subject) this.remove(subject);
    this.checkReaders(uri);
  }

  /** A file was saved, created or deleted, by the editor or by another program. */
  written(uri: vscode.Uri): void {
    for (const subject of this.all) if (reads(subject, uri)) subject.operator?.forgetFailure();
    this.checkReaders(uri);
  }

  dispose(): void {
    for (const { operator } of this.all) operator?.forgetHostRun();
    this.scheduler.dispose();
    this.changes.dispose();
  }

  private addOperator(uri: vscode.Uri, choice: Choice): Subject {
    const subject: Subject = {
      uri,
      operator: new OperatorCase(uri, choice, () => this.markStale(subject)),
    };
    this.subjects.set(uri.toString(), subject);
    return subject;
  }

  /** A document is a subject if it is a kernel or a tiling file, and no operator covers it. */
  private place(document: vscode.TextDocument): void {
    const { uri } = document;
    const isAlone =
      SCHEMES.includes(uri.scheme) &&
      !this.all.some((each) => each.operator && isSourceOf(uri.path, each.uri.path)) &&
      kindOf(uri.path, () => document.getText());
    const known = this.subjects.get(uri.toString());
    if (known && !isAlone) this.remove(known);
    if (!known && isAlone) this.subjects.set(uri.toString(), { uri });
  }

  private remove(subject: Subject): void {
    this.scheduler.cancel(subject);
    subject.operator?.forgetHostRun();
    this.subjects.delete(subject.uri.toString());
    this.changes.fire();
  }

  private checkReaders(uri: vscode.Uri): void {
    for (const subject of this.all) if (reads(subject, uri)) this.check(subject, TYPING_PAUSE_MS);
  }

  private markStale(subject: Subject): void {
    const inCase = runOf(subject)?.inCase;
    if (inCase) inCase.isStale = true;
    this.changes.fire();
  }

  /** An operator is checked only while one of its files is open. */
  private check(subject: Subject, delayMs = 0): void {
    this.scheduler.schedule(subject, delayMs, async (signal) => {
      const isOpen = vscode.workspace.textDocuments.some(({ uri }) => holds(subject, uri));
      const outcome = isOpen ? await this.ask(subject, signal).catch((e: Error) => e) : undefined;
      if (signal.aborted) return;
      subject.outcome = outcome;
      this.changes.fire();
    });
  }

  private async ask({ uri, operator }: Subject, signal: AbortSignal): Promise<Run> {
    const service = await this.connection.service();
    return operator ? operator.inspect(service, signal) : lint(uri, service, signal);
  }
}

function holds(subject: Subject, uri: vscode.Uri): boolean {
  return subject.uri.scheme === uri.scheme && isInside(uri.path, subject.uri.path);
}

/** Whether a change to this file may change the subject's outcome. */
function reads(subject: Subject, uri: vscode.Uri): boolean {
  if (subject.uri.scheme !== uri.scheme) return false;
  return (
    (subject.operator ? isSourceOf(uri.path, subject.uri.path) : holds(subject, uri)) ||
    [...(runOf(subject)?.files.values() ?? [])].some((file) => file.is(uri)) ||
    subject.operator?.isHostFile(uri) ||
    isBuildFile(uri.path)
  );
}

/** The document comes first among the files. */
async function lint(uri: vscode.Uri, service: Service, signal: AbortSignal): Promise<Run> {
  const folder = new Folder(uri);
  const text = openDocument(uri)?.getText() ?? "";
  const own = new Map([[uri.path, text]]);
  const isKernel = kindOf(uri.path, () => text) === "kernel";
  const files = isKernel
    ? folder.sent(await withIncludes(folder, own), await buildFiles(folder, own.keys()))
    : folder.sent(own);
  const settings = settingsFor(uri);
  const report = await service.lint({ ...settings, files: requestFiles(files) }, signal);
  return { chip: isKernel ? settings.chip : undefined, files, report };
}
