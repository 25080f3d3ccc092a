"""`compute_metrics` on a language model, with nothing to shrink its logits.

The Trainer gathers the logits of the whole evaluation set before it calls `compute_metrics`: examples ×
tokens × vocabulary, or 50 GB for a thousand examples of 256 tokens with a vocabulary of 50,000. Memory runs
out at the first evaluation. `preprocess_logits_for_metrics` can reduce each batch to token ids first.

This is information, since a small evaluation set fits.

## Example

```python
from transformers import AutoModelForCausalLM, Trainer, TrainingArguments

model = AutoModelForCausalLM.from_pretrained("gpt2")
args = TrainingArguments("out", eval_strategy="epoch")
trainer = Trainer(model=model, args=args, eval_dataset=test, compute_metrics=lambda scores: {})
```

Use instead:

```python
from transformers import AutoModelForCausalLM, Trainer, TrainingArguments

model = AutoModelForCausalLM.from_pretrained("gpt2")
args = TrainingArguments("out", eval_strategy="epoch")
trainer = Trainer(
    model=model,
    args=args,
    eval_dataset=test,
    compute_metrics=lambda scores: {},
    preprocess_logits_for_metrics=lambda logits, labels: logits.argmax(-1),
)
```
"""

from steplint.rules.support.context import Findings, RuleContext

_LANGUAGE_MODELS = ("ForCausalLM", "ForMaskedLM", "LMHeadModel", "ForSeq2SeqLM", "FastLanguageModel")
_SHRINKING = ("predict_with_generate", "batch_eval_metrics", "prediction_loss_only")


def check(context: RuleContext) -> Findings:
    trainer, metrics, model = context.declaration.trainer, context.keyword("compute_metrics"), context.model
    if not (trainer and metrics and context.evaluates) or "prediction_step" in trainer.own_methods:
        return
    is_language_model = trainer.class_name == "trl.SFTTrainer" or (
        model and any(kind in model.name for kind in _LANGUAGE_MODELS)
    )
    is_whole = all(context.arguments.flag(name, False).value is False for name in _SHRINKING)
    if is_language_model and is_whole and context.lacks_keyword("preprocess_logits_for_metrics"):
        message = (
            "compute_metrics makes the Trainer keep the logits of the whole evaluation set, "
            "so a language model may run out of memory at its first evaluation. "
            "Reduce them with preprocess_logits_for_metrics."
        )
        yield context.note(message, metrics)
