/** The workspace's files, with or without their unsaved changes. */

import { posix } from "node:path";
import * as vscode from "vscode";
import type { Disk, Texts } from "./sources";
import { coordinates, linesOf, type Span } from "./spans";

/** A file as it was sent, which is what the report's positions refer to. */
export class SentFile {
  private lines?: string[];

  constructor(
    readonly uri: vscode.Uri,
    readonly text: string,
  ) {}

  range(span: Span): vscode.Range {
    this.lines ??= linesOf(this.text);
    return new vscode.Range(...coordinates(this.lines, span));
  }

  is(uri: vscode.Uri): boolean {
    return uri.toString() === this.uri.toString();
  }

  isCurrent(): boolean {
    return (openDocument(this.uri)?.getText() ?? this.text) === this.text;
  }
}

/** By their paths from the workspace folder, which are those in the report. */
export type SentFiles = Map<string, SentFile>;

export function openDocument(uri: vscode.Uri): vscode.TextDocument | undefined {
  return vscode.workspace.textDocuments.find((each) => each.uri.toString() === uri.toString());
}

export function requestFiles(files: SentFiles): { path: string; text: string }[] {
  return [...files].map(([path, { text }]) => ({ path, text }));
}

/** The workspace folder that holds `inside`. For a file outside any, that file's folder. */
export class Folder implements Disk {
  readonly root: string;

  constructor(
    private readonly inside: vscode.Uri,
    private readonly version: "edited" | "saved" = "edited",
  ) {
    this.root = vscode.workspace.getWorkspaceFolder(inside)?.uri.path ?? posix.dirname(inside.path);
  }

  uri(path: string): vscode.Uri {
    return this.inside.with({ path });
  }

  async read(path: string): Promise<string | undefined> {
    const uri = this.uri(path);
    const edited = this.version === "edited" ? openDocument(uri)?.getText() : undefined;
    return edited ?? vscode.workspace.fs.readFile(uri).then(decoded, () => undefined);
  }

  async list(folder: string) {
    const entries = await vscode.workspace.fs.readDirectory(this.uri(folder)).then(
      (found) => found.sort(([a], [b]) => (a < b ? -1 : 1)),
      () => [],
    );
    return entries.map(([name, type]) => ({
      name,
      isFolder: Boolean(type & vscode.FileType.Directory),
    }));
  }

  sent(...groups: Texts[]): SentFiles {
    return new Map(
      groups
        .flatMap((texts) => [...texts])
        .map(([path, text]) => [
          posix.relative(this.root, path),
          new SentFile(this.uri(path), text),
        ]),
    );
  }
}

function decoded(bytes: Uint8Array): string {
  return new TextDecoder().decode(bytes);
}
