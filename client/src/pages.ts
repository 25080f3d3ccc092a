/** Markdown that the server writes, shown in one pane: `why` answers and rule pages. */

import * as vscode from "vscode";
import { Pane } from "./pane";
import { currentPlace } from "./places";
import { type Page, rulePageRequest, whyRequest } from "./protocol";
import type { Server } from "./server";

const NO_ANSWER = "The steplint server gave no answer. **steplint: Show log** says why.";

export function registerPages(server: Server, extension: vscode.Uri): vscode.Disposable {
  const pane = new Pane("steplint.page", extension);

  async function show(title: string, page: Page | null): Promise<void> {
    const html = await vscode.commands.executeCommand<string>(
      "markdown.api.render",
      page?.markdown ?? NO_ANSWER,
    );
    pane.open(title);
    pane.write(title, `<div class="page">${html}</div>`);
  }

  async function why(): Promise<void> {
    const editor = vscode.window.activeTextEditor;
    const place = currentPlace();
    const text = await vscode.window.showInputBox({
      title: "steplint: why this many steps?",
      prompt: "Type the total that you saw, or paste the Trainer's banner or a progress bar.",
      value: editor?.document.getText(editor.selection).replace(/\s+/g, " "),
      ignoreFocusOut: true,
    });
    if (text) await show("Why this many steps", await server.request(whyRequest, { text, place }));
  }

  return vscode.Disposable.from(
    pane,
    vscode.commands.registerCommand("steplint.why", why),
    vscode.commands.registerCommand("steplint.showRule", async (name: string) =>
      show(name, await server.request(rulePageRequest, { name })),
    ),
  );
}
