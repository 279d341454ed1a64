/** An operator in one case: the host decides on this machine, and the service does the rest. */

import { createHash } from "node:crypto";
import { posix } from "node:path";
import { parse } from "lossless-json";
import type * as vscode from "vscode";
import { type Case, caseOf } from "./cases";
import { Folder, openDocument, requestFiles, type SentFiles } from "./files";
import { buildFlags, hostBarrier, runWithHost } from "./host";
import { CHOOSE_CASE, Problem } from "./problem";
import type { CaseReport, Service } from "./service";
import { buildFor, caseValuesFor, settingsFor } from "./settings";
import { buildFiles, sourcesUnder, type Texts, withIncludes } from "./sources";

/** What the user chose. It is plain data, and is kept when the window closes. */
export type Choice =
  | { kind: "typed"; flags: string[] }
  /** `fingerprint` is that of the host when the case was chosen. With `keepsHost`, none runs. */
  | { kind: "saved"; json: string; file: string; fingerprint: string; keepsHost: boolean };

interface Decision {
  call: Case;
  notes: string[];
  /** It is from a file, so the chip and the host code that made it are unknown. */
  isSaved: boolean;
}

export interface CaseRun extends Decision {
  estimate: CaseReport["estimate"];
  reason: CaseReport["reason"];
  /** The chip or the host code has changed since the host decided. */
  isStale: boolean;
}

async function sourcesOf(folder: Folder, operator: vscode.Uri, part: string) {
  const own = await sourcesUnder(folder, posix.join(operator.path, part));
  const includeDirs = buildFor(operator).includeDirs.map(({ path }) => path);
  return { own, all: await withIncludes(folder, own, includeDirs) };
}

/** The host as it is saved, which is what the command compiles. */
export async function savedHost(operator: vscode.Uri) {
  const folder = new Folder(operator, "saved");
  const { all } = await sourcesOf(folder, operator, "op_host");
  const state = JSON.stringify([buildFlags(operator), ...all]);
  return {
    files: [...all.keys()].map((path) => folder.uri(path)),
    fingerprint: createHash("sha256").update(state).digest("hex"),
  };
}

export function choiceFlags(choice: Choice): { flags: string[]; input?: string } {
  return choice.kind === "typed" ? choice : { flags: ["--cases=-"], input: choice.json };
}

/** One run of the host. Typing in the kernel does not interrupt it. */
class HostRun {
  readonly decision: Promise<Decision>;
  state: "running" | "done" | "failed" = "running";
  private readonly controller = new AbortController();

  constructor(
    operator: vscode.Uri,
    choice: Choice,
    readonly fingerprint: string,
  ) {
    this.decision = this.decide(operator, choice);
    this.decision.then(
      () => (this.state = "done"),
      () => (this.state = "failed"),
    );
  }

  stop(): void {
    this.controller.abort();
  }

  private async decide(operator: vscode.Uri, choice: Choice): Promise<Decision> {
    const { flags, input } = choiceFlags(choice);
    const options = { input, signal: this.controller.signal, remedy: CHOOSE_CASE };
    const text = await runWithHost("inspect", operator, flags, options);
    const reply = parse(text) as { cases: unknown[]; notes: string[] };
    return { call: caseOf(reply.cases[0]), notes: reply.notes, isSaved: false };
  }
}

export class OperatorCase {
  private hostRun?: HostRun;
  /** The host's sources and their headers, at the last check. */
  private hostFiles: vscode.Uri[] = [];

  constructor(
    private readonly operator: vscode.Uri,
    readonly choice: Choice,
    private readonly onHostStart: () => void,
  ) {}

  get isHostRunning(): boolean {
    return this.hostRun?.state === "running";
  }

  isHostFile(uri: vscode.Uri): boolean {
    return this.hostFiles.some((each) => each.toString() === uri.toString());
  }

  /** The next check runs the host again. */
  forgetHostRun(): void {
    this.hostRun?.stop();
    this.hostRun = undefined;
  }

  /** The command also reads the saved kernel, so a change to any file may end a failure. */
  forgetFailure(): void {
    if (this.hostRun?.state === "failed") this.forgetHostRun();
  }

  async inspect(service: Service, signal: AbortSignal) {
    const { chip } = settingsFor(this.operator);
    const host = await savedHost(this.operator);
    signal.throwIfAborted();
    this.hostFiles = host.files;
    const decision = await this.decide(host.fingerprint);
    const { call, isSaved } = decision;
    if (call.host?.refused !== undefined) throw refusal(call.host);
    const { files, kernel } = await this.files();
    const values = caseValuesFor(this.operator, [...kernel.values()]);
    const request = { chip, files: requestFiles(files), values };
    const reply = await service.inspect(request, call, signal);
    const [report] = reply.cases;
    if (!report) throw new Problem("The service answered with no case.");
    const isOutdated =
      isSaved && this.choice.kind === "saved" && this.choice.fingerprint !== host.fingerprint;
    const inCase: CaseRun = {
      ...decision,
      notes: [...new Set([...decision.notes, ...(reply.notes ?? [])])],
      estimate: report.estimate,
      reason: report.reason,
      isStale: isOutdated || host.files.some((uri) => openDocument(uri)?.isDirty),
    };
    return { chip, files, report: { ...report, assumptions: reply.assumptions }, inCase };
  }

  private async decide(fingerprint: string): Promise<Decision> {
    const barrier = this.hostFiles.length
      ? hostBarrier()
      : new Problem(
          "The operator has no source in op_host. Choose a case that has `host`.",
          CHOOSE_CASE,
        );
    if (barrier || this.hostRun?.fingerprint !== fingerprint) this.forgetHostRun();
    if (barrier || (this.choice.kind === "saved" && this.choice.keepsHost)) {
      const call = this.choice.kind === "saved" ? caseOf(parse(this.choice.json)) : {};
      if (!call.host) throw barrier;
      return { call, notes: [], isSaved: true };
    }
    if (this.hostRun) return this.hostRun.decision;
    const started = (this.hostRun = new HostRun(this.operator, this.choice, fingerprint));
    this.onHostStart();
    return started.decision;
  }

  /** The same files as the command gives to the evaluator. */
  private async files(): Promise<{ files: SentFiles; kernel: Texts }> {
    const folder = new Folder(this.operator);
    const { own, all } = await sourcesOf(folder, this.operator, "op_kernel");
    if (!own.size) throw new Problem("op_kernel has no source files.", CHOOSE_CASE);
    const host = await sourcesUnder(folder, posix.join(this.operator.path, "op_host"));
    return { files: folder.sent(all, host, await buildFiles(folder, own.keys())), kernel: all };
  }
}

function refusal({ refused, approximate }: NonNullable<Case["host"]>): Problem {
  const doubt = approximate ? " (perhaps because the vendor's tiling API is approximated)" : "";
  return new Problem(`The host refused this case${doubt}: ${refused}`, CHOOSE_CASE);
}
