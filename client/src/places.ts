/** The documents that steplint reads, and where the user is in them. */

import * as vscode from "vscode";
import type { Place } from "./protocol";

const LANGUAGES = ["python", "yaml", "json", "jsonc", "shellscript", "makefile"];
const SETTLE_MS = 100;

export const DOCUMENTS = [
  ...LANGUAGES.flatMap((language) => ["file", "untitled"].map((scheme) => ({ scheme, language }))),
  ...["python", "shellscript"].map((language) => ({ notebook: "jupyter-notebook", language })),
  { scheme: "file", pattern: "**/*.toml" },
];

function isRead(document: vscode.TextDocument): boolean {
  const selector = DOCUMENTS.map((filter) =>
    "notebook" in filter ? { notebookType: filter.notebook, language: filter.language } : filter,
  );
  return vscode.languages.match(selector, document) > 0;
}

export function placeIn(editor: vscode.TextEditor | undefined): Place | undefined {
  if (!editor || !isRead(editor.document)) return undefined;
  return { uri: editor.document.uri.toString(), line: editor.selection.active.line };
}

/** The cursor's place; while a panel has the focus, that of the editor beside it. */
export function currentPlace(): Place | undefined {
  const { activeTextEditor, visibleTextEditors } = vscode.window;
  return activeTextEditor ? placeIn(activeTextEditor) : visibleTextEditors.map(placeIn).find(Boolean);
}

/** Calls `listener` once the cursor, the text and the server's `answers` have all stopped changing. */
export function onDidSettle(answers: vscode.Event<void>, listener: () => unknown): vscode.Disposable {
  let timer: NodeJS.Timeout | undefined;
  const postpone = () => {
    clearTimeout(timer);
    timer = setTimeout(listener, SETTLE_MS);
  };
  return vscode.Disposable.from(
    answers(postpone),
    vscode.window.onDidChangeActiveTextEditor(postpone),
    // The log is a document too, and a request may write to it.
    vscode.window.onDidChangeTextEditorSelection(
      ({ textEditor }) => isRead(textEditor.document) && postpone(),
    ),
    vscode.workspace.onDidChangeTextDocument(({ document }) => isRead(document) && postpone()),
    { dispose: () => clearTimeout(timer) },
  );
}
