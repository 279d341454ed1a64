/** Runs the local `tilewright` command, with a list of arguments and no shell. */

import { spawn } from "node:child_process";
import { homedir } from "node:os";
import { basename, isAbsolute } from "node:path";
import { createInterface } from "node:readline";
import { openSetting, Problem, type Remedy } from "./problem";

export interface CommandOptions {
  cwd: string;
  signal: AbortSignal;
  input?: string;
  /** For each line on standard error. */
  onProgress?: (line: string) => void;
  /** Offered if the command refuses its input. */
  remedy?: Remedy;
}

const SETTING = openSetting("command");
const SHOWN_CHARACTERS = 1000;

/** Its JSON reply, as text. Status 1 with a reply means findings, which is no failure. */
export async function runCommand(
  setting: string,
  args: string[],
  { cwd, signal, input, onProgress, remedy }: CommandOptions,
): Promise<string> {
  const program = programOf(setting);
  // With this variable, the command would send the source to a service that was not chosen here.
  const { TILEWRIGHT_SERVER: _, ...env } = process.env;
  // After SIGINT, the command ends the compilers and the host program that it started.
  const child = spawn(program, args, { cwd, env, signal, killSignal: "SIGINT" });
  let reply = "";
  const log: string[] = [];
  child.stdout.setEncoding("utf8").on("data", (text: string) => (reply += text));
  createInterface(child.stderr).on("line", (line) => {
    log.push(line);
    onProgress?.(line);
  });
  child.stdin.on("error", () => {}).end(input); // It may end before it reads. Its status says why.
  const status = await new Promise<number | string | null>((resolve, reject) => {
    child.on("close", (code, killedBy) => resolve(code ?? killedBy));
    child.on("error", (error) => reject(signal.aborted ? error : cannotStart(program, error)));
  });
  if ((status === 0 || status === 1) && /^\s*\{.*\}\s*$/s.test(reply)) return reply;
  const start = log.findIndex((line) => line.startsWith("error: "));
  if (start >= 0) {
    const message = log.slice(start).join("\n").slice("error: ".length);
    throw new Problem(message.slice(0, SHOWN_CHARACTERS), remedy);
  }
  const last = log.filter((line) => /\w/.test(line)).at(-1) ?? "It printed no message.";
  const message = `${program} gave no reply, and ended with status ${status}. ${last}`;
  throw new Problem(message.slice(0, SHOWN_CHARACTERS), SETTING);
}

/** A relative path would name a file of the workspace. */
function programOf(setting: string): string {
  const program = setting.trim().replace(/^~(?=[/\\])/, homedir) || "tilewright";
  if (isAbsolute(program) || basename(program) === program) return program;
  const advice = "Give the full path of the command, or a name that is on PATH.";
  throw new Problem(`tilewright.command is the relative path ${program}. ${advice}`, SETTING);
}

function cannotStart(program: string, error: NodeJS.ErrnoException): Problem {
  const cause = error.code === "ENOENT" ? "was not found" : `cannot be started (${error.code})`;
  const advice = "Install Tilewright, or give the command's full path in tilewright.command.";
  return new Problem(`The command ${program} ${cause}. ${advice}`, SETTING);
}
