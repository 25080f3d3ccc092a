"""Says the same thing in other units: epochs, steps or a share of the run."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import NamedTuple

from steplint.ide.figures import is_answer, is_capped
from steplint.model.files import Files
from steplint.model.finding import Fix
from steplint.model.plan import Plan
from steplint.model.run import Run
from steplint.model.value import Certainty
from steplint.rules.support.edits import changes, rename, set_value
from steplint.runs.planning import replan
from steplint.text.source import Edit
from steplint.trainer.behaviour import behaviour_of

MAX_DECIMALS = 9

_KEPT = ("total_steps", "warmup_steps", "evaluations", "checkpoints")


class _Conversion(NamedTuple):
    unit: str
    values: Mapping[str, object]  # by the Trainer's names; None removes


def conversions(run: Run, name: str, accepted: Mapping[str, object], files: Files) -> Iterator[Fix]:
    """Those of one argument that leave the run as it is. `accepted` has the names that its release takes."""
    total = run.plan.total_steps
    if (
        name not in _CONVERTERS
        or not (total.value and is_answer(run, total))
        or total.certainty is Certainty.AT_MOST
    ):
        return
    done = set()
    for unit, values in _CONVERTERS[name](run):
        own = {run.keys.get(key, key): value for key, value in values.items()}
        written = {key: value for key, value in own.items() if value is not None}
        if unit in done or not written.keys() <= accepted.keys():
            continue
        if _outcome(replan(run, arguments=own).plan) == _outcome(run.plan) and (
            edits := _edits(run, own, files)
        ):
            done.add(unit)
            settings = ", ".join(f"{key}={value}" for key, value in written.items())
            caveat = f" (assumes {' and '.join(sorted(total.assumes))})" if total.assumes else ""
            yield Fix(f"Convert to {unit}: {settings}{caveat}", edits, values=own, numbers=_outcome(run.plan))


def _outcome(plan: Plan) -> dict[str, object]:
    return {name: getattr(plan, name).value for name in _KEPT}


def _edits(run: Run, values: Mapping[str, object], files: Files) -> tuple[Edit, ...]:
    """One argument that replaces another takes over its place."""
    given = run.declaration.arguments.given
    values = {name: value for name, value in values.items() if value is not None or name in given}
    removed = [name for name, value in values.items() if value is None]
    added = [name for name in values if name not in given]
    if len(values) == 2 and len(removed) == len(added) == 1:
        old = given[removed[0]]
        # The value is replaced where it stands: a variable that fed the old name keeps its meaning.
        named, valued = rename(old, added[0], files), set_value(old, values[added[0]], files)
        if named and valued and old.span and old.span.covers(valued.span):
            return (named, valued)
    return changes(run, values, files)


def _shares(steps: int, whole: int) -> Iterator[float]:
    """Ever longer decimals that the Trainer, which rounds up, may turn back into `steps`."""
    for decimals in range(MAX_DECIMALS + 1):
        scaled = steps * 10**decimals // whole
        if scaled and scaled * whole > (steps - 1) * 10**decimals:
            yield round(scaled / 10**decimals, decimals) if decimals else scaled


def _length(run: Run) -> Iterator[_Conversion]:
    total, per_epoch = run.plan.total_steps.value or 0, run.plan.steps_per_epoch
    if not is_capped(run):
        yield _Conversion("steps", {"max_steps": total, "num_train_epochs": None})
    elif per_epoch.value and is_answer(run, per_epoch) and per_epoch.certainty is not Certainty.AT_MOST:
        for epochs in _shares(total, per_epoch.value):
            yield _Conversion("epochs", {"num_train_epochs": epochs, "max_steps": None})


def _warmup(run: Run) -> Iterator[_Conversion]:
    steps, total = run.plan.warmup_steps.value, run.plan.total_steps.value or 0
    if not steps:
        return
    if run.spec.warmup_steps.value != steps or run.argument("warmup_steps") is None:
        yield _Conversion("steps", {"warmup_steps": steps, "warmup_ratio": None})
    elif steps < total:
        for share in _shares(steps, total):
            yield _Conversion("a ratio", {"warmup_ratio": share, "warmup_steps": None})
            yield _Conversion("a ratio", {"warmup_steps": share})


def _interval(kind: str, run: Run) -> Iterator[_Conversion]:
    strategy, every = {
        "eval": (run.spec.evaluation.strategy, run.plan.eval_every),
        "save": (run.spec.saving.strategy, run.plan.save_every),
        "logging": (run.spec.logging.strategy, run.plan.log_every),
    }[kind]
    is_older = kind == "eval" and run.argument("evaluation_strategy")
    steps_name, strategy_name = f"{kind}_steps", "evaluation_strategy" if is_older else f"{kind}_strategy"
    total, per_epoch = run.plan.total_steps.value or 0, run.plan.steps_per_epoch.value
    release = run.spec.transformers.value
    if strategy.value == "epoch" and per_epoch and is_answer(run, run.plan.steps_per_epoch):
        yield _Conversion("steps", {strategy_name: "steps", steps_name: per_epoch})
    if not every.value or not (given := run.argument(steps_name)):
        return
    if run.declaration.arguments.number(given.name).value != every.value:
        yield _Conversion("steps", {steps_name: every.value})
    elif every.value < total and release and behaviour_of(release).interval_ratios:
        yield from (_Conversion("a ratio", {steps_name: share}) for share in _shares(every.value, total))
    if every.value == per_epoch:
        yield _Conversion("epochs", {strategy_name: "epoch", steps_name: None})


_CONVERTERS: dict[str, Callable[[Run], Iterator[_Conversion]]] = {
    **dict.fromkeys(("num_train_epochs", "max_steps"), _length),
    **dict.fromkeys(("warmup_steps", "warmup_ratio"), _warmup),
    **dict.fromkeys(("eval_steps", "eval_strategy", "evaluation_strategy"), partial(_interval, "eval")),
    **dict.fromkeys(("save_steps", "save_strategy"), partial(_interval, "save")),
    **dict.fromkeys(("logging_steps", "logging_strategy"), partial(_interval, "logging")),
}
