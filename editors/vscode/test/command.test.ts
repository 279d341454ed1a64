import assert from "node:assert/strict";
import { tmpdir } from "node:os";
import { test } from "node:test";
import { type CommandOptions, runCommand } from "../src/command";

const OPTIONS = { cwd: tmpdir(), signal: new AbortController().signal };

function run(script: string, args: string[] = [], options: Partial<CommandOptions> = {}) {
  return runCommand(process.execPath, ["-e", script, ...args], { ...OPTIONS, ...options });
}

test("arguments and input arrive as they are, and findings are no failure", async (context) => {
  process.env.TILEWRIGHT_SERVER = "http://127.0.0.1:1";
  context.after(() => delete process.env.TILEWRIGHT_SERVER);
  const script = `
    const input = require("fs").readFileSync(0, "utf8");
    console.log(JSON.stringify({ args: process.argv.slice(1), input, server: process.env.TILEWRIGHT_SERVER }));
    process.exitCode = 1;`;
  const args = ["8,16:half;64:half", "my $HOME 算子"];
  assert.deepEqual(JSON.parse(await run(script, args, { input: "{}" })), { args, input: "{}" });
});

test("a refusal gives the command's own message, without its progress", async () => {
  const script = `console.error("trial 1\\nerror: op_host/a.cpp:3: expected ';'"); process.exitCode = 2`;
  await assert.rejects(run(script), { message: "op_host/a.cpp:3: expected ';'" });
});

test("a command that ends without a reply is a failure, whatever its status", async () => {
  await assert.rejects(run(""), /gave no reply, and ended with status 0/);
  await assert.rejects(run(`console.error("No module x"); process.exitCode = 1`), /No module x$/);
});

test("a missing command and a relative path name the setting", async () => {
  await assert.rejects(
    runCommand("no-tilewright", [], OPTIONS),
    /was not found.*tilewright.command/,
  );
  await assert.rejects(runCommand("bin/tilewright", [], OPTIONS), /is the relative path/);
});

test("a command can be cancelled while it reports progress", async () => {
  const controller = new AbortController();
  const options = { signal: controller.signal, onProgress: () => controller.abort() };
  const script = `console.error("trial 1"); setTimeout(() => {}, 60_000)`;
  await assert.rejects(run(script, [], options), { name: "AbortError" });
});
