"""A run whose estimated peak does not fit the GPU that you named.

It is checked only where `gpu_memory` is given, and reported only when the [estimate](../memory.md) exceeds
it by more than the measured error, with room for the allocator and for CUDA itself. The fix takes the largest
batch per device that fits, and keeps the effective batch and the total. It is information when a
`device_map` may spread the model over more GPUs than are known.

With `gpt2/config.json` holding
`{"model_type": "gpt2", "vocab_size": 50257, "n_positions": 1024,
"n_embd": 768, "n_layer": 12, "n_head": 12}`:

## Example

```python
# steplint: gpu_memory=16 length=1024 devices=1 transformers=5.17
from transformers import AutoModelForCausalLM, Trainer, TrainingArguments

model = AutoModelForCausalLM.from_pretrained("gpt2")
args = TrainingArguments("out", per_device_train_batch_size=32)
Trainer(model, args, train_dataset=train).train()
```

Use instead:

```python
# steplint: gpu_memory=16 length=1024 devices=1 transformers=5.17
from transformers import AutoModelForCausalLM, Trainer, TrainingArguments

model = AutoModelForCausalLM.from_pretrained("gpt2")
args = TrainingArguments("out", per_device_train_batch_size=4, gradient_accumulation_steps=8)
Trainer(model, args, train_dataset=train).train()
```
"""

from dataclasses import replace

from steplint.frameworks.recognition import BATCH
from steplint.memory.origins import Caveat
from steplint.model.finding import Severity
from steplint.rules.support.context import Findings, RuleContext
from steplint.rules.support.splits import fit_fix
from steplint.runs.memory import cannot_fit, fitting, memory_of, savings
from steplint.text.phrases import number, size


def check(context: RuleContext) -> Findings:
    run, card = context.run, context.run.facts.gpu_memory
    if not (card and card.value and context.may_train and cannot_fit(run, card.value)):
        return
    if context.switched_on("auto_find_batch_size"):
        return
    memory, fix = memory_of(run), fit_fix(run, context.files)
    if fix:
        advice = "Lower the batch per device and accumulate more."
    elif split := fitting(run, card.value, same_total=False):
        change = "" if fitting(run, card.value) else ", but changes the total steps"
        advice = f"Batch {split.batch} × accumulation {split.accumulation} would fit{change}."
    else:
        advice = next((f"What would lower it most: {each.origin}." for each in savings(run)), "")
    message = (
        f"A step takes about {size(memory.peak.value or 0)} {memory.peak.origin}, "
        f"so it runs out of memory on {number(card.value)} GiB. {advice}"
    )
    may_spread = any(each.kind is Caveat.SPREAD for each in memory.caveats)
    is_one_gpu = run.facts.devices.value == 1 and not run.facts.devices.assumes
    severity = Severity.INFORMATION if may_spread and not is_one_gpu else Severity.WARNING
    finding = context.finding(severity, message.strip(), BATCH, fixes=(fix,) if fix else ())
    yield replace(finding, related=((card.span, "gpu_memory is set here"),) if card.span else ())
