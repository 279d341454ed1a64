// A text area with line numbers. Lines and columns count from 1, in characters, as findings do.

import { fill, html } from "./dom.js";
import { worstByLine } from "./findings.js";

const BYTE_ORDER_MARK = "\ufeff";

export class Editor {
  constructor(area, gutter) {
    Object.assign(this, { area, gutter });
    area.addEventListener("scroll", () => (gutter.scrollTop = area.scrollTop));
  }

  get text() {
    return this.area.value;
  }

  /** The same text keeps the caret, and what Ctrl+Z can undo. */
  set text(text) {
    if (text !== this.text) this.area.value = text;
  }

  /** Number the lines, and colour each by its worst finding. */
  mark(findings) {
    const marks = worstByLine(findings);
    const number = (_, index) => html("div", { class: marks.get(index + 1) }, `${index + 1}`);
    fill(this.gutter, this.text.split("\n").map(number));
    this.gutter.scrollTop = this.area.scrollTop;
  }

  select({ line, column, end_line, end_column }) {
    const end = this.#offset(end_line ?? line, end_column ?? Infinity);
    this.area.focus();
    this.area.setSelectionRange(this.#offset(line, column ?? 1), end);
    this.#scrollTo(line);
  }

  /** Make a fix's edits as if they were typed at once, so that one Ctrl+Z undoes them. */
  apply(edits) {
    const spans = edits
      .map((edit) => ({
        start: this.#offset(edit.line, edit.column),
        end: this.#offset(edit.end_line, edit.end_column),
        text: edit.text,
      }))
      .sort((a, b) => a.start - b.start);
    const withGap = ({ end, text }, index) =>
      text + this.text.slice(end, spans[index + 1]?.start ?? end);
    const replacement = spans.map(withGap).join("");
    this.area.focus();
    this.area.setSelectionRange(spans[0].start, spans.at(-1).end);
    // Nothing else adds to the browser's own undo history.
    document.execCommand(replacement ? "insertText" : "delete", false, replacement);
    this.#scrollTo(edits[0].line);
  }

  #scrollTo(line) {
    this.area.scrollTop = line * this.gutter.firstChild.offsetHeight - this.area.clientHeight / 2;
  }

  /** A byte order mark is not a column. */
  #offset(line, column) {
    const start = this.text.startsWith(BYTE_ORDER_MARK) ? 1 : 0;
    const lines = this.text.slice(start).split("\n");
    const before = lines.slice(0, line - 1).reduce((sum, each) => sum + each.length + 1, start);
    return before + [...(lines[line - 1] ?? "")].slice(0, column - 1).join("").length;
  }
}
