/** Replies put into words. */

import type { Schemas } from "./service";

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

export function copyMarkdown(call: Schemas["CopyCall"]): string {
  const path = call.src && call.dst ? `: ${call.src} → ${call.dst}`.toUpperCase() : "";
  const moved = call.moved_bytes === null ? "an unknown size" : `**${call.moved_bytes} B**`;
  const rows = call.fields.map(
    ({ name, value, unit }) =>
      `| ${plain(name)} | **${plain(valueText(value))}** | &emsp;${plain(unit)} |`,
  );
  return [
    `**${plain(call.api)}**${plain(path)}, moves ${moved} on its first run`,
    ...(rows.length ? ["", "| Field | Value | &emsp;Unit |", "|:--|--:|:--|", ...rows] : []),
    ...(call.checked ? [] : ["", "Not fully checked: give the missing `tilewright.values`."]),
  ].join("\n");
}

const kib = (bytes: number) => String(Math.round(bytes / 102.4) / 10);

/** The coverage, and the UB of the fullest kernel. */
export function statusParts(report: Schemas["LintReport"]): string[] {
  const { coverage } = report;
  const [fullest] = [...(report.budgets ?? [])].sort((a, b) => b.used_bytes - a.used_bytes);
  const parts = coverage ? [`${coverage.copies_checked}/${coverage.copies_seen} copies`] : [];
  if (!fullest) return parts;
  const bound = fullest.complete ? "" : "≥ ";
  return [...parts, `UB ${bound}${kib(fullest.used_bytes)}/${kib(fullest.usable_bytes)} KiB`];
}

export function statusDetails(report: Schemas["LintReport"]): string[] {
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
