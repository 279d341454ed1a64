// Numbers as an engineer reads them.

export const whole = (value) => value.toLocaleString("en-US");
export const rounded = (value) => value.toLocaleString("en-US", { maximumSignificantDigits: 3 });
export const percent = (share) =>
  share > 0 && share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`;
export const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
export const sizes = (shape) => shape.join(" × ");

export function duration(us) {
  if (us >= 1e6) return `${rounded(us / 1e6)} s`;
  return us >= 1e3 ? `${rounded(us / 1e3)} ms` : `${rounded(us)} us`;
}

export const bytes = (count) =>
  count < 1024 ? `${count} B` : `${whole(Number((count / 1024).toFixed(1)))} KiB`;

/** With an SI prefix, as in 1.5G. */
export function compact(value) {
  const power = Math.max(0, Math.min(5, Math.floor(Math.log10(value) / 3 + 1e-9)));
  return rounded(value / 1000 ** power) + ["", "k", "M", "G", "T", "P"][power];
}

/** How a time differs from the best. */
export function against(us, bestUs) {
  const change = Math.round(1000 * (us / bestUs - 1)) / 10;
  if (!change) return "the same time";
  if (change >= 100) return `${rounded(us / bestUs)}× the time`;
  return `${Math.abs(change)}% ${change > 0 ? "slower" : "faster"}`;
}

function describeCut({ tile, block_q, block_kv, pipeline_depth, single_core, base }) {
  if (tile) return `tile ${sizes(tile)}`;
  if (block_q) return `blocks of ${sizes([block_q, block_kv])}, depth ${pipeline_depth}`;
  return `${sizes(single_core.slice(0, 2))} per work item, base ${sizes(base)}`;
}

export function describeTiling(tiling) {
  const buffers = tiling.buffers && counted(tiling.buffers, "buffer");
  return [describeCut(tiling), counted(tiling.cores, "core"), buffers].filter(Boolean).join(", ");
}

/** A workload as the service read it. */
export function describeWorkload({ op, dtype, ...keys }) {
  const text = (value) => (typeof value === "object" ? JSON.stringify(value) : `${value}`);
  const parts = Object.entries(keys).map(([key, value]) => `${key} ${text(value)}`);
  return `Read as ${op} of ${dtype}: ${parts.join("; ").replace(/,(?! )/g, ", ")}`;
}
