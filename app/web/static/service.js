// Ask the service that served this page.

import { byId } from "./dom.js";
import { keptToken } from "./token.js";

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

export async function ask(path, body, signal) {
  const token = keptToken();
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

/** One of the page's own example files. */
export const fetchSample = async (path, signal) =>
  (await fetch(`assets/samples/${path}`, { signal })).text();
