/** The routes that the extension calls, and the two ways in which a call fails. */

import createClient, { type Client } from "openapi-fetch";
import { type Case, toJson } from "./cases";
import type { components, paths } from "./openapi";
import { CHECK_AGAIN, Problem } from "./problem";

export type Schemas = components["schemas"];

/** What the replies of `/v1/lint` and `/v1/inspect` share. */
export type Report = Omit<Schemas["LintReport"], "ranges">;

export type CaseReport = Awaited<ReturnType<Service["inspect"]>>["cases"][number];

const SET_TOKEN = { title: "Set Token", command: "tilewright.setToken" };

export class Unreachable extends Problem {
  constructor(server: string) {
    super(
      `No Tilewright service answers at ${server}. Start it with: ${startCommand(server)}`,
      CHECK_AGAIN,
    );
  }
}

export class Refused extends Problem {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message, status === 401 ? SET_TOKEN : CHECK_AGAIN);
  }
}

function startCommand(server: string): string {
  const port = URL.canParse(server) ? new URL(server).port : "";
  return port && port !== "8000" ? `tilewright serve --port ${port}` : "tilewright serve";
}

interface Answer<Reply> {
  data?: Reply;
  /** A proxy or another program at that address answers with anything. */
  error?: Partial<Schemas["Refusal"]>;
  response: Response;
}

export class Service {
  private readonly client: Client<paths>;

  constructor(
    private readonly server: string,
    token?: string,
  ) {
    const headers = token ? { Authorization: `Bearer ${token}` } : {};
    // A redirect would take the source to a host that the user did not choose.
    this.client = createClient<paths>({ baseUrl: server, headers, redirect: "manual" });
  }

  chips() {
    return this.reply(this.client.GET("/v1/chips"));
  }

  lint(body: Schemas["LintRequest"], signal: AbortSignal) {
    return this.reply(this.client.POST("/v1/lint", { body, signal }));
  }

  inspect(request: Omit<Schemas["InspectRequest"], "cases">, call: Case, signal: AbortSignal) {
    const bodySerializer = () => toJson({ ...request, cases: [call] });
    return this.reply(this.client.POST("/v1/inspect", { body: request, bodySerializer, signal }));
  }

  recommend(body: Schemas["RecommendRequest"]) {
    return this.reply(this.client.POST("/v1/recommend", { body }));
  }

  kernel(body: Schemas["KernelRequest"]) {
    return this.reply(this.client.POST("/v1/kernel", { body }));
  }

  private async reply<Reply>(call: Promise<Answer<Reply>>): Promise<Reply> {
    const { data, error, response } = await call.catch(() => {
      throw new Unreachable(this.server);
    });
    if (data !== undefined) return data;
    const faults = Array.isArray(error?.detail) ? error.detail.map(describe) : [];
    const words = faults.join("; ") || `${this.server} answered with status ${response.status}`;
    throw new Refused(response.status, words);
  }
}

function describe(fault: Schemas["Fault"]): string {
  const field = fault.loc.filter((part) => part !== "body").join(".");
  return field ? `${field}: ${fault.msg}` : fault.msg;
}
