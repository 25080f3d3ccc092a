/** The run plan panel. The server draws it; it follows the edits and the cursor. */

import * as vscode from "vscode";
import { Pane } from "./pane";
import { currentPlace, onDidSettle, placeIn } from "./places";
import { type Place, runPlanRequest } from "./protocol";
import type { Server } from "./server";

const NO_RUN = "<p>Put the cursor in a file that sets up a training run.</p>";

export class RunPlanPanel implements vscode.Disposable {
  private readonly pane: Pane;
  private readonly subscription: vscode.Disposable;
  private place: Place | undefined;
  private latest = 0;

  constructor(
    private readonly server: Server,
    extension: vscode.Uri,
  ) {
    this.pane = new Pane("steplint.runPlan", extension);
    this.subscription = vscode.Disposable.from(
      vscode.commands.registerCommand("steplint.showRunPlan", (target?: { place?: Place }) =>
        this.show(target?.place),
      ),
      vscode.window.onDidChangeActiveTextEditor((editor) => this.follow(editor)),
      vscode.window.onDidChangeTextEditorSelection(({ textEditor }) => this.follow(textEditor)),
      onDidSettle(server.onDidChange, () => this.refresh()),
    );
  }

  private async show(place = currentPlace()): Promise<void> {
    this.place = place;
    this.pane.open("Run plan");
    await this.refresh();
  }

  private follow(editor: vscode.TextEditor | undefined): void {
    this.place = placeIn(editor) ?? this.place;
  }

  private async refresh(): Promise<void> {
    if (!this.pane.isOpen) return;
    const turn = ++this.latest;
    const plan = this.place && (await this.server.request(runPlanRequest, this.place));
    if (turn === this.latest)
      this.pane.write(plan ? `Run plan: ${plan.title}` : "Run plan", plan?.html ?? NO_RUN);
  }

  dispose(): void {
    this.subscription.dispose();
    this.pane.dispose();
  }
}
