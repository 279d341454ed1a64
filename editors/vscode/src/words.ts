/** Replies put into words. */

import { attributesText, caseSummary, toJson } from "./cases";
import type { CaseRun } from "./operator";
import type { Report, Schemas } from "./service";
import type { TilingValue } from "./tiling";

const SHOWN_FIELDS = 60;
const SHOWN_CASE_CHARACTERS = 44;
const COSTLY_SHARE = 0.01;

/** Markdown that shows the text as it is. */
function plain(text: string): string {
  return text.replace(/[!-/:-@[-`{-~]/g, "\\$&").replace(/\s+/g, " ");
}

/** In a message or a prompt, `[words](target)` is a link, and a reply must not make one. */
export function withoutLinks(text: string): string {
  return text.replaceAll("](", "] (");
}

function valueText(value: Schemas["CopyField"]["value"]): string {
  return Array.isArray(value) ? `[${value.map(valueText).join(", ")}]` : String(value ?? "unknown");
}

export function copyMarkdown(call: Schemas["CopyCall"], inCase?: CaseRun): string {
  const path = call.src && call.dst ? `: ${call.src} → ${call.dst}`.toUpperCase() : "";
  const moved = call.moved_bytes === null ? "an unknown size" : `**${call.moved_bytes} B**`;
  const rows = call.fields.map(
    ({ name, value, unit }) =>
      `| ${plain(name)} | **${plain(valueText(value))}** | &emsp;${plain(unit)} |`,
  );
  const advice = inCase ? "" : ": give the missing `tilewright.values`, or choose a case";
  return [
    `**${plain(call.api)}**${plain(path)}, moves ${moved} on its first run`,
    ...(rows.length ? ["", "| Field | Value | &emsp;Unit |", "|:--|--:|:--|", ...rows] : []),
    ...(call.checked ? [] : ["", `Not fully checked${advice}.`]),
    ...(inCase ? ["", caseMarkdown(inCase)] : []),
  ].join("\n");
}

export function tilingMarkdown(values: TilingValue[], inCase: CaseRun): string {
  const lines = values.slice(0, SHOWN_FIELDS).map(({ path, text, isApproximate }) => {
    const name = plain(path.replace(/^tiling_data/, "TilingData"));
    return `${name} = **${plain(text)}**${isApproximate ? " (approximate)" : ""}  `;
  });
  const more = values.length > SHOWN_FIELDS ? [`and ${values.length - SHOWN_FIELDS} more`] : [];
  return [...lines, ...more, "", caseMarkdown(inCase)].join("\n");
}

function caseMarkdown(inCase: CaseRun): string {
  return plain([`For ${caseSummary(inCase.call)}.`, ...hostDoubts(inCase)].join(" "));
}

function hostDoubts({ isSaved, isStale }: CaseRun): string[] {
  if (isStale && isSaved)
    return ["Stale: the chip or the host code has changed since this saved case was chosen."];
  if (isStale) return ["Stale: the host has changed. It runs again when its files are saved."];
  return isSaved
    ? [
        "The host's values are from a file, and are valid only for the chip and the host code that made them.",
      ]
    : [];
}

function duration(timeUs: number): string {
  return `${timeUs.toFixed(timeUs >= 10 ? 1 : 2)} us`;
}

/** The time, each reason to doubt it, and the case as it was read. */
export function caseParts(inCase: CaseRun, { coverage }: Report): string[] {
  const summary = caseSummary(inCase.call);
  const isLong = summary.length > SHOWN_CASE_CHARACTERS;
  return [
    inCase.estimate ? duration(inCase.estimate.time_us) : "no time",
    ...(inCase.isStale ? ["stale"] : inCase.isSaved ? ["saved host"] : []),
    ...(coverage?.complete ? [] : [coverage?.copies_checked ? "partly checked" : "not checked"]),
    isLong ? `${summary.slice(0, SHOWN_CASE_CHARACTERS)}…` : summary,
  ];
}

export function caseDetails(inCase: CaseRun): string[] {
  const { call, estimate } = inCase;
  const { tiling_key, block_dim, fault } = call.host ?? {};
  const range = estimate?.interval_us.map(duration).join(" to ");
  return [
    [caseSummary(call), attributesText(call)].filter(Boolean).join("; "),
    ...hostDoubts(inCase),
    fault ?? `Tiling key ${toJson(tiling_key)}, blockDim ${toJson(block_dim)}`,
    ...(estimate
      ? [
          `Predicted: ${duration(estimate.time_us)} (80%: ${range}; evidence: ${estimate.evidence})`,
          `Bottleneck: ${estimate.bottleneck}. The launch and moving its bytes need ${duration(estimate.floor_us)}.`,
          ...(estimate.notes ?? []),
        ]
      : [`No time is predicted: ${inCase.reason}.`]),
    ...inCase.notes,
  ];
}

/** The lines of one file that take at least 1% of the time. Doubts come first: a hint may be cut. */
export function lineTimes({ estimate, isStale }: CaseRun, path: string) {
  if (!estimate) return [];
  const costly = estimate.lines.filter(
    (e) => e.path === path && e.us >= COSTLY_SHARE * estimate.time_us,
  );
  return [...new Set(costly.map(({ line }) => line))].map((line) => {
    const parts = costly.filter((each) => each.line === line);
    const isGuess = estimate.unpriced.some((each) => each.path === path && each.line === line);
    const times = parts.map(({ us, pipe }) => `${duration(us)} on ${pipe}`).join(", ");
    const calls = [...new Set(parts.map(({ calls, call }) => `${calls} × ${call}`))].join(", ");
    return {
      line,
      label: `${isStale ? "stale: " : ""}${isGuess ? "a guess: " : ""}${times}`,
      details: `${calls} on the slowest core, including the waits for memory. The times of different pipes overlap.`,
    };
  });
}

/** The parts of the reply of `tilewright optimize` that are used. */
export interface Optimization {
  current: { time_us: number | null; infeasible?: string };
  best: { time_us: number | null; infeasible?: string };
  diff: string;
  warnings: string[];
  notes: string[];
}

export function optimizationSummary({ current, best, diff }: Optimization): string {
  const [from, to] = [current, best].map(({ time_us: us }) =>
    us === null ? "no time" : duration(us),
  );
  if (best.infeasible)
    return `No feasible values were found. The current ones fail: ${best.infeasible}`;
  const advice = "The kernel's results were not computed, so run your accuracy test.";
  return diff
    ? `Predicted: from ${from} to ${to}. ${advice}`
    : `No change is advised. Predicted: ${from}.`;
}

/** `patch` passes over the comments before the diff. */
export function optimizationText(reply: Optimization): string {
  const warnings = reply.warnings.map((warning) => `Warning: ${warning}`);
  const comments = [optimizationSummary(reply), ...warnings, ...reply.notes];
  return comments.map((each) => `# ${each.replace(/\s+/g, " ")}\n`).join("") + reply.diff;
}

const kib = (bytes: number) => String(Math.round(bytes / 102.4) / 10);

/** The coverage, and the UB of the fullest kernel. */
export function statusParts(report: Report): string[] {
  const { coverage } = report;
  const [fullest] = [...(report.budgets ?? [])].sort((a, b) => b.used_bytes - a.used_bytes);
  const parts = coverage ? [`${coverage.copies_checked}/${coverage.copies_seen} copies`] : [];
  if (!fullest) return parts;
  const bound = fullest.complete ? "" : "≥ ";
  return [...parts, `UB ${bound}${kib(fullest.used_bytes)}/${kib(fullest.usable_bytes)} KiB`];
}

export function statusDetails(report: Report): string[] {
  const budgets = (report.budgets ?? []).flatMap((budget) => [
    `${budget.kernel}: ${budget.complete ? "" : "at least "}${budget.used_bytes} of ${budget.usable_bytes} B of UB`,
    ...budget.buffers.map(
      (each) => `  ${each.name}: ${each.buffers ?? "?"} × ${each.buffer_bytes ?? "?"} B`,
    ),
  ]);
  return [
    ...(report.coverage ? [report.coverage.summary] : []),
    ...budgets,
    ...(report.assumptions ?? []),
  ];
}

/** The parts of a recommendation that are put into words. */
interface Advice {
  tiling: { tile?: number[] | null; single_core?: number[] | null; cores?: number | null };
  estimate: { time_us: number; evidence: string };
  copies: { operand: string; extent: number[]; source: { ascend_c: string } }[];
}

export function adviceSummary({ tiling, estimate }: Advice): string {
  const tile = (tiling.tile ?? tiling.single_core ?? []).join(" x ");
  const cores = `${tiling.cores} ${tiling.cores === 1 ? "core" : "cores"}`;
  return `Tile ${tile} on ${cores}: about ${estimate.time_us.toFixed(1)} us (evidence: ${estimate.evidence})`;
}

export function copiesSource(advice: Advice): string {
  const copies = advice.copies.map(
    (copy) => `// ${copy.operand}, tile ${copy.extent.join(" x ")}\n${copy.source.ascend_c.trim()}`,
  );
  return `${[`// ${adviceSummary(advice)}`, ...copies].join("\n\n")}\n`;
}
