"""Could this be a run? Quick looks at a file's text, which spare most files any parsing."""

import re

from steplint.frameworks.manifests import MANIFESTS
from steplint.model.files import Files
from steplint.model.outputs import written_by_a_run
from steplint.text.source import Document, Language, Source

MAX_SEARCHED_LENGTH = 1_000_000  # in longer code the word alone counts, as the patterns are slow

CODE = (Language.PYTHON, Language.NOTEBOOK)

_LENGTH_WORDS = ("per_device_train_batch_size", "gradient_accumulation_steps", "num_train_epochs")
_LAUNCHER_WORDS = ("python", "PYTHON", ".py", ".sh", "torchrun", "accelerate", "deepspeed")
_OWN_COMMAND_WORDS = ("uv run", "poetry run", "--per_device", "--config", "--output_dir")  # [project.scripts]
_COMMAND_WORDS = (*_LAUNCHER_WORDS, *_OWN_COMMAND_WORDS, *MANIFESTS.command_words)
_RECIPE_WORDS = ("batch_size", "epochs", "max_steps", "accumulation", "learning_rate", "output_dir")
_WORDS = {
    Language.YAML: (*_RECIPE_WORDS, *MANIFESTS.recipe_keys),
    Language.JSON: (*_LENGTH_WORDS, "max_steps", "micro_batch_size", '"configurations"'),
    Language.SHELL: _COMMAND_WORDS,
    Language.MAKE: _COMMAND_WORDS,
}

_CLASSES = MANIFESTS.classes.values()
_PARSERS = tuple(name for each in _CLASSES for name in each.parsers)

# Code is worth evaluating where it has a word on the left, and uses it as on the right. Much code
# only imports these classes, annotates with them or speaks of them.
_CODE_SIGNS = (
    ("TrainingArguments", r"TrainingArguments(?:\s*\(|\s+(?:as|if|else)\b)"),
    ("TrainingArguments", r"[=(] *[\w.]*TrainingArguments\b"),
    ("Trainer", r"Trainer(?:\(|\s+as\s)"),
    ("SentenceTransformer", r"\.fit\("),
    ("per_device_train_batch_size", r"per_device_train_batch_size['\"]?\s*[=:]"),
    ("num_train_epochs", r"num_train_epochs\s*="),
    *((f"{name}(", "") for name in (*_PARSERS, "H4ArgumentParser")),
    *((each.package, rf"{name}\(") for each in _CLASSES for name in each.arguments),
    # An ending such as `Config` says nothing, so there it is the import that counts.
    *((each.package, rf"\b(?:from|import) {each.package}\b") for each in _CLASSES if each.suffix == "Config"),
)
_CODE_WORDS = {word for word, _ in _CODE_SIGNS}

_CONFIG_LIBRARY = r"\b(?:from|import) (?:draccus|pyrallis|jsonargparse|configargparse|dynaconf|yacs|srsly)\b"
_LOADER_SIGNS = (
    (Language.YAML, "yaml", r"yaml\.\w*load|from (?:ruamel\.)?yaml import"),
    (Language.YAML, "OmegaConf.load", ""),
    (Language.YAML, "hydra", r"\b(?:from|import) hydra\b"),
    (Language.JSON, "json.load(", ""),
    (Language.JSON, "json.loads(", r"json\.loads\(.*\.read"),
    (Language.JSON, "OmegaConf.load", ""),
    (Language.YAML, "yaml", r"\b(?:from|load|read)_yaml\w*\(|\byaml_file\b|\bruamel\b"),
)
# What the Trainer's state and its arguments hold once a run has made them, and nobody writes.
_DUMP_KEYS = (
    '"swift_version":',
    '"log_history":',
    '"_n_gpu":',
    "__cached__setup_devices",
    '"distributed_state":',
    "<HUB_TOKEN>",
)

# An alias or subclass of an arguments class, or a statement at the margin that is a call or a loop.
_STARTS_SOMETHING = (
    r"(?m)(?:Arguments|Config|Trainer)(?: +as |\):)|= *[\w.]*(?:Arguments|Config)$|^(?:[\w.]+\(|for |with )"
)


def starts_run(document: Document, files: Files) -> bool:
    """`may_start_run`, unless a run wrote the file."""
    return may_start_run(document) and not _is_dump(document) and not written_by_a_run(document.path, files)


def may_start_run(document: Document) -> bool:
    """False only where reading the file would find no run."""
    if document.language is Language.NOTEBOOK:
        code = "\n".join(source.text for source in document.sources if source.language is Language.PYTHON)
        return _code_may_train(code) or any(map(cell_may_launch, document.sources))
    text = document.source().text
    if document.language is Language.PYTHON:
        return _code_may_train(text)
    return _has_any(text, _WORDS.get(document.language, ()))


def only_defines(document: Document) -> bool:
    """Whether it is a module that makes no arguments or Trainer, and that starts nothing when it is run."""
    if document.language is not Language.PYTHON:
        return False
    text = document.source().text
    if "per_device_train_batch_size" in text or "__main__" in text or re.search(_STARTS_SOMETHING, text):
        return False
    return not any(map(MANIFESTS.may_start_run, re.findall(r"\b[A-Z_]\w*(?=\s*\()", text)))


def names_trainer(code: str) -> bool:
    return _has_any(code, ("TrainingArguments", "Trainer", *_PARSERS))


def configs_loaded(document: Document, imports: str | None = None) -> frozenset[Language]:
    """The kinds of config that code may load by itself, and not through a parser of arguments."""
    if re.search(_CONFIG_LIBRARY, import_lines(document) if imports is None else imports):
        return frozenset((Language.YAML, Language.JSON))
    texts = [source.text for source in document.sources if source.language is Language.PYTHON]
    return frozenset(
        language
        for language, word, use in _LOADER_SIGNS
        for text in texts
        if word in text and re.search(use, text)
    )


def import_lines(document: Document) -> str:
    return "\n".join(
        source.text[source.text.rfind("\n", 0, found.start()) + 1 : found.end()]
        for source in document.sources
        if source.language is Language.PYTHON
        for found in re.finditer(r"import [^\n]*", source.text)
    )


def _is_dump(document: Document) -> bool:
    return document.language in (Language.JSON, Language.YAML) and _has_any(
        document.source().text, _DUMP_KEYS
    )


def _code_may_train(code: str) -> bool:
    present = {word for word in _CODE_WORDS if word in code}
    return any(
        word in present and (len(code) > MAX_SEARCHED_LENGTH or re.search(use, code))
        for word, use in _CODE_SIGNS
    )


def cell_may_launch(cell: Source) -> bool:
    has_commands = cell.language is Language.SHELL or (
        cell.language is Language.PYTHON and _has_any(cell.text, ("!", "%"))
    )
    return has_commands and _has_any(cell.text, _COMMAND_WORDS)


def _has_any(text: str, words: tuple[str, ...]) -> bool:
    return any(word in text for word in words)
