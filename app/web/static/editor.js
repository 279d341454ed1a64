// A text area with line numbers. Lines and columns count from 1, in characters, as findings do.

import { fill, html } from "./dom.js";

const SEVERITIES = ["note", "warning", "error"];

export class Editor {
  constructor(area, gutter) {
    Object.assign(this, { area, gutter });
    area.addEventListener("scroll", () => (gutter.scrollTop = area.scrollTop));
  }

  /** Number the lines, and colour each by its worst finding. */
  mark(findings) {
    const worstLast = SEVERITIES.flatMap((each) => findings.filter((f) => f.severity === each));
    const marks = new Map(worstLast.map(({ line, severity }) => [line, `is-${severity}`]));
    const number = (_, index) => html("div", { class: marks.get(index + 1) }, `${index + 1}`);
    fill(this.gutter, this.area.value.split("\n").map(number));
    this.gutter.scrollTop = this.area.scrollTop;
  }

  select({ line, column, end_line, end_column }) {
    const end = this.#offset(end_line ?? line, end_column ?? Infinity);
    this.area.focus();
    this.area.setSelectionRange(this.#offset(line, column ?? 1), end);
    const lineHeight = this.gutter.firstChild.offsetHeight;
    this.area.scrollTop = line * lineHeight - this.area.clientHeight / 2;
  }

  /** The text with a fix's edits made. */
  edited(edits) {
    const spans = edits.map((edit) => ({
      start: this.#offset(edit.line, edit.column),
      end: this.#offset(edit.end_line, edit.end_column),
      text: edit.text,
    }));
    return spans
      .sort((a, b) => b.start - a.start)
      .reduce(
        (all, { start, end, text }) => all.slice(0, start) + text + all.slice(end),
        this.area.value,
      );
  }

  #offset(line, column) {
    const lines = this.area.value.split("\n");
    const before = lines.slice(0, line - 1).reduce((sum, each) => sum + each.length + 1, 0);
    return before + [...(lines[line - 1] ?? "")].slice(0, column - 1).join("").length;
  }
}
