import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import * as path from "node:path";
import { after, before } from "node:test";
import { Editor } from "./editor";
import { FINE_TUNING, MODEL, recipe, script, suite } from "./suite";

const FACTS = "examples=7000 devices=1 transformers=4.17";

const PAUSE_MS = 2000;

const PARSING = `from transformers import HfArgumentParser, TrainingArguments
(args,) = HfArgumentParser(TrainingArguments).parse_args_into_dataclasses()`;

function deepspeed(gpus: number): string {
  return `deepspeed --num_gpus ${gpus} shared.py --per_device_train_batch_size 4 --deepspeed zero.json\n`;
}

function onTheHub(name: string): string {
  const imports = "from datasets import load_dataset\nfrom transformers import Trainer";
  const data = `load_dataset("acme/${name}", split="train")`;
  return `${script("devices=1")}${imports}\nTrainer(model, args, train_dataset=${data}).train()\n`;
}

function notebook(...cells: string[]): string {
  return JSON.stringify({
    nbformat: 4,
    nbformat_minor: 4,
    metadata: { language_info: { name: "python" } },
    cells: cells.map((source) => ({
      cell_type: "code",
      source,
      metadata: {},
      outputs: [],
      execution_count: null,
    })),
  });
}

const editor = new Editor({
  settings: { "editor.codeActionsOnSave": { "source.fixAll.steplint": "explicit" } },
  files: {
    "train.py": script(FACTS, "warmup_ratio=0.1", "save_steps=100"),
    "no_size.py": script("devices=1 transformers=4.17"),
    "misspelt.py": script(FACTS, "warmup_ration=0.1"),
    "sizes.py": "BATCH = 4\n",
    "importing.py": `from sizes import BATCH\n${script(FACTS).replace("size=4", "size=BATCH")}`,
    "cells.ipynb": notebook("BATCH = 4", script(FACTS).replace("size=4", "size=BATCH")),
    "parsed.py": PARSING,
    "launch.sh": [
      "# steplint: examples=1025024 transformers=4.53",
      "GPUS=4",
      "torchrun --nproc_per_node $GPUS parsed.py \\",
      "  --per_device_train_batch_size 2 \\",
      "  --gradient_accumulation_steps 16 \\",
      "  --output_dir out",
    ].join("\n"),
    "made.py": PARSING,
    Makefile:
      "train:\n\ttorchrun --nproc_per_node 2 made.py --per_device_train_batch_size 4 --max_steps 70\n",
    "typed.py": script("examples=7040 devices=1 transformers=4.53", "seed=1"),
    "old.py": script("examples=7040 devices=1 transformers=4.53", 'evaluation_strategy="no"'),
    "assumed.py": script("examples=7040 devices=1", 'evaluation_strategy="no"', "seed=1"),
    "shared.py": PARSING,
    "small/run.sh": deepspeed(2),
    "large/run.sh": deepspeed(8),
    "zero.json": '{\n  "train_batch_size": "auto"\n}\n',
    ...Object.fromEntries(["gone", "first", "second"].map((name) => [`hub_${name}.py`, onTheHub(name)])),
    "recipe.yaml": recipe(FACTS),
    "tuning.py": FINE_TUNING,
    "gpt2/config.json": MODEL,
    "arguments.json":
      '{\n  "output_dir": "out",\n  "per_device_train_batch_size": 4,\n  "max_steps": 300\n}\n',
  },
});

/** A stand-in for the Hub's dataset viewer. */
const viewer = createServer((request, response) => {
  response.statusCode = request.url?.includes("gone") ? 404 : 200;
  const splits = [{ config: "default", split: "train", num_rows: 7000 }];
  response.end(JSON.stringify({ size: { splits }, partial: false }));
});
before(async () => {
  await once(viewer.listen(0, "127.0.0.1"), "listening");
  const address = `http://127.0.0.1:${(viewer.address() as AddressInfo).port}`;
  Object.assign(editor.environment, { STEPLINT_DATASET_VIEWER: address, HF_HUB_OFFLINE: "0", no_proxy: "*" });
});
after(() => viewer.close());
const test = suite(editor);

for (const [name, total] of Object.entries({ steps_545: "545", steps_605: "605", steps_24024: "24,024" })) {
  test(`the forum case shows ${total} steps in Python and YAML`, async (window) => {
    for (const file of [`${name}.py`, `${name}.yaml`]) {
      await window.open(file);
      await window.sees(`${total} steps`);
    }
  });
}

test("the hover derives the total", async (window) => {
  await window.open("train.py");
  const hover = await window.hover("num_train_epochs", "1,750");
  assert.match(await hover.innerText(), /109[^]*545/);
  await window.page.screenshot({ path: "build/screenshots/derivation.png" });
});

test("typing a batch size changes the hint", async (window) => {
  await window.open("train.py");
  await window.sees("effective batch 64");
  await window.replace("size=4", "8");
  await window.sees("effective batch 128");
});

test("the diagnostic shows, and its quick fix ends it", async (window) => {
  await window.open("train.py");
  const squiggle = window.page.locator(".squiggly-info");
  await squiggle.first().waitFor();
  await window.command("Go to Next Problem (Error, Warning, Info)");
  await window.page.locator(".marker-widget", { hasText: "uneven-batches" }).waitFor();
  await window.page.keyboard.press("Escape");
  await window.take("ControlOrMeta+.", /evenly/);
  await squiggle.first().waitFor({ state: "detached" });
  await window.line("effective batch 64").waitFor({ state: "detached" });
  await window.sees("effective batch");
});

test("a diagnostic's link opens the rule's page", async (window) => {
  await window.open("misspelt.py");
  const hover = await window.hover("warmup_ration", "unknown-argument");
  await hover.locator("a.code-link").click();
  await window.webview.getByRole("heading", { name: "unknown-argument" }).waitFor();
});

test("a click on a hint supplies the missing size", async (window) => {
  await window.open("no_size.py");
  await window.follow("set dataset size");
  await window.answer("How many examples", "7,000");
  await window.sees("examples=7");
  await window.sees("545 steps");
});

test("the status item shows the facts, and changes them", async (window) => {
  await window.open("recipe.yaml");
  await window.status.filter({ hasText: /1 GPU.*4\.17/ }).click();
  await window.choose("Set the transformers release");
  await window.answer("Which release", "4.53");
  await window.sees("550 steps");
  await window.status.filter({ hasText: "4.53" }).waitFor();
});

test("the effective batch size is kept on more devices", async (window) => {
  await window.open("recipe.yaml");
  await window.command("steplint: Keep the effective batch size on N devices");
  await window.answer("How many devices", "4");
  await window.sees("effective batch 64 = 4 × 4 × 4");
});

test("a notebook's hint follows another cell", async (window) => {
  await window.open("cells.ipynb");
  await window.sees("545 steps");
  await window.click("BATCH = 4");
  await window.replace("BATCH = 4", "8");
  await window.sees("effective batch 128");
});

test("a shell script's hint follows its variable", async (window) => {
  await window.open("launch.sh");
  await window.sees("24,024 steps");
  await window.replace("GPUS=4", "2");
  await window.sees("effective batch 64");
});

test("a JSON file of arguments and a Makefile have hints", async (window) => {
  await window.open("Makefile");
  await window.sees("batch 8 · 70 steps");
  await window.open("arguments.json");
  await window.sees("300 steps");
});

test("an unsaved change in one file reaches the hints of another", async (window) => {
  await window.open("importing.py");
  await window.sees("effective batch 64");
  await window.command("View: New Editor Group to the Right");
  await window.open("sizes.py");
  await window.replace("BATCH = 4", "8");
  await window.sees("effective batch 128");
});

test("a recipe's keys and choices are completed", async (window) => {
  await window.open("recipe.yaml");
  await window.sees("effective batch");
  await window.page.keyboard.press("ControlOrMeta+End");
  await window.page.keyboard.type("lr_sched");
  await window.take("Control+Space", "lr_scheduler_type");
  await window.sees("lr_scheduler_type:");
  await window.take("Control+Space", "cosine_with_restarts");
  await window.sees("lr_scheduler_type: cosine_with_restarts");
});

test("a schedule argument's hover has the plot", async (window) => {
  await window.open("train.py");
  const image = (await window.hover("warmup_ratio", "55")).locator("img");
  const width = await image.evaluate(async (plot: HTMLImageElement) => {
    await plot.decode();
    return plot.naturalWidth;
  });
  assert.ok(width > 300);
});

test("the run plan follows the edits", async (window) => {
  await window.open("recipe.yaml");
  await window.sees("545 steps");
  await window.command("steplint: Show run plan");
  await window.webview.locator("svg").waitFor();
  const row = (text: RegExp) => window.webview.locator("#devices tr", { hasText: text });
  await row(/Effective batch\s*64\s*128\s*256\s*512/).waitFor();
  await window.replace("size: 4", "8");
  await row(/Effective batch\s*128\s*256\s*512\s*1,024/).waitFor();
});

test("why explains a total from a progress bar", async (window) => {
  await window.open("recipe.yaml");
  await window.command("steplint: Why this many steps?");
  await window.answer("Type the total", "  2%|▏         | 10/550 [00:12<10:48,  1.20s/it]");
  await window.webview.getByText("4.52").first().waitFor();
  await window.page.locator(".tab", { hasText: "Why this many steps" }).click();
  await window.command("steplint: Why this many steps?");
  await window.answer("Type the total", "1635");
  await window.webview.getByText("1,635").first().waitFor();
  assert.equal(await window.page.locator(".editor-group-container").count(), 2);
  assert.equal(await window.page.locator(".tab").count(), 2);
});

test("the walkthrough's example has hints before it is saved", async (window) => {
  await window.command("steplint: Open an example");
  await window.sees("545 steps");
});

test("typing a value raises no error at any key, and a wrong one is marked afterwards", async (window) => {
  const { keyboard } = window.page;
  const errors = window.page.locator(".squiggly-error");
  /** False if a busy machine made a pause, after which an error is right. */
  async function typesQuietly(): Promise<boolean> {
    await window.reset();
    await window.open("typed.py");
    await window.sees("550 steps");
    await window.click("seed=1");
    await keyboard.press("End");
    await keyboard.press("Enter");
    let last = Date.now();
    for (const key of 'optim="adamw_torch') {
      const now = Date.now();
      await keyboard.type(key, { delay: 300 }); // as a person types, so that each key gets its answers
      const count = await errors.count();
      if (Date.now() - last > PAUSE_MS) return false;
      assert.equal(count, 0, `at ${key}`);
      last = now;
    }
    return true;
  }
  for (let attempts = 1; !(await typesQuietly()); attempts++) assert.ok(attempts < 10, "too busy to type");
  await keyboard.type("x");
  await errors.first().waitFor();
});

test("saving fixes a name for a known release, and leaves it for an assumed one", async (window) => {
  const saved = (name: string) => readFileSync(path.join(editor.workspace, name), "utf8");
  await window.open("assumed.py");
  await window.page.locator(".squiggly-warning").first().waitFor();
  await window.replace("seed=1", "2");
  await window.save();
  assert.match(saved("assumed.py"), /evaluation_strategy="no",\s+seed=2/);
  await window.open("old.py");
  await window.page.locator(".squiggly-error").first().waitFor();
  await window.replace("size=4", "8");
  await window.save();
  assert.match(saved("old.py"), /size=8[^]* eval_strategy="no"/);
});

test("a failed look-up gives its reason, and a way to type the size", async (window) => {
  await window.open("hub_gone.py");
  const toast = window.toast("does not have it");
  await window.follow("look up", toast);
  await toast.getByRole("button", { name: "Type the size" }).click();
  await window.answer("How many examples", "7000");
  await window.sees("550 steps");
});

// code-server's extensions run remotely, as over SSH, where a machine's settings are not the user's.
test("always look up is offered after a look-up, and then holds", async (window) => {
  await window.open("hub_first.py");
  const offer = window.toast("without a click");
  await window.follow("look up", offer);
  await window.sees("550 steps");
  await offer.getByRole("button", { name: "Always look up" }).click();
  await window.open("hub_second.py");
  await window.sees("acme/second");
  await window.sees("550 steps");
});

test("the memory hint leads to a batch that fits the card", async (window) => {
  await window.open("tuning.py");
  const hover = await window.hover("GiB per GPU", "Peak memory");
  await hover.getByText("Set the GPU's memory").click();
  await window.answer("How many GiB", "24");
  const warning = window.page.locator(".squiggly-warning").first();
  await warning.waitFor();
  await window.click("per_device_train");
  await window.take("ControlOrMeta+.", "Fit on 24 GiB");
  await warning.waitFor({ state: "detached" });
  await window.sees("effective batch 32 = 8 × 4");
});

test("the run plan fits a narrow panel", async (window) => {
  await window.page.setViewportSize({ width: 750, height: 800 });
  await window.open("tuning.py");
  await window.status.waitFor();
  await window.command("steplint: Show run plan");
  await window.webview.locator("img.narrow").waitFor();
  await window.webview.locator("#cards").waitFor();
  const widths = await window.webview
    .locator("html")
    .evaluate((page) => [page.scrollWidth, page.clientWidth]);
  await window.page.screenshot({ path: "build/screenshots/narrow-run-plan.png" });
  await window.page.setViewportSize({ width: 1280, height: 800 });
  assert.equal(widths[0], widths[1]);
});

test("the chosen launch survives a reload, and holds in the DeepSpeed config", async (window) => {
  await window.open("shared.py");
  await window.sees("batch 32");
  await window.command("steplint: Choose the launch command");
  await window.choose("small");
  await window.sees("batch 8");
  await window.reload("shared.py");
  await window.sees("batch 8");
  await window.open("zero.json");
  await window.sees("8 from the arguments");
});
