"""`fp16=True` for a model whose weights are loaded as float16.

Mixed precision keeps float32 weights and scales the loss. Given float16 weights, the scaler raises
"Attempting to unscale FP16 gradients" at the first update. Load the model in float32, or use `bf16`.

Adapters, quantised models and DeepSpeed are not affected. The finding is a warning, as code that steplint
does not follow may convert the weights. It needs a GPU, so it was read in torch's source, not recorded.

## Example

```python
import torch
from transformers import AutoModelForCausalLM, Trainer, TrainingArguments

model = AutoModelForCausalLM.from_pretrained("gpt2", dtype=torch.float16)
Trainer(model=model, args=TrainingArguments("out", fp16=True), train_dataset=train).train()
```

Use instead:

```python
import torch
from transformers import AutoModelForCausalLM, Trainer, TrainingArguments

model = AutoModelForCausalLM.from_pretrained("gpt2", dtype=torch.float32)
Trainer(model=model, args=TrainingArguments("out", fp16=True), train_dataset=train).train()
```
"""

from steplint.model.value import Opaque
from steplint.rules.support.context import Findings, RuleContext

_HALF = ("torch.float16", "torch.half", "float16")
_QUANTISED = ("quantization_config", "load_in_8bit", "load_in_4bit")


def check(context: RuleContext) -> Findings:
    fp16, model, launch = context.switched_on("fp16"), context.bare_model, context.declaration.launch
    if not (fp16 and model):
        return
    sharded = any(name in context.arguments for name in ("deepspeed", "fsdp"))
    if sharded or (launch and launch.launcher in ("deepspeed", "accelerate")):
        return
    if any(name in model.keywords for name in _QUANTISED):
        return
    dtype = model.keywords.get("dtype") or model.keywords.get("torch_dtype")
    if dtype and (dtype.value.name if isinstance(dtype.value, Opaque) else dtype.value) in _HALF:
        message = (
            "fp16 is on and the weights are loaded as float16, so the gradient scaler raises at the first "
            "update. Load them as float32, or use bf16."
        )
        yield context.warn(message, fp16, dtype.span)
