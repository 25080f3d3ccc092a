/** What follows a look-up on the Hub: its reason for failing, or the offer to stop asking. */

import * as vscode from "vscode";
import type { LookedUp } from "./protocol";

const SETTING = "lookUpHubDatasets";
const OFFERED = "offeredToAlwaysLookUp";

export async function afterLookUp(
  { place, failure, isSize }: LookedUp,
  memory: vscode.Memento,
): Promise<void> {
  if (failure) {
    if (await vscode.window.showWarningMessage(`steplint: ${failure}`, ...(isSize ? ["Type the size"] : [])))
      await vscode.commands.executeCommand("steplint.setFact", { place, name: "examples" });
    return;
  }
  const settings = vscode.workspace.getConfiguration("steplint");
  if (settings.get(SETTING) || memory.get(OFFERED)) return;
  await memory.update(OFFERED, true);
  const question =
    "steplint can look up datasets' sizes and models' configs without a click. It sends only their names to the Hub.";
  if (await vscode.window.showInformationMessage(question, "Always look up"))
    await settings.update(SETTING, true, vscode.ConfigurationTarget.Global);
}
