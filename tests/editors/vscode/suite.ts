/** Tests that share one editor, which takes a while to start. */

import { after, before, test } from "node:test";
import type { Editor } from "./editor";
import type { Window } from "./window";

type Check = (window: Window) => Promise<void>;

/** A failed test leaves a screenshot in build/screenshots. With a reason to `skip`, nothing is started. */
export function suite(editor: Editor, skip?: string): (name: string, check: Check) => void {
  let window: Window;
  if (!skip) before(async () => (window = await editor.start()));
  after(() => editor.stop());
  return (name, check) =>
    void test(name, { skip }, async () => {
      try {
        await check(window);
      } catch (error) {
        await window.page.screenshot({ path: `build/screenshots/${name.replace(/\W+/g, "-")}.png` });
        throw error;
      } finally {
        await window.reset();
      }
    });
}

/** 7,000 examples of this make 545 steps before transformers 4.52 and 550 from it, as recorded. */
const RUN = [
  'output_dir="out"',
  "per_device_train_batch_size=4",
  "gradient_accumulation_steps=16",
  "num_train_epochs=5",
];

export function script(facts: string, ...more: string[]): string {
  const lines = [...RUN, ...more].map((argument) => `    ${argument},\n`).join("");
  return `from transformers import TrainingArguments\n\n# steplint: ${facts}\nargs = TrainingArguments(\n${lines})\n`;
}

export function recipe(facts: string): string {
  return `# steplint: ${facts}\n${RUN.join("\n").replaceAll("=", ": ")}\n`;
}

export const MODEL = JSON.stringify({
  model_type: "gpt2",
  vocab_size: 50257,
  n_positions: 1024,
  n_embd: 768,
  n_layer: 12,
  n_head: 12,
});

/** Of the model whose config is at gpt2/config.json. */
export const FINE_TUNING = `from transformers import AutoModelForCausalLM, Trainer, TrainingArguments

model = AutoModelForCausalLM.from_pretrained("gpt2")
# steplint: examples=6400 length=1024 devices=1 transformers=5.17
args = TrainingArguments(
    per_device_train_batch_size=32,
    gradient_accumulation_steps=1,
    num_train_epochs=3,
    save_steps=100,
    bf16=True,
)
Trainer(model, args, train_dataset=data).train()
`;
