// Ask the service that served this page.

import { byId } from "./dom.js";

const TOKEN = "tilewright-token";
const TYPING_PAUSE_MS = 250;

/** A request that cannot be answered. Each fault has the `loc` of a field and a `msg`. */
export class Refusal extends Error {
  constructor(faults) {
    super(faults.map((fault) => fault.msg).join("; "));
    this.faults = faults;
  }
}

/** For a promise's `catch`: a refusal becomes its result, and any other error goes on. */
export function unlessRefusal(error) {
  if (error instanceof Refusal) return error;
  throw error;
}

/** The token lasts as long as the browser tab, and never enters the URL. */
export const keepToken = (token) => sessionStorage.setItem(TOKEN, token);

export async function ask(path, body, signal) {
  const token = sessionStorage.getItem(TOKEN);
  const headers = { "Content-Type": "application/json" };
  if (token) headers.Authorization = `Bearer ${token}`;
  const request = { method: body ? "POST" : "GET", body: JSON.stringify(body), headers, signal };
  const response = await fetch(path, request).catch(() => {
    throw new Error("The service does not answer. Start it with: tilewright serve");
  });
  const reply = await response.json().catch(() => null);
  signal?.throwIfAborted();
  byId("sign-in").hidden = response.status !== 401;
  if (response.ok && reply) return reply;
  if (response.status === 401) throw new Error(token ? "The service refused that token." : "");
  const detail = reply?.detail ?? `The service answered with status ${response.status}.`;
  const refusal = new Refusal(Array.isArray(detail) ? detail : [{ loc: [], msg: detail }]);
  throw response.status === 422 ? refusal : new Error(refusal.message);
}

export function showTrouble(message) {
  Object.assign(byId("trouble"), { textContent: message, hidden: !message });
}

/**
 * Run `work(signal)` so that only the newest run counts: `now()`, or `soon()` when typing pauses.
 * `region` is marked busy meanwhile.
 */
export function latest(region, work) {
  let controller, timer;
  function start(delayMs) {
    controller?.abort();
    clearTimeout(timer);
    controller = new AbortController();
    region.ariaBusy = "true";
    timer = setTimeout(run, delayMs, controller.signal);
  }
  async function run(signal) {
    const failure = await work(signal).catch((error) => error);
    if (signal.aborted) return;
    showTrouble(failure?.message ?? "");
    region.ariaBusy = "false";
  }
  return { now: () => start(0), soon: () => start(TYPING_PAUSE_MS) };
}
