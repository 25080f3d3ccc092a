/** Measuring, which runs the user's script: only on request, and only in a trusted workspace. */

import { stripVTControlCharacters } from "node:util";
import * as vscode from "vscode";
import { currentPlace } from "./places";
import type { Measuring, Place } from "./protocol";
import type { Server } from "./server";

const { executeCommand, registerCommand } = vscode.commands;

export function registerMeasuring(server: Server): vscode.Disposable {
  const output = vscode.window.createOutputChannel("steplint: measure");
  let finish: (() => void) | undefined;

  async function measure(place: Place | undefined, loadModel: boolean): Promise<void> {
    if (!vscode.workspace.isTrusted) {
      void vscode.window.showWarningMessage(
        "steplint: Measuring runs your script, so it needs a trusted workspace.",
      );
    } else if (!place) {
      void vscode.window.showInformationMessage("steplint sees no training run in this file.");
    } else {
      // The script runs as it is on disk. The server names a file that still differs.
      await vscode.workspace.saveAll(false);
      await executeCommand("steplint.runMeasurement", { place, loadModel });
    }
  }

  function begin(title: string): void {
    output.clear();
    output.show(true);
    const options = {
      title: `steplint: ${title}`,
      location: vscode.ProgressLocation.Notification,
      cancellable: true,
    };
    void vscode.window.withProgress(options, (_, token) => {
      token.onCancellationRequested(() => server.cancelMeasuring());
      return new Promise<void>((resolve) => (finish = resolve));
    });
  }

  function follow({ kind, text }: Measuring): void {
    if (kind === "began") return begin(text);
    // A progress bar draws over its line, which an output channel cannot do.
    if (kind === "output") return output.append(stripVTControlCharacters(text).replace(/\r\n?/g, "\n"));
    finish?.();
    output.appendLine(text);
    if (kind === "failed") void vscode.window.showErrorMessage(`steplint: ${text}`);
  }

  return vscode.Disposable.from(
    output,
    server.onMeasuring(follow),
    server.onDidChange(() => server.health !== "running" && finish?.()),
    registerCommand("steplint.measure", (target?: { place?: Place }) =>
      measure(target?.place ?? currentPlace(), false),
    ),
    registerCommand("steplint.measureWithWeights", () => measure(currentPlace(), true)),
  );
}
