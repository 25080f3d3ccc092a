"""Quick looks at a file's text, which spare most files any parsing."""

import re

from steplint.text.source import Document, Language, Source

MAX_SEARCHED_LENGTH = 1_000_000  # in longer code the word alone counts, as the patterns are slow

_LENGTH_WORDS = ("per_device_train_batch_size", "gradient_accumulation_steps", "num_train_epochs")
_COMMAND_WORDS = (
    *("python", "PYTHON", ".py", ".sh", "torchrun", "accelerate", "deepspeed"),
    *("swift", "megatron", "axolotl", "llamafactory", "lmf", "trl"),
)
_WORDS = {
    Language.YAML: (
        *("batch_size", "epochs", "max_steps", "accumulation", "learning_rate", "output_dir"),
        *("base_model", "finetuning_type", "model_name_or_path"),
    ),
    Language.JSON: (*_LENGTH_WORDS, "max_steps", "micro_batch_size"),
    Language.SHELL: _COMMAND_WORDS,
}

# Code is worth evaluating where it has a word on the left, and uses it as on the right. Much code
# only imports these classes, annotates with them or speaks of them.
_CODE_SIGNS = (
    ("TrainingArguments", r"TrainingArguments(?:\s*\(|\s+(?:as|if|else)\b)"),
    ("TrainingArguments", r"[=(] *[\w.]*TrainingArguments\b"),
    ("swift", r"(?:Train|Sft|RLHF|Pretrain)Arguments\("),
    ("Trainer", r"Trainer(?:\(|\s+as\s)"),
    ("Parser(", r"(?:HfArgument|Trl|H4Argument)Parser\("),
    ("trl", r"\b(?:from|import) trl\b"),
    ("SentenceTransformer", r"\.fit\("),
    ("per_device_train_batch_size", r"per_device_train_batch_size['\"]?\s*[=:]"),
    ("num_train_epochs", r"num_train_epochs\s*="),
)


def may_start_run(document: Document) -> bool:
    """False only where reading the file would find no run."""
    if document.language is Language.NOTEBOOK:
        code = "\n".join(source.text for source in document.sources if source.language is Language.PYTHON)
        return _code_may_train(code) or any(map(_cell_may_launch, document.sources))
    text = document.source().text
    if document.language is Language.PYTHON:
        return _code_may_train(text)
    return _has_any(text, _WORDS.get(document.language, ()))


def import_lines(document: Document) -> str:
    return "\n".join(
        source.text[source.text.rfind("\n", 0, found.start()) + 1 : found.end()]
        for source in document.sources
        if source.language is Language.PYTHON
        for found in re.finditer(r"import [^\n]*", source.text)
    )


def _code_may_train(code: str) -> bool:
    return any(
        word in code and (len(code) > MAX_SEARCHED_LENGTH or re.search(use, code))
        for word, use in _CODE_SIGNS
    )


def _cell_may_launch(cell: Source) -> bool:
    has_commands = cell.language is Language.SHELL or (
        cell.language is Language.PYTHON and _has_any(cell.text, ("!", "%"))
    )
    return has_commands and _has_any(cell.text, _COMMAND_WORDS)


def _has_any(text: str, words: tuple[str, ...]) -> bool:
    return any(word in text for word in words)
