/** Wires the parts together. The extension shows what the server says and computes nothing. */

import * as vscode from "vscode";
import { registerMeasuring } from "./measure";
import { registerPages } from "./pages";
import { registerPrompts } from "./prompts";
import { RunPlanPanel } from "./runPlan";
import { PythonSelection } from "./selection";
import { Server } from "./server";
import { showStatus } from "./status";

let running: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel("steplint", { log: true });
  const selection = new PythonSelection(log);
  const server = new Server(context, selection, log);
  running = server;
  context.subscriptions.push(
    log,
    selection,
    showStatus(server),
    registerPrompts(server),
    registerMeasuring(server),
    registerPages(server, context.extensionUri),
    new RunPlanPanel(server, context.extensionUri),
    vscode.commands.registerCommand("steplint.restart", () => server.restart()),
    vscode.commands.registerCommand("steplint.showLog", () => log.show()),
    vscode.commands.registerCommand("steplint.openExample", () => openExample(context.extensionUri)),
    selection.onDidChange(() => server.settingsChanged()),
    vscode.workspace.onDidGrantWorkspaceTrust(() => server.restart()),
    vscode.workspace.onDidChangeConfiguration(async (change) => {
      if (change.affectsConfiguration("steplint.serverPython")) await server.restart();
      else if (change.affectsConfiguration("steplint")) await server.settingsChanged();
    }),
  );
  void server.restart();
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}

/** As an unsaved copy, so that it can be edited freely. */
async function openExample(extension: vscode.Uri): Promise<void> {
  const bytes = await vscode.workspace.fs.readFile(
    vscode.Uri.joinPath(extension, "walkthrough", "example.py"),
  );
  const content = new TextDecoder().decode(bytes);
  const document = await vscode.workspace.openTextDocument({ language: "python", content });
  await vscode.window.showTextDocument(document, vscode.ViewColumn.Beside);
}
