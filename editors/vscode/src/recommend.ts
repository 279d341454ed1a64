/** Ask for a workload, and put its recommendation into the editor. */

import * as vscode from "vscode";
import { Refused, type Service } from "./service";
import { type Connection, settingsFor } from "./settings";
import { adviceSummary, copiesSource, withoutLinks } from "./words";
import { readWorkload } from "./workload";

export type Product = "copies" | "kernel" | "tiling";

const PRODUCTS: (vscode.QuickPickItem & { product: Product })[] = [
  { product: "copies", label: "Insert its copies", description: "for each operand and tile shape" },
  { product: "kernel", label: "Insert its kernel", description: "complete, with the launch" },
  { product: "tiling", label: "Open it as a tiling file", description: "to save as *.tiling.json" },
];
const LAST_TYPED = "workload";
const EXAMPLE = "softmax 8192,4096 float16";
const SYNTAX = "OP SHAPE DTYPE, then any key=value, as in: matmul float16 m=512 n=4096 k=4096";

export class Recommender {
  constructor(
    private readonly connection: Connection,
    private readonly memory: vscode.Memento,
  ) {}

  /** Without `wanted`, the user sees the result first, and then chooses. */
  async run(wanted?: Product): Promise<void> {
    const editor = vscode.window.activeTextEditor;
    const service = await this.connection.service();
    const answer = await this.ask(service, settingsFor(editor?.document.uri).chip);
    if (!answer) return;
    const { workload, chip, best } = answer;
    const shown = { title: adviceSummary(best), placeHolder: best.why, ignoreFocusOut: true };
    const product = wanted ?? (await vscode.window.showQuickPick(PRODUCTS, shown))?.product;
    const request = { chip, workload, tiling: best.tiling };
    if (product === "copies") await insert(editor, copiesSource(best));
    if (product === "kernel")
      await insert(editor, (await service.kernel(request)).files[0]?.text ?? "");
    if (product === "tiling")
      await open("json", `${JSON.stringify({ version: 1, ...request }, null, 2)}\n`);
  }

  /** Asks again, with the reason, while the workload is refused. */
  private async ask(service: Service, chip: string) {
    for (let prompt = SYNTAX; ;) {
      const typed = await vscode.window.showInputBox({
        title: `Recommend a tiling for ${chip}`,
        value: this.memory.get(LAST_TYPED, EXAMPLE),
        prompt,
        ignoreFocusOut: true,
      });
      if (typed === undefined) return undefined;
      await this.memory.update(LAST_TYPED, typed);
      try {
        const workload = readWorkload(typed);
        const progress = { location: vscode.ProgressLocation.Window, title: "Searching tilings" };
        const reply = await vscode.window.withProgress(progress, () =>
          service.recommend({ chip, workload }),
        );
        return { workload, ...reply };
      } catch (error) {
        if (!(error instanceof SyntaxError || (error instanceof Refused && error.status === 422)))
          throw error;
        prompt = withoutLinks(error.message);
      }
    }
  }
}

async function open(language: string, content: string): Promise<void> {
  await vscode.window.showTextDocument(
    await vscode.workspace.openTextDocument({ language, content }),
  );
}

/** Above the cursor's line and indented as that is, or in a new document if no C++ is open. */
async function insert(editor: vscode.TextEditor | undefined, source: string): Promise<void> {
  if (!editor || !["c", "cpp"].includes(editor.document.languageId)) return open("cpp", source);
  const line = editor.document.lineAt(editor.selection.active);
  const indent = line.text.slice(0, line.firstNonWhitespaceCharacterIndex);
  const edit = new vscode.WorkspaceEdit();
  edit.insert(editor.document.uri, line.range.start, source.replace(/^(?=.)/gm, indent));
  await vscode.workspace.applyEdit(edit);
}
