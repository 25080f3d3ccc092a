/** From a click to the hint, with the real libraries of the Python that STEPLINT_TEST_PYTHON names. */

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import * as path from "node:path";
import { Editor } from "./editor";
import { suite } from "./suite";
import { PATIENCE_MS } from "./window";

const PYTHON = process.env.STEPLINT_TEST_PYTHON;
/** Importing torch takes minutes on a busy machine. */
const IMPORTING = { timeout: 3 * PATIENCE_MS };
const SCRIPT = `import zlib
from datasets import Dataset
from transformers import GPT2Config, GPT2LMHeadModel, Trainer, TrainingArguments

# steplint: devices=1
args = TrainingArguments(
    "out",
    per_device_train_batch_size=2,
    num_train_epochs=2,
    save_strategy="no",
    report_to="none",
)
rows = [{"input_ids": [n, n], "labels": [n, n]} for n in range(90) if zlib.crc32(bytes(n)) % 3]
print("rows are ready")
model = GPT2LMHeadModel(GPT2Config(n_layer=1, n_embd=8, n_head=1, vocab_size=99))
trainer = Trainer(model, args, train_dataset=Dataset.from_list(rows))
trainer.train()
print("total", trainer.state.max_steps)
`;
const WAITING = `import time
from transformers import Trainer, TrainingArguments
args = TrainingArguments("out", num_train_epochs=1)
print("sleeping", "now")
time.sleep(3600)
Trainer(model, args, train_dataset=data).train()
`;

const editor = new Editor({
  files: { "train.py": SCRIPT, "waiting.py": WAITING },
  settings: { "steplint.python": PYTHON },
});
editor.environment.HF_HUB_OFFLINE = "1";
const test = suite(editor, PYTHON ? undefined : "STEPLINT_TEST_PYTHON is not set");

test("a click measures the run, and its total is that of a whole real run", async (window) => {
  await window.open("train.py");
  await window.replace("size=2", "4"); // unsaved, until it is measured
  const question = window.toast("will run your script");
  await window.follow("epochs · measure", question);
  assert.ok(!existsSync(path.join(editor.workspace, "steplint.lock")));
  await question.getByRole("button", { name: "Run it" }).click();
  await window.toast("Measuring train.py").waitFor();
  await window.line("Measured").waitFor(IMPORTING);
  await window.page.screenshot({ path: "build/screenshots/measured.png" });

  const options = {
    cwd: editor.workspace,
    env: editor.environment,
    encoding: "utf8",
    stdio: "pipe",
  } as const;
  const total = /total (\d+)/.exec(execFileSync(PYTHON ?? "", ["train.py"], options))?.[1];
  await window.sees(`${total} steps =`);
  await window.replace("range(90", "80");
  await window.sees("measure again");
});

test("the output shows, and cancelling ends the measurement", async (window) => {
  await window.open("waiting.py");
  const progress = window.toast("Measuring waiting.py");
  await window.command("steplint: Measure the run");
  const agree = window.toast("will run your script").getByRole("button", { name: "Run it" });
  await agree.or(progress).waitFor();
  if (await agree.isVisible()) await agree.click(); // where this test runs alone
  await window.line("sleeping now").waitFor(IMPORTING);
  await progress.getByRole("button", { name: "Cancel" }).click();
  await window.sees("was cancelled");
  await window.sees("steps · measure");
});
