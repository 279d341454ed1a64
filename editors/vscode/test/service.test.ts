import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { test, type TestContext } from "node:test";
import { readCases } from "../src/cases";
import { Scheduler } from "../src/scheduler";
import { Service } from "../src/service";

async function serve(context: TestContext, listener: RequestListener) {
  const server = createServer(listener).listen(0, "127.0.0.1");
  await once(server, "listening");
  context.after(() => server.close().closeAllConnections());
  const { port } = server.address() as AddressInfo;
  return { port, url: `http://127.0.0.1:${port}` };
}

test("a refusal names its fields, and the token goes along", async (context) => {
  const { url } = await serve(context, (request, response) => {
    const detail = [
      { type: "value_error", loc: ["body", "chip"], msg: request.headers.authorization },
    ];
    response.writeHead(422).end(JSON.stringify({ detail }));
  });
  await assert.rejects(new Service(url, "sesame").chips(), {
    status: 422,
    message: "chip: Bearer sesame",
  });
});

test("a case reaches the service digit for digit", async (context) => {
  const json = '{"host":{"tiling_key":10000000000000000123,"tiling_data":{"alpha":1.0}}}';
  let sent = "";
  const { url } = await serve(context, async (request, response) => {
    sent = await text(request);
    response.end('{"cases": []}');
  });
  const { call } = readCases(json, "cases.jsonl")[0]!;
  await new Service(url).inspect({ chip: "910b2", files: [] }, call, new AbortController().signal);
  assert.equal(sent, `{"chip":"910b2","files":[],"cases":[${json}]}`);
});

test("a redirect is not followed", async (context) => {
  const asked: unknown[] = [];
  const { url } = await serve(context, (request, response) => {
    asked.push(request.url);
    response.writeHead(307, { Location: "/elsewhere" }).end();
  });
  await assert.rejects(new Service(url).chips(), /answered with status 307/);
  assert.deepEqual(asked, ["/v1/chips"]);
});

test("no answer gives the command that starts the service", async (context) => {
  const { url, port } = await serve(context, (request) => request.socket.destroy());
  await assert.rejects(new Service(url).chips(), new RegExp(`tilewright serve --port ${port}$`));
});

test("a burst of edits makes one request, and the next edit hangs up on it", async (context) => {
  const scheduler = new Scheduler<string>();
  const started: string[] = [];
  await new Promise((hungUp) => {
    void serve(context, (_, response) => {
      response.on("close", hungUp);
      scheduler.schedule("a.cpp", 60_000, async () => {});
    }).then(({ url }) => {
      for (const chip of ["9", "91", "910"]) {
        scheduler.schedule("a.cpp", 1, async (signal) => {
          started.push(chip);
          await assert.rejects(new Service(url).lint({ chip }, signal));
        });
      }
    });
  });
  scheduler.dispose();
  assert.deepEqual(started, ["910"]);
});
