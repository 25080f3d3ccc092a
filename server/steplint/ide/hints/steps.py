"""The hint of a run's total steps, and how it asks for what the total lacks."""

from typing import NamedTuple

from steplint.datasets.origins import DataOrigin, FileOrigin, HubOrigin, within
from steplint.ide import commands, figures
from steplint.ide.figures import devices_in_doubt, figure, is_answer, is_capped, is_default, mark, percentage
from steplint.ide.hints.wording import Part, Wording, plain, separated
from steplint.model.origin import OriginKind
from steplint.model.run import Run
from steplint.model.value import Certainty, Value
from steplint.text.phrases import number
from steplint.text.span import Span

_NOT_FOUND = (DataOrigin.NO_MATCH, DataOrigin.NO_FOLDER, DataOrigin.EMPTY_FOLDER, DataOrigin.NOT_SAVED)
_BROKEN = (FileOrigin.REFUSED, FileOrigin.BAD_FOOTER, FileOrigin.NOT_AN_OBJECT, FileOrigin.NO_LIST)
_FAULTS: dict[OriginKind, str] = {
    **dict.fromkeys(_NOT_FOUND, "data file not found"),
    **dict.fromkeys(_BROKEN, "data file is broken"),
    FileOrigin.MISSING: "data file not found",
    FileOrigin.UNREADABLE: "data file unreadable",
    FileOrigin.LFS_POINTER: "data is an LFS pointer",
    HubOrigin.FAILED: "look-up failed",
}


class Situation(NamedTuple):
    """What hints depend on besides the files."""

    waiting: str = ""  # for work in the background that will give the dataset's size
    may_measure: bool = False
    shows_memory: bool = True


class Wordings(NamedTuple):
    alone: list[Wording]
    shared: list[Wording]


class StepsHint:
    """Commands lead back to `home`."""

    def __init__(self, run: Run, home: Span, situation: Situation) -> None:
        self._run, self._plan, self._home, self._situation = run, run.plan, home, situation
        self._steps, self._epochs = figure(run.plan.total_steps, "step"), figure(run.plan.epochs, "epoch")
        self._measure: list[Part] = []
        if situation.may_measure and commands.needs_measuring(run):
            self._measure = [Part("measure again" if run.measurement else "measure", commands.measure(home))]

    def wordings(self) -> Wordings:
        if not is_answer(self._run, self._plan.total_steps):
            return self._missing()
        if figures.resumes(self._run):
            left = figure(self._plan.steps_remaining)
            alone = shared = plain(f"{left} of {self._steps} left", f"{left} steps left")
        else:
            alone, shared = self._capped() if is_capped(self._run) else self._by_epochs()
        if not self._run.facts.examples.known:
            return Wordings(alone, shared)
        return Wordings(self._offering(alone), self._offering(shared))

    def _offering(self, wordings: list[Wording]) -> list[Wording]:
        """With the offer to measure, wherever there is room for it."""
        waiting = self._situation.waiting if commands.needs_measuring(self._run) else ""
        endings = [Part(waiting)] if waiting else self._measure
        return [separated(wording, ending) for ending in endings for wording in wordings] + wordings

    def _by_epochs(self) -> Wordings:
        run, total, steps, epochs = self._run, self._plan.total_steps, self._steps, self._epochs
        formula = f"{steps} {self._relation()} {epochs}"
        alone, shared = plain(formula, steps), plain(steps)
        if self._has_default_epochs():
            shared = plain(f"{steps} (default {epochs})", f"{steps} ({epochs})", steps)
            alone = plain(f"{formula} (default)") + shared
        elif early := self._early_end():
            alone = plain(f"{formula}, {early}", f"{steps}, {early}", steps)
        elif total.certainty is run.facts.examples.certainty is Certainty.AT_MOST:
            alone.insert(0, separated(formula, self._set("set size", "examples")))
        elif fact := min(total.assumes & run.facts.versions.keys(), default=None):
            alone.insert(0, separated(formula, self._set("set version", fact)))
        return Wordings(alone, shared)

    def _capped(self) -> Wordings:
        run, plan, steps = self._run, self._plan, self._steps
        if early := self._early_end():
            return Wordings(plain(f"{steps}, {early}", steps), plain(steps))
        if plan.total_steps.value and is_answer(run, plan.final_epoch):
            wordings = plain(f"{steps} = {_epochs_reached(plan.final_epoch)}", steps)
            return Wordings(wordings, wordings)
        asks = plan.total_steps.value and commands.lacks_examples(run)
        return Wordings((self._asking(f"{steps} = ? epochs") if asks else []) + plain(steps), plain(steps))

    def _missing(self) -> Wordings:
        run, plan = self._run, self._plan
        heads, bare = ["? steps"], plain("? steps")
        if self._has_default_epochs() and plan.max_steps.known:
            heads = [f"? steps × {self._epochs} (default)", f"{self._epochs} (default)", *heads]
        if run.spec.stream and plan.max_steps.known:
            wordings = plain("? steps: a stream needs max_steps", "? steps")
            return Wordings(wordings, wordings)
        if commands.total_awaits_examples(run):
            wordings = self._asking(*["? steps (packed)"] * bool(plan.tokens_per_step), *heads)
            return Wordings(wordings, wordings + bare)
        if devices_in_doubt(run) and run.facts.examples.known:
            return Wordings([separated(head, self._set("set GPUs", "devices")) for head in heads], bare)
        return Wordings(self._offering(bare), self._offering(bare))

    def _asking(self, *heads: str) -> list[Wording]:
        """Each of `heads`, followed by the way to the dataset's size."""
        kinds = [origin.kind for origin in within(self._run.facts.examples.origin)]
        typed = [self._set(text, "examples") for text in ("set dataset size", "set size")]
        waiting = "looking up size…" if HubOrigin.LOOKING_UP in kinds else self._situation.waiting
        if waiting:
            return [separated(head, waiting) for head in heads]
        if fault := next((_FAULTS[kind] for kind in kinds if kind in _FAULTS), None):
            return [
                *(separated(head, fault, typed[-1]) for head in heads),
                separated("? steps", self._set(fault, "examples")),
            ]
        # The quickest way comes first, and is the one that stays where there is room for only one.
        ways = [[*self._measure, link] for link in typed]
        if commands.can_look_up(self._run):
            texts = ("look up dataset size", "look up size")
            ways = [[Part(text, commands.look_up(self._home)), *self._measure] for text in texts]
        return [separated(head, *links[:count]) for count in (2, 1) for head in heads for links in ways]

    def _set(self, text: str, fact: str) -> Part:
        return Part(text, commands.set_fact(fact, self._home))

    def _has_default_epochs(self) -> bool:
        epochs = self._plan.epochs
        return epochs.value != 1 and is_default(self._run, "num_train_epochs", epochs)

    def _relation(self) -> str:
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


def _epochs_reached(epochs: Value[float]) -> str:
    if epochs.value and epochs.value < 0.1:
        return f"{mark(epochs)}{percentage(epochs.value, 1)} of an epoch"
    return figure(epochs.carrying(round(epochs.value or 0, 2)), "epoch")
