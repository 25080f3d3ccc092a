"""Telling a Trainer's recipe or command from the files that merely look like one."""

import os
import re
from dataclasses import replace
from itertools import pairwise

from steplint.frameworks.origins import FrameworkOrigin
from steplint.model.arguments import Argument, Arguments
from steplint.model.declaration import Declaration
from steplint.model.launch import Launch, Word
from steplint.model.value import unknown
from steplint.text.source import Language

BATCH, ACCUMULATION = "per_device_train_batch_size", "gradient_accumulation_steps"

# Names that say how a Trainer trains, and that few other programs use.
TRAINER_KEYS = frozenset(
    {BATCH, "per_gpu_train_batch_size", "num_train_epochs", "per_device_eval_batch_size", "do_train"}
    | {"eval_strategy", "evaluation_strategy", "save_strategy", "logging_strategy", "lr_scheduler_type"}
    | {"save_total_limit", "load_best_model_at_end", "metric_for_best_model"}
    | {"overwrite_output_dir", "dataloader_drop_last"}
)
COMMON_KEYS = frozenset(
    {ACCUMULATION, "max_steps", "learning_rate", "optim", "warmup_steps", "warmup_ratio"}
    | {"logging_steps", "save_steps", "eval_steps", "output_dir", "report_to", "model_name_or_path"}
)
LENGTH_KEYS = frozenset({BATCH, "num_train_epochs", "max_steps", ACCUMULATION})

# The names of accelerate's and diffusers' example loops, which borrow the Trainer's others.
OWN_LOOP_KEYS = frozenset(
    {
        "max_train_steps",
        "num_warmup_steps",
        "lr_warmup_steps",
        "checkpointing_steps",
        "with_tracking",
        "pretrained_model_name_or_path",
    }
)

# A project's own name for a Trainer argument, whose default then cannot be relied on.
_OWN_NAMES = {
    BATCH: r"(?!.*(eval|val|test|generation|infer|preprocess|map)).*(batch_?size|batch|(^|_)bs|bsz)"
    r"(_per_(gpu|device)|_train\w*)?",
    ACCUMULATION: r"(?!eval).*(accum|grad_acc).*|gas|(global|total|effective)_\w*batch\w*",
    "num_train_epochs": r"((n|num|max|total|train|training|number_of)_?)*epochs?(_num)?",
    "max_steps": r"((n|num|max|total|train|training)_)*(steps|iters|iterations)",
    "warmup_steps": r".*warm_?up.*",
}
_TRAINER_NAMES = frozenset(
    {*_OWN_NAMES, "per_gpu_train_batch_size", "warmup_ratio", "num_iterations", "auto_find_batch_size"}
)


def is_trainer_recipe(declaration: Declaration) -> bool:
    """For a mapping or a command's flags, with no code in sight that takes them."""
    names = declaration.arguments.given.keys()
    if not OWN_LOOP_KEYS.isdisjoint(names) or LENGTH_KEYS.isdisjoint(names):
        return False
    if declaration.launch and "no_trainer" in declaration.launch.program:
        return False
    if only_evaluates(declaration.arguments) or _describes_arguments(declaration.arguments):
        return False
    if BATCH in names or "per_gpu_train_batch_size" in names:
        return True
    return not TRAINER_KEYS.isdisjoint(names) and len(names & (TRAINER_KEYS | COMMON_KEYS)) >= 2


def without_false_defaults(declaration: Declaration) -> Arguments:
    """Beside `epochs: 2`, a missing `num_train_epochs` is unknown, not 3."""
    arguments = declaration.arguments
    given = dict(arguments.given)
    others = [argument for name, argument in given.items() if name not in _TRAINER_NAMES]
    others += (argument for argument in declaration.neighbours if argument.nested is None)
    for name, pattern in _OWN_NAMES.items():
        if name in given or (name == "warmup_steps" and "warmup_ratio" in given):
            continue
        if own := next((other for other in others if re.fullmatch(pattern, other.name.lower())), None):
            why = FrameworkOrigin.OWN_NAME(own.name, name)
            given[name] = Argument(name, unknown(why, own.span), own.syntax)
    return replace(arguments, given=given)


def command_of(launch: Launch | None) -> tuple[str, str]:
    """A command's program without its folder, and its first word: ("swift", "sft")."""
    if launch is None:
        return "", ""
    first = launch.words[0].value.value if launch.words else None
    return os.path.basename(launch.program), first or ""


def flag_word(launch: Launch, flag: str) -> Word | None:
    """The word after `flag`."""
    return next((word for before, word in pairwise(launch.words) if before.value.value == flag), None)


def recipe_operand(launch: Launch) -> Word | None:
    """The recipe that is given first, or after --config. A word that cannot be read may be one."""
    for word in launch.words[:2]:
        language = Language.of(word.value.value or "any.yaml")
        if word in launch.operands and language in (Language.YAML, Language.JSON):
            return word
    return flag_word(launch, "--config")


def only_evaluates(arguments: Arguments) -> bool:
    if "do_train" in arguments:
        return arguments.flag("do_train").value is False
    evaluates = any(arguments.flag(name).value for name in ("do_eval", "do_predict"))
    return evaluates and not any(name in arguments for name in (BATCH, "num_train_epochs", "max_steps"))


def _describes_arguments(arguments: Arguments) -> bool:
    """A sweep, a schema or a workflow's inputs have a mapping or a list where the number would be."""
    return any(isinstance(arguments.get(name).value, dict | list) for name in LENGTH_KEYS)
