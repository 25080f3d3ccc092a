import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import * as path from "node:path";
import { Editor } from "./editor";
import { recipe, suite } from "./suite";

const editor = new Editor({ trusted: false });
const mark = path.join(editor.root, "started");

// A stranger's repository: each of these leaves the mark if it is ever imported or started.
for (const name of ["yaml.py", "json.py", "sitecustomize.py", "steplint/__init__.py"]) {
  editor.write(name, `open(${JSON.stringify(mark)}, "w")\n`);
}
for (const name of ["python", "python3", ".venv/bin/python", ".venv/bin/python3"]) {
  editor.write(name, `#!/bin/sh\n: > "${mark}"\n`, 0o755);
}
const python = path.join(editor.workspace, ".venv/bin/python");
editor.write(".venv/pyvenv.cfg", "version = 3.12.1\n");
editor.write(
  ".venv/lib/python3.12/site-packages/transformers-4.17.0.dist-info/METADATA",
  "Name: transformers\nVersion: 4.17.0\n",
);
editor.write(
  ".vscode/settings.json",
  JSON.stringify({ "steplint.python": python, "steplint.serverPython": python }),
);
editor.write("recipe.yaml", recipe("examples=7000 devices=1"));
editor.write(
  "train.py",
  `from transformers import Trainer, TrainingArguments
open(${JSON.stringify(mark)}, "w")
Trainer(model, TrainingArguments("out", num_train_epochs=1), train_dataset=data).train()
`,
);
// As if VS Code had been started from a shell with that environment active.
editor.environment.PATH = [path.dirname(python), ".", editor.workspace, process.env.PATH].join(
  path.delimiter,
);
editor.environment.PYTHONPATH = editor.workspace;

const test = suite(editor);

test("an untrusted workspace gets hints, and none of its code runs", async (window) => {
  await window.page.locator(".statusbar-item", { hasText: "Restricted Mode" }).waitFor();
  await window.open("recipe.yaml");
  await window.sees("545 steps");
  assert.ok(!existsSync(mark));
});

test("an untrusted workspace is not offered a measurement", async (window) => {
  await window.open("train.py");
  await window.sees("? steps · set");
  assert.equal(await window.line("measure").count(), 0);
  assert.ok(!existsSync(mark));
});
