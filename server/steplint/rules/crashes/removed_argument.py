"""An argument that the project's release no longer has.

Tutorials outlive the libraries: `evaluation_strategy` went in transformers 4.51, `overwrite_output_dir` and
`Trainer(tokenizer=)` in 5.0, `warmup_ratio` and `logging_dir` in 5.15. TRL moved `dataset_text_field` from
the trainer to its config, and renamed `max_seq_length`. Unsloth translates TRL's old names, so its runs get
no finding for them. Nor does code that asks the library which name to use, or falls back on `TypeError`.

It is an error when the release is known, and a warning when it is assumed. If the project uses an older one,
pin it or say so: `# steplint: transformers=4.46`.

In a section of a project's own config, with no code in sight, it is a warning, or information beside keys
that no Trainer has. `--fix` leaves such a key alone, as the code may look it up by name.

`--fix` applies a plain rename. It turns `warmup_ratio` into `warmup_steps`, or removes an argument that did
nothing, only when the release is known.

## Example

```python
# steplint: transformers=4.51
from transformers import TrainingArguments

args = TrainingArguments("out", evaluation_strategy="epoch")
```

Use instead:

```python
# steplint: transformers=4.51
from transformers import TrainingArguments

args = TrainingArguments("out", eval_strategy="epoch")
```
"""

from steplint.rules.support.context import Findings, RuleContext
from steplint.rules.support.replacements import replacement
from steplint.rules.support.unknown_names import unknown_names


def check(context: RuleContext) -> Findings:
    context = context.for_names
    for found in unknown_names(context):
        if found.kind == "removed":
            when = f" in {found.library} {found.boundary}".removesuffix(".0") if found.boundary else ""
            advice, fixes = replacement(context, found.argument, found.accepted)
            message = (
                f"{found.argument.name} was removed from {found.owner}{when}, "
                f"so on {context.library(found.library)} {found.consequence}. {advice}"
            )
            yield context.finding(found.severity, message, found.argument, fixes=fixes)
