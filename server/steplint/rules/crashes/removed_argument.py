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

from collections.abc import Iterator

from steplint.rules.support.context import Fault, RuleContext
from steplint.rules.support.replacements import succession
from steplint.rules.support.unknown_names import strays


def check(context: RuleContext) -> Iterator[Fault]:
    for stray in strays(context):
        if stray.kind == "removed":
            when = f" in {stray.library} {stray.boundary}".removesuffix(".0") if stray.boundary else ""
            advice, fixes = succession(context, stray.argument, stray.accepted)
            message = (
                f"{stray.argument.name} was removed from {stray.owner}{when}, "
                f"so on {context.library(stray.library)} {stray.consequence}. {advice}"
            )
            yield context.fault(stray.severity, message, stray.argument, fixes=fixes)
