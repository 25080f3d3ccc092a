"""What there is to say about a run at the ends of its lines, in wordings from long to short."""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from math import prod
from typing import NamedTuple

from steplint.ide import commands as offers
from steplint.ide.commands import Command
from steplint.ide.figures import (
    devices_in_doubt,
    figure,
    is_answer,
    is_capped,
    is_default,
    mark,
    per_device_share,
    percentage,
)
from steplint.ide.places import BATCH, EVALUATION, SAVING, WARMUP, anchor_of, place_of
from steplint.model.run import Run
from steplint.model.value import Certainty, Value
from steplint.text.phrases import number
from steplint.text.span import Span

# Nobody asked for these, and they can fill a disk.
SURPRISING_CHECKPOINTS = 10


class Topic(IntEnum):
    """In the order in which they stand on a line, and give way when it is full."""

    BATCH = 0
    STEPS = 1
    CHOICE = 2
    STEP_CONTENTS = 3
    WARMUP = 4
    EVALUATION = 5
    SAVING = 6
    DETAIL = 7


class Wording(NamedTuple):
    text: str
    link: str = ""  # follows the text, and takes up the note's offer when clicked


class HintCandidate(NamedTuple):
    topic: Topic
    place: Span
    alone: Sequence[Wording]  # beside its own argument
    shared: Sequence[Wording]  # on a line with others, where it has to name its subject
    offer: Command | None = None


def plain(*texts: str) -> list[Wording]:
    return [Wording(text) for text in texts]


class RunNotes:
    """The notes on one run in one file. Offers lead back to `home`."""

    def __init__(self, run: Run, path: str, home: Span, counting: bool = False) -> None:
        self._run, self._plan, self._path = run, run.plan, path
        self._anchor, self._home, self._counting = anchor_of(run, path), home, counting

    def __iter__(self) -> Iterator[HintCandidate]:
        yield self._batch()
        yield self._steps()
        others = (self._contents, self._warmup, self._evaluation, self._saving, self._kept)
        yield from filter(None, (note() for note in (*others, self._logging, self._unused_epochs)))

    def _place(self, *names: str) -> Span | None:
        return place_of(self._run, self._path, *names)

    def _batch(self) -> HintCandidate:
        run, batch = self._run, self._plan.effective_batch_size
        place = self._place(*BATCH) or self._anchor
        set_devices = offers.set_fact("devices", self._home)
        if devices_in_doubt(run) and not is_answer(run, batch) and (wordings := self._per_device()):
            return HintCandidate(Topic.BATCH, place, wordings, wordings, set_devices)
        factors = self._factors()
        if self._plan.prompts_per_step and batch.known:
            long = short = figure(batch, "completion")
        else:
            long, short = f"effective batch {figure(batch)}", f"batch {figure(batch)}"
        if not factors:
            return HintCandidate(Topic.BATCH, place, plain(long), plain(short))
        gpus = figure(self._plan.devices, "GPU").lstrip("~")
        heads = [f"{name} = {factors} × " for name in (long, short)]
        if "devices" in self._plan.devices.assumes:
            alone = [Wording(head, f"{gpus} (assumed)") for head in heads]
            return HintCandidate(Topic.BATCH, place, [*alone, Wording(short)], plain(short), set_devices)
        return HintCandidate(Topic.BATCH, place, plain(*(head + gpus for head in heads), short), plain(short))

    def _per_device(self) -> list[Wording]:
        if self._plan.per_device_batch_size.value is None:
            return []
        share = per_device_share(self._run)
        return [Wording(f"{figure(share)} per GPU · " if share else "batch ? · ", "set GPUs")]

    def _factors(self) -> str:
        """`4 × 16`, unless nothing is known or the batch is not their product with the devices."""
        plan = self._plan
        size, accumulation = plan.per_device_batch_size, plan.gradient_accumulation_steps
        product = prod(value.value or 0 for value in (size, accumulation, plan.devices))
        if (plan.effective_batch_size.value or 0) != product:
            return ""
        if not any(value.known or value.candidates for value in (size, accumulation)):
            return ""
        unwritten = size.value != 1 and is_default(self._run, BATCH[0], size)
        return f"{_factor(size)}{' (default)' * unwritten} × {_factor(accumulation)}"

    def _steps(self) -> HintCandidate:
        run, total = self._run, self._plan.total_steps
        names = ("max_steps", "num_train_epochs") if is_capped(run) else ("num_train_epochs", "max_steps")
        place = self._place(*names) or self._anchor
        if not is_answer(run, total):
            return self._missing_steps(place)
        if is_capped(run):
            return self._capped_steps(place)
        steps = figure(total, "step")
        epochs = figure(self._plan.epochs, "epoch")
        formula = f"{steps} {self._epoch_formula()} {epochs}"
        alone, shared = plain(formula, steps), plain(steps)
        if self._default_epochs():
            shared = plain(f"{steps} (default {epochs})", f"{steps} ({epochs})", steps)
            alone = [Wording(f"{formula} (default)"), *shared]
        elif early := self._early_end():
            alone = plain(f"{formula}, {early}", f"{steps}, {early}", steps)
        elif total.certainty is Certainty.AT_MOST and run.facts.examples.certainty is Certainty.AT_MOST:
            offer = offers.set_fact("examples", self._home)
            return HintCandidate(
                Topic.STEPS, place, [Wording(f"{formula} · ", "set size"), *alone], shared, offer
            )
        elif fact := next(iter(sorted(total.assumes & run.facts.versions.keys())), None):
            asking = Wording(f"{formula} · ", "set version")
            return HintCandidate(
                Topic.STEPS, place, [asking, *alone], shared, offers.set_fact(fact, self._home)
            )
        return HintCandidate(Topic.STEPS, place, alone, shared)

    def _default_epochs(self) -> bool:
        epochs = self._plan.epochs
        return epochs.value != 1 and is_default(self._run, "num_train_epochs", epochs)

    def _epoch_formula(self) -> str:
        plan = self._plan
        per_epoch, epochs = plan.steps_per_epoch.value, plan.epochs.value
        if per_epoch and epochs and per_epoch * epochs == plan.total_steps.value:
            return f"= {number(per_epoch)} ×"
        return "in"

    def _early_end(self) -> str:
        taken, total = self._plan.steps_run, self._plan.total_steps
        if taken.value is None or total.value is None or taken.value >= total.value:
            return ""
        return f"only {figure(taken)} run"

    def _capped_steps(self, place: Span) -> HintCandidate:
        run, plan = self._run, self._plan
        steps = figure(plan.total_steps, "step")
        if not plan.total_steps.value:
            return HintCandidate(Topic.STEPS, place, plain(steps), plain(steps))
        if early := self._early_end():
            return HintCandidate(Topic.STEPS, place, plain(f"{steps}, {early}", steps), plain(steps))
        if is_answer(run, plan.final_epoch):
            epochs = f"{steps} = {_epochs_reached(plan.final_epoch)}"
            return HintCandidate(Topic.STEPS, place, plain(epochs, steps), plain(epochs, steps))
        if not offers.lacks_examples(run):
            return HintCandidate(Topic.STEPS, place, plain(steps), plain(steps))
        links, offer = self._asking_for_examples()
        alone = [Wording(f"{steps} = ? epochs · ", link) for link in links]
        return HintCandidate(Topic.STEPS, place, [*alone, Wording(steps)], plain(steps), offer)

    def _missing_steps(self, place: Span) -> HintCandidate:
        run, plan = self._run, self._plan
        heads = ["? steps"]
        if self._default_epochs() and plan.max_steps.known:
            epochs = figure(plan.epochs, "epoch")
            heads = [f"? steps × {epochs} (default)", f"{epochs} (default)", *heads]
        if run.spec.stream and plan.max_steps.known:
            wordings = plain("? steps: a stream needs max_steps", "? steps")
            return HintCandidate(Topic.STEPS, place, wordings, wordings)
        if offers.total_awaits_examples(run):
            if plan.tokens_per_step:
                heads = ["? steps (packed)", *heads]
            links, offer = self._asking_for_examples()
            wordings = [Wording(f"{head} · ", link) for head in heads for link in links]
            return HintCandidate(Topic.STEPS, place, wordings, [*wordings, Wording("? steps")], offer)
        if devices_in_doubt(run) and run.facts.examples.known:
            alone = [Wording(f"{head} · ", "set GPUs") for head in heads]
            return HintCandidate(
                Topic.STEPS, place, alone, plain("? steps"), offers.set_fact("devices", self._home)
            )
        return HintCandidate(Topic.STEPS, place, plain("? steps"), plain("? steps"))

    def _asking_for_examples(self) -> tuple[tuple[str, ...], Command | None]:
        if self._counting:
            return ("counting rows…",), None
        if offers.can_look_up(self._run):
            return ("look up dataset size", "look up size"), offers.look_up(self._home)
        return ("set dataset size", "set size"), offers.set_fact("examples", self._home)

    def _contents(self) -> HintCandidate | None:
        """Prompts under GRPO, tokens under packing."""
        prompts, tokens = self._plan.prompts_per_step, self._plan.tokens_per_step
        if prompts and is_answer(self._run, prompts):
            names, amount = ["num_generations"], figure(prompts, "prompt")
        elif tokens and is_answer(self._run, tokens):
            names = ["sample_packing", "packing", "neat_packing", "cutoff_len", "max_length"]
            amount = figure(tokens, "token")
        else:
            return None
        place = self._place(*names, *reversed(BATCH)) or self._anchor
        return HintCandidate(Topic.STEP_CONTENTS, place, plain(f"{amount} per step"), plain(amount))

    def _warmup(self) -> HintCandidate | None:
        run, warmup, total = self._run, self._plan.warmup_steps, self._plan.total_steps
        if not warmup.value or not is_answer(run, warmup):
            return None
        named = figure(warmup, "warmup step")
        in_force = [name for name in WARMUP if (given := run.argument(name)) and given.value.value]
        if not in_force:
            wordings = plain(f"{named} (default)")
            beside = self._place("lr_scheduler_type", "learning_rate") or self._anchor
            return HintCandidate(Topic.WARMUP, beside, wordings, wordings)
        if not (place := self._place(in_force[0])):
            return None
        if run.declaration.arguments.number(run.keys.get(in_force[0], in_force[0])).value != warmup.value:
            return HintCandidate(Topic.WARMUP, place, plain(figure(warmup, "step")), plain(named))
        if not total.value or not is_answer(run, total):
            return None
        share = _share(warmup.value, total)
        return HintCandidate(Topic.WARMUP, place, plain(f"{share} of the run"), plain(f"{share} warmup"))

    def _evaluation(self) -> HintCandidate | None:
        count, strategy = self._plan.evaluations, self._run.spec.evaluation.strategy.value
        place = self._interval_place(EVALUATION, strategy)
        if not place or not is_answer(self._run, count):
            return None
        text = figure(count, "evaluation")
        if strategy == "no":
            unused = self._place(*EVALUATION[:2])
            return unused and HintCandidate(
                Topic.EVALUATION, unused, plain(f"{text}: evaluation is off", text), []
            )
        alone = self._with_interval(text, self._plan.eval_every, EVALUATION[0])
        return HintCandidate(Topic.EVALUATION, place, alone, plain(text, figure(count, "eval")))

    def _saving(self) -> HintCandidate | None:
        plan, strategy = self._plan, self._run.spec.saving.strategy.value
        if strategy == "no" or not is_answer(self._run, plan.checkpoints):
            return None
        text = figure(plan.checkpoints, "checkpoint")
        if place := self._interval_place(SAVING, strategy):
            alone = self._with_interval(text, plan.save_every, SAVING[0])
            return HintCandidate(Topic.SAVING, place, alone, plain(text))
        unwritten = not any(self._run.argument(name) for name in SAVING)
        if unwritten and (plan.checkpoints_kept.value or 0) >= SURPRISING_CHECKPOINTS:
            wordings = plain(f"{text} (default)")
            return HintCandidate(Topic.SAVING, self._anchor, wordings, wordings)
        return None

    def _interval_place(self, names: Sequence[str], strategy: str | None) -> Span | None:
        """Beside the interval where that counts, else beside the strategy."""
        return self._place(*(names if strategy == "steps" else reversed(names)))

    def _with_interval(self, text: str, every: Value[int], name: str) -> list[Wording]:
        """Adds how often, unless the file says just that."""
        if every.value is None or self._run.declaration.arguments.number(name).value == every.value:
            return plain(text)
        return plain(f"{text}, every {figure(every, 'step')}", text)

    def _kept(self) -> HintCandidate | None:
        saved, kept = self._plan.checkpoints, self._plan.checkpoints_kept
        place = self._place("save_total_limit")
        if not place or not saved.value or not is_answer(self._run, saved) or kept.value is None:
            return None
        share = "" if kept.value == saved.value else f"{figure(kept)} of "
        text = f"{share}{figure(saved, 'checkpoint')} kept"
        return HintCandidate(Topic.DETAIL, place, plain(text), plain(f"{figure(kept)} kept"))

    def _logging(self) -> HintCandidate | None:
        every, written = self._plan.log_every, self._run.spec.logging.steps.value
        place = self._place("logging_steps")
        if not place or written is None or written >= 1 or not is_answer(self._run, every):
            return None
        return HintCandidate(Topic.DETAIL, place, plain(f"every {figure(every, 'step')}"), [])

    def _unused_epochs(self) -> HintCandidate | None:
        place = self._place("num_train_epochs")
        if not place or not is_capped(self._run):
            return None
        limit = number(self._plan.max_steps.value or 0)
        return HintCandidate(Topic.DETAIL, place, plain(f"unused: max_steps is {limit}", "unused"), [])


def _factor(value: Value[int]) -> str:
    """A number, or the few that it may be."""
    options = [candidate.value for candidate in value.candidates]
    numbers = sorted({option for option in options if isinstance(option, int)})
    if value.known or len(numbers) != 2 or not all(option in numbers for option in options):
        return figure(value)
    return f"({number(numbers[0])} or {number(numbers[1])})"


def _epochs_reached(epochs: Value[float]) -> str:
    if epochs.value and epochs.value < 0.1:
        return f"{mark(epochs)}{percentage(epochs.value, 1)} of an epoch"
    return figure(epochs.carrying(round(epochs.value or 0, 2)), "epoch")


def _share(steps: int, total: Value[int]) -> str:
    """A share of a bounded total can only be larger."""
    return mark(total).replace("≤", "≥") + percentage(steps, total.value or 1)
