/** The service counts from 1, in characters. VS Code counts from 0, in UTF-16 units. */

export interface Span {
  line?: number | null;
  column?: number | null;
  end_line?: number | null;
  end_column?: number | null;
}

export function linesOf(text: string): string[] {
  return text.split(/\r\n|\r|\n/);
}

/** As `vscode.Range` takes it. A span without an end runs to the end of its line. */
export function coordinates(
  lines: readonly string[],
  span: Span,
): [number, number, number, number] {
  const line = (span.line ?? 1) - 1;
  const endLine = (span.end_line ?? line + 1) - 1;
  const units = (at: number, column: number) =>
    [...(lines[at] ?? "")].slice(0, column - 1).join("").length;
  return [
    line,
    units(line, span.column ?? 1),
    endLine,
    units(endLine, span.end_column ?? Infinity),
  ];
}
