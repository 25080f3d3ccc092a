/** One panel beside the editor, reused for whatever is shown next. Its pages have no scripts. */

import * as vscode from "vscode";

export class Pane implements vscode.Disposable {
  private readonly media: vscode.Uri;
  private panel: vscode.WebviewPanel | undefined;

  constructor(
    private readonly type: string,
    extension: vscode.Uri,
  ) {
    this.media = vscode.Uri.joinPath(extension, "media");
  }

  get isOpen(): boolean {
    return this.panel !== undefined;
  }

  open(title: string): void {
    if (!this.panel) {
      const beside = { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true };
      const options = { enableScripts: false, localResourceRoots: [this.media] };
      this.panel = vscode.window.createWebviewPanel(this.type, title, beside, options);
      this.panel.onDidDispose(() => (this.panel = undefined));
    }
    this.panel.reveal(undefined, true);
  }

  /** Does nothing once the user has closed it. */
  write(title: string, body: string): void {
    if (!this.panel) return;
    const { webview } = this.panel;
    const stylesheet = webview.asWebviewUri(vscode.Uri.joinPath(this.media, "panel.css"));
    this.panel.title = title;
    webview.html = `<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src ${webview.cspSource}">
<link rel="stylesheet" href="${stylesheet.toString()}">
</head>
<body>${body}</body>
</html>`;
  }

  dispose(): void {
    this.panel?.dispose();
  }
}
