"""What there is to say about a run at the ends of its lines."""

from collections.abc import Iterator, Sequence
from math import prod

from steplint.ide import commands, figures
from steplint.ide.figures import devices_in_doubt, figure, is_answer, is_capped, is_default, mark, percentage
from steplint.ide.hints.memory import disk_text, peak_wordings
from steplint.ide.hints.steps import Situation, StepsHint
from steplint.ide.hints.wording import HintCandidate, Part, Topic, Wording, plain, separated
from steplint.ide.places import BATCH, EVALUATION, SAVING, WARMUP, anchor_of, place_of, trainer_of
from steplint.model.run import Run
from steplint.model.value import Value
from steplint.runs.memory import memory_of
from steplint.text.phrases import number
from steplint.text.span import Span

# Nobody asked for these, and they can fill a disk.
SURPRISING_CHECKPOINTS = 10

_BESIDE_MEMORY = ("gradient_checkpointing", "optim", "model_name_or_path", "base_model", "model")


class RunHints:
    """The hint candidates of one run in one file. Commands lead back to `home`."""

    def __init__(self, run: Run, path: str, home: Span, situation: Situation) -> None:
        self._run, self._plan, self._path = run, run.plan, path
        self._anchor, self._home, self._situation = anchor_of(run, path), home, situation
        has_model = run.memory_files and run.memory_files.config.known
        self._memory = memory_of(run) if has_model and situation.shows_memory else None
        self._disk = disk_text(run, self._memory) if self._memory else ""

    def __iter__(self) -> Iterator[HintCandidate]:
        others = (self._contents, self._warmup, self._evaluation, self._saving, self._kept, self._logging)
        found = [each for say in (self._batch, self._steps, *others, self._unused_epochs) if (each := say())]
        yield from found
        yield from filter(None, [self._peak([candidate.place for candidate in found])])

    def _place(self, *names: str) -> Span | None:
        return place_of(self._run, self._path, *names)

    def _batch(self) -> HintCandidate:
        run, batch = self._run, self._plan.effective_batch_size
        place = self._place(*BATCH) or self._anchor
        set_devices = commands.set_fact("devices", self._home)
        if devices_in_doubt(run) and not is_answer(run, batch) and self._plan.per_device_batch_size.known:
            share = figures.per_device_share(run)
            wordings = [
                separated(f"{figure(share)} per GPU" if share else "batch ?", Part("set GPUs", set_devices))
            ]
            return HintCandidate(Topic.BATCH, place, wordings, wordings)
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
            alone: list[Wording] = [(Part(head), Part(f"{gpus} (assumed)", set_devices)) for head in heads]
            return HintCandidate(Topic.BATCH, place, alone + plain(short), plain(short))
        return HintCandidate(Topic.BATCH, place, plain(*(head + gpus for head in heads), short), plain(short))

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
        run = self._run
        names = ("max_steps", "num_train_epochs") if is_capped(run) else ("num_train_epochs", "max_steps")
        wordings = StepsHint(run, self._home, self._situation).wordings()
        return HintCandidate(Topic.STEPS, self._place(*names) or self._anchor, *wordings)

    def _peak(self, taken: Sequence[Span]) -> HintCandidate | None:
        """On the nearest line to the batch that has no other hint, if there is one."""
        wordings = self._memory and peak_wordings(self._run, self._memory, self._home, self._situation)
        if not wordings:
            return None
        near = (self._place(BATCH[-1]), self._anchor, *map(self._place, _BESIDE_MEMORY))
        places = filter(None, (*near, trainer_of(self._run, self._path)))
        free = (
            place
            for place in places
            if not any((place.cell, place.line) == (each.cell, each.line) for each in taken)
        )
        return HintCandidate(Topic.MEMORY, next(free, taken[0]), wordings, wordings)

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
            wordings = plain(f"{text}: evaluation is off", text)
            return unused and HintCandidate(Topic.EVALUATION, unused, wordings, [])
        alone = self._with_interval(text, self._plan.eval_every, EVALUATION[0])
        return HintCandidate(Topic.EVALUATION, place, alone, plain(text, figure(count, "eval")))

    def _saving(self) -> HintCandidate | None:
        plan, strategy = self._plan, self._run.spec.saving.strategy.value
        if strategy == "no":
            return None
        place = self._interval_place(SAVING, strategy)
        if not is_answer(self._run, plan.checkpoints):
            place = place or self._place("save_total_limit")
            return HintCandidate(Topic.SAVING, place, plain(self._disk), []) if place and self._disk else None
        text = figure(plan.checkpoints, "checkpoint")
        if place:
            alone, shared = self._with_interval(text, plan.save_every, SAVING[0]), plain(text)
            if not self._place("save_total_limit"):  # else the disk stands beside the limit
                alone, shared = self._with_disk(alone), self._with_disk(shared)
            return HintCandidate(Topic.SAVING, place, alone, shared)
        unwritten = not any(self._run.argument(name) for name in SAVING)
        if unwritten and (plan.checkpoints_kept.value or 0) >= SURPRISING_CHECKPOINTS:
            wordings = self._with_disk(plain(f"{text} (default)"))
            return HintCandidate(Topic.SAVING, self._anchor, wordings, wordings)
        return None

    def _with_disk(self, wordings: list[Wording]) -> list[Wording]:
        if not (self._disk and self._plan.checkpoints_kept.value):
            return wordings
        endings = (self._disk, self._disk.removesuffix(" on disk"))
        return [separated(wording, ending) for wording in wordings for ending in endings] + wordings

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
        return HintCandidate(
            Topic.DETAIL, place, self._with_disk(plain(text)), self._with_disk(plain(f"{figure(kept)} kept"))
        )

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


def _share(steps: int, total: Value[int]) -> str:
    """A share of a bounded total can only be larger."""
    return mark(total).replace("≤", "≥") + percentage(steps, total.value or 1)
