"""A model loaded in 4 or 8 bits, with no adapters to train.

Quantised weights take no gradients, so the Trainer refuses the model as it is built. Add adapters with PEFT.

The finding is a warning, as code that steplint does not follow may add them. It needs a GPU, so it was read
in the source of transformers, not recorded.

## Example

```python
from transformers import AutoModelForCausalLM, BitsAndBytesConfig, Trainer, TrainingArguments

small = BitsAndBytesConfig(load_in_4bit=True)
model = AutoModelForCausalLM.from_pretrained("gpt2", quantization_config=small)
Trainer(model=model, args=TrainingArguments("out"), train_dataset=train).train()
```

Use instead:

```python
from peft import LoraConfig, get_peft_model
from transformers import AutoModelForCausalLM, BitsAndBytesConfig, Trainer, TrainingArguments

small = BitsAndBytesConfig(load_in_4bit=True)
model = get_peft_model(AutoModelForCausalLM.from_pretrained("gpt2", quantization_config=small), LoraConfig())
Trainer(model=model, args=TrainingArguments("out"), train_dataset=train).train()
```
"""

from steplint.model.value import Opaque
from steplint.rules.support.context import Findings, RuleContext


def check(context: RuleContext) -> Findings:
    if not (model := context.bare_model):
        return
    config = model.keywords.get("quantization_config")
    options = config.value.keywords if config and isinstance(config.value, Opaque) else model.keywords
    for name in ("load_in_4bit", "load_in_8bit"):
        if name in options and options[name].value is True:
            message = f"The model is loaded with {name} and has no adapters, so the Trainer raises. Add some."
            yield context.warn(message, context.keyword("model"), options[name].span)
