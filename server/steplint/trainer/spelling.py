"""What the author of an argument that does not exist may have meant."""

import re
from collections.abc import Collection
from difflib import SequenceMatcher
from functools import lru_cache

MIN_SLIP_LIKENESS = 0.9  # from here a name is taken for a slip of the hand
MIN_LIKENESS = 0.75
MAX_LIKENESS_GAP = 0.04  # between the likeliest name and another that is worth offering too

_TRAIN, _EVAL = "per_device_train_batch_size", "per_device_eval_batch_size"
_COUNT = r"(n|num|number_of|max|total)_"
_DEVICE = r"(per_device_|device_|micro_|mini_)?"
_BATCH = r"batch(_size)?(_per_device)?"

# Words that people use for each other, and the one that the patterns below have.
_SYNONYMS = {
    "train": "training",
    "eval": "evaluation evaluate val valid validation dev",
    "device": "gpu",
    "batch_size": "bs bsz batchsize",
    "gradient": "grad grads gradients",
    "accumulation": "acc accum accumulate accumulated",
    "steps": "step iters iterations updates",
    "epochs": "epoch",
    "logging": "log logs",
    "save": "saving checkpoint checkpointing ckpt",
    "learning_rate": "lr learningrate",
    "scheduler": "schedule",
}
_USUAL = {word: usual for usual, words in _SYNONYMS.items() for word in words.split()}

# What people call a setting, and its names in the Trainer and in frameworks, the likeliest first.
_INTENTS = {
    rf"{_DEVICE}train_{_DEVICE}{_BATCH}|batch_size_train": (_TRAIN, "micro_batch_size"),
    rf"{_DEVICE}eval_{_DEVICE}{_BATCH}|batch_size_eval": (_EVAL, "eval_batch_size"),
    rf"{_DEVICE}{_BATCH}": (_TRAIN, "micro_batch_size", _EVAL),
    r"(num_)?(gradient_)?accumulation(_gradient)?(_steps|_batches)?|gas": ("gradient_accumulation_steps",),
    rf"({_COUNT})*(train_)?epochs(_num)?": ("num_train_epochs", "num_epochs"),
    rf"({_COUNT})*train_steps|({_COUNT})+steps": ("max_steps",),
    r"(num_|learning_rate_)?warm_?up_steps": ("warmup_steps",),
    r"(learning_rate_)?warm_?up_(ratio|rate|proportion|fraction|percent\w*)": (
        "warmup_ratio",
        "warmup_steps",
    ),
    r"warm_?up": ("warmup_steps", "warmup_ratio"),
    r"learning_rate": ("learning_rate",),
    r"(learning_rate_)?scheduler(_type|_name)?": ("lr_scheduler_type", "lr_scheduler"),
    r"eval_strategy": ("eval_strategy", "evaluation_strategy"),
    **{
        rf"{kind}_(steps|interval|freq|frequency|every(_n)?(_steps)?)": (f"{kind}_steps",)
        for kind in ("eval", "save", "logging")
    },
    r"save_strategy": ("save_strategy",),
    r"drop_last": ("dataloader_drop_last",),
    r"optimizer": ("optim",),
    r"(dataloader_)?(n|num)_workers": ("dataloader_num_workers",),
    r"(max_)?(gradient_clip\w*|clip_gradient\w*|gradient_norm)": ("max_grad_norm",),
    r"(out|output|save)_(dir|directory|path|folder)": ("output_dir",),
}

# Names that differ in one of these look alike, and the value of one is wrong for the other.
_OPPOSITES = ({"epochs", "steps"}, {"train", "eval"})


def meant(name: str, accepted: Collection[str], *, loosely: bool = True) -> tuple[str, ...]:
    """The likeliest first, and several where they are close.

    Without `loosely` a name that only looks similar is left out, as it may be one that other code takes.
    """
    return _meant(name, frozenset(accepted), loosely)


@lru_cache(maxsize=256)  # a script's own options are asked about at every key
def _meant(name: str, accepted: frozenset[str], loosely: bool) -> tuple[str, ...]:
    words = re.split(r"[_\-]+|(?<=[a-z])(?=[A-Z])", name)
    usual = "_".join(_USUAL.get(word.lower(), word.lower()) for word in words)
    for pattern, names in _INTENTS.items():
        if re.fullmatch(pattern, usual) and (found := tuple(each for each in names if each in accepted)):
            return found
    reordered = (
        each for each in accepted if len(each) == len(name) and sorted(each.split("_")) == sorted(words)
    )
    if close := tuple(sorted(reordered)) or slips(name, accepted):
        return close
    alike = _alike(name, accepted, MIN_LIKENESS) if loosely else ()
    return tuple(each for each in alike if _may_agree(set(usual.split("_")), set(each.split("_"))))


def _may_agree(written: set[str], other: set[str]) -> bool:
    differing = written ^ other
    return not ("min" in differing or any(pair <= differing for pair in _OPPOSITES))


def slips(name: str, accepted: Collection[str]) -> tuple[str, ...]:
    """The accepted names that differ from `name` by a letter or two. A numbered name is a new one."""
    return () if name[-1:].isdigit() else _slips(name, frozenset(accepted))


@lru_cache(maxsize=256)
def _slips(name: str, accepted: frozenset[str]) -> tuple[str, ...]:
    return _alike(name, [each for each in accepted if abs(len(each) - len(name)) <= 2], MIN_SLIP_LIKENESS)


def _alike(name: str, accepted: Collection[str], least: float) -> tuple[str, ...]:
    matcher, likeness = SequenceMatcher(b=name.lower()), {}
    for each in sorted(accepted):
        matcher.set_seq1(each)
        if matcher.quick_ratio() >= least:
            # A short name with two letters swapped has too little else in common.
            likeness[each] = 1.0 if _is_swapped(name, each) else matcher.ratio()
    least = max(least, max(likeness.values(), default=0) - MAX_LIKENESS_GAP)
    return tuple(
        sorted((each for each in likeness if likeness[each] >= least), key=lambda each: -likeness[each])
    )


def _is_swapped(name: str, other: str) -> bool:
    return any(name[:at] + name[at + 1] + name[at] + name[at + 2 :] == other for at in range(len(name) - 1))
