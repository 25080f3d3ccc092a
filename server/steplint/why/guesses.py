"""What may account for a surprising total, each with a cost: the rarer, the dearer.

Costs add up, like logarithms of odds. They are judgements, not measured frequencies.
"""

import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from steplint.frameworks.generation import BATCH_COUNTS_COMPLETIONS, LENGTH_DROPS_LEFTOVERS
from steplint.text.phrases import counted, number
from steplint.trainer.releases import ROUNDS_DOWN, ROUNDS_UP
from steplint.why.question import ACCUMULATION, BATCH, Question

Numbers = Mapping[str, Any]  # a whole run, by the Question's names


class Guess(NamedTuple):
    cause: str  # a stable name, for scripts
    cost: float
    text: str
    changes: Numbers  # to the numbers that the steps are worked out from
    shown: Numbers | None = None  # as the contract's fields, where `changes` are not those


AS_IT_IS = Guess("", 0, "", {})
STREAM = Guess("stream", 0, "The dataset is streamed, so the log's examples and epochs mean nothing.", {})

_BATCH_SIZES = {1: 2, 2: 2, 4: 2, 16: 2, 32: 2, 64: 2.5, 128: 3, 12: 3.5, 6: 3.5, 24: 3.5, 256: 3.5}
_ACCUMULATIONS = {2: 2.5, 4: 2.4, 8: 2.4, 16: 2.4, 32: 3.2, 64: 3.5}
_FEW_DEVICES = {1: 1.2, 2: 1.4, 4: 1.4, 8: 1.4, 3: 2.4, 6: 2.5, 7: 2.8, 5: 3}
_DEVICES = {**_FEW_DEVICES, 16: 2.5, 32: 2.8, 64: 3, 24: 3.4, 128: 3.4}
_HELD_OUT = {0.1: 2.1, 0.2: 2.2, 0.05: 2.6, 0.01: 2.6, 0.15: 3, 0.25: 3, 0.3: 3, 0.02: 3.3}
_GENERATIONS = {8: 2.6, 4: 2.9, 2: 3.2, 16: 3.2, 6: 3.4, **dict.fromkeys((3, 5, 7, 10, 12, 14, 32, 64), 3.8)}
_EPOCHS = {
    1: 0.9,
    **dict.fromkeys((2, 3, 4, 5, 10), 1.6),
    **dict.fromkeys((6, 8, 15, 20, 25, 30, 40, 50, 100, 200), 2.4),
}
_CONTRADICTION = 1.6  # added where the user said otherwise


def step_size(run: Numbers) -> int:
    return int(run[BATCH] * run[ACCUMULATION] * run["devices"])


def batch_size(question: Question, run: Numbers) -> Iterator[Guess]:
    if BATCH in question.known:
        yield AS_IT_IS
        return
    yield Guess("default-batch-size", 0.3, "The batch size defaults to 8 per device.", {BATCH: run[BATCH]})
    for size, cost in _BATCH_SIZES.items():
        yield Guess("batch-size", cost, f"The batch size is {size} per device.", {BATCH: size})


def accumulation(question: Question, run: Numbers) -> Iterator[Guess]:
    yield AS_IT_IS
    if ACCUMULATION not in question.known:
        for count, cost in _ACCUMULATIONS.items():
            text = f"Gradients accumulate over {count} batches, and only those {count} together are a step."
            yield Guess("accumulation", cost, text, {ACCUMULATION: count})


def devices(question: Question, run: Numbers) -> Iterator[Guess]:
    yield AS_IT_IS
    stated = question.get("devices")
    for count, cost in _DEVICES.items():
        if stated is None and count > 1:
            text = f"The run has {count} devices; even plain python takes every GPU that it sees."
            yield Guess("devices", cost, text, {"devices": count})
        elif stated and count < stated and stated % count == 0:
            text = (
                f"Only {counted(count, 'batch')} at a time, not {number(stated)}: groups of "
                f"{number(stated // count)} devices share one, as under sequence parallelism, tensor "
                "parallelism or a device_map, or the other devices are not used."
            )
            cost = 2.5 + 0.3 * (count > 1) + 0.8 * question.is_logged("devices")
            yield Guess("shared-batches", cost, text, {"devices": count})
        elif stated and count != stated and not question.is_logged("devices"):
            text = f"The run has {counted(count, 'device')}, not {number(stated)}."
            yield Guess("devices", cost + _CONTRADICTION, text, {"devices": count})


def release(question: Question, run: Numbers) -> Iterator[Guess]:
    yield AS_IT_IS
    cost = 1 + _CONTRADICTION * ("transformers" in question.known)
    if run["transformers"] >= ROUNDS_UP:
        text = "transformers is older than 4.52, and so rounds an epoch's steps down."
        yield Guess("release", cost, text, {"transformers": ROUNDS_DOWN}, {"transformers": str(ROUNDS_DOWN)})
    else:
        text = "transformers is 4.52 or newer, and so rounds an epoch's steps up."
        yield Guess("release", cost, text, {"transformers": ROUNDS_UP}, {"transformers": "4.52"})


def validation_split(question: Question, run: Numbers) -> Iterator[Guess]:
    yield AS_IT_IS
    if question.is_logged("examples"):  # a banner counts what is left
        return
    rows = run["examples"]
    for share, cost in _HELD_OUT.items():
        # train_test_split rounds the held-out part up; ms-swift and slices by hand may round it down.
        for held, extra in ((math.ceil(rows * share), 0), (math.floor(rows * share), 0.2)):
            if 0 < held < rows:
                text = f"A validation split of {share:.0%} leaves {counted(rows - held, 'example')}."
                yield Guess("validation-split", cost + extra, text, {"examples": rows - held})


def generations(question: Question, run: Numbers) -> Iterator[Guess]:
    yield AS_IT_IS
    prompts, step, trl = run["examples"], step_size(run), question.get("trl")
    if trl and trl < BATCH_COUNTS_COMPLETIONS:
        return
    for count, cost in _GENERATIONS.items():
        if step % count:
            continue
        each = step // count
        text = (
            f"This is GRPO or RLOO with {count} generations: the batch counts completions, "
            f"so a step of {number(step)} covers only {counted(each, 'prompt')}."
        )
        cost -= bool(trl)
        shown = {"prompts_per_step": each}
        uneven = prompts % each > 0
        if not (uneven and trl and trl >= LENGTH_DROPS_LEFTOVERS):
            yield Guess("generations", cost, text, {"examples": prompts * count, "unit": "completion"}, shown)
        if uneven and prompts > each and not (trl and trl < LENGTH_DROPS_LEFTOVERS):
            text += " TRL from 0.20 leaves out the prompts that do not fill a step."
            kept = {"examples": prompts // each * step, "unit": "completion"}
            yield Guess("generations", cost + 0.3, text, kept, shown)


def drop_last(question: Question, run: Numbers) -> Iterator[Guess]:
    yield AS_IT_IS
    rows, batch = run["examples"], run[BATCH] * run["devices"]
    if not run["drop_last"] and rows > batch and rows % batch and run["unit"] == "example":
        text = f"dataloader_drop_last is on, and drops the last batch of {number(rows % batch)} each epoch."
        yield Guess("drop-last", 2, text, {"drop_last": True}, {"examples": rows - rows % batch})


# Each lists the alternatives for one input, given the guesses before it. One of each makes a run.
DIMENSIONS: tuple[Callable[[Question, Numbers], Iterator[Guess]], ...] = (
    batch_size,
    accumulation,
    devices,
    release,
    validation_split,
    generations,
    drop_last,
)


def lengths(question: Question, run: Numbers, each: int, total: int) -> Iterator[Guess]:
    """The epochs or `max_steps` that might make `total` out of `each` steps an epoch."""
    stated, logged = question.get("epochs"), question.is_logged("epochs")
    if stated is not None:
        yield AS_IT_IS
    if logged and math.ceil(total / each) != stated:
        return
    if fitting := _roundest_epochs(each, total):
        epochs, cost = fitting
        if epochs != stated:
            yield _other_epochs(epochs, cost, stated, logged)
    if logged:  # the log's epochs then agree with a max_steps, which is evidence for it
        yield max_steps(total, roundness(total) or 4.4)
    step = step_size(run)
    if stated and math.ceil(run["examples"] * stated / step) == total and run["unit"] == "example":
        text = (
            f"A framework such as Axolotl passes max_steps, rounded only once: "
            f"{number(run['examples'])} × {number(stated)} ÷ {number(step)}, rounded up."
        )
        yield Guess("rounded-once", 2.8, text, {"max_steps": total})


def max_steps(total: int, cost: float) -> Guess:
    text = f"max_steps is {number(total)}, which overrides the epochs."
    return Guess("max-steps", cost, text, {"max_steps": total})


def evaluation_bar(total: int) -> Guess:
    text = (
        f"That bar is an evaluation's. It counts {counted(total, 'batch')} of the evaluation set, not steps: "
        "its examples ÷ (per_device_eval_batch_size × devices), rounded up."
    )
    return Guess("evaluation-bar", 0, text, {})


def roundness(total: int) -> float | None:
    """The cost of taking `total` for a number that someone typed; None if nobody would."""
    digits = str(total).rstrip("0")
    if total % 10 or len(digits) > 2:
        return 3.4 if total % 50 == 0 and len(digits) == 3 else None
    return 1.4 if len(digits) == 1 or digits.endswith("5") else 2.4 if total % 100 == 0 else 3.4


def _roundest_epochs(each: int, total: int) -> tuple[float, float] | None:
    for parts, cost in ((1, 0), (2, 1.2), (10, 2.5), (4, 2.5), (100, 4.2)):
        epochs = total * parts // each / parts
        if math.ceil(epochs * each) == total:
            return (int(epochs) if parts == 1 else epochs), cost
    return None


def _other_epochs(epochs: float, fraction_cost: float, stated: float | None, logged: bool) -> Guess:
    changes = {"epochs": epochs}
    if logged:
        text = f"num_train_epochs is {number(epochs)}, which the log rounds up to {number(stated or 0)}."
        return Guess("fractional-epochs", fraction_cost, text, changes)
    if epochs == 3 and stated is None:
        return Guess("default-epochs", 0.3, "num_train_epochs defaults to 3.", changes)
    if epochs == 3:
        text = f"num_train_epochs={number(stated or 0)} did not reach the Trainer, whose default is 3."
        return Guess("default-epochs", 2 * _CONTRADICTION, text, changes)
    cost = _EPOCHS.get(math.ceil(epochs), 3.4 if epochs <= 100 else 5)
    text = f"The run has {counted(epochs, 'epoch')}" + ("." if stated is None else f", not {number(stated)}.")
    return Guess("epochs", cost + fraction_cost + 2 * _CONTRADICTION * (stated is not None), text, changes)
