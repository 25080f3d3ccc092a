"""Why does it show that many steps? Searches for the fewest and commonest facts that give a total."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from steplint.model.origin import DEFAULT, Common
from steplint.model.plan import Plan
from steplint.model.run import Run
from steplint.model.spec import RunSpec
from steplint.model.value import exact
from steplint.syntax.log import read_log
from steplint.text.escape import markdown
from steplint.text.phrases import counted, number
from steplint.trainer import batches, steps
from steplint.trainer.calculation import Calculation
from steplint.why import guesses
from steplint.why.guesses import Guess, Numbers
from steplint.why.question import ACCUMULATION, BATCH, Question, from_log, from_run

MAX_COST = 6.0  # dearer explanations are likelier to be coincidences
MAX_EXTRA_COST = 1.5  # how much dearer than the best one an explanation may be, and still be listed
MAX_EXPLANATIONS = 5

NO_TOTAL = "shows no total: neither a training banner nor a progress bar"

_NUMBERS = (BATCH, ACCUMULATION, "devices", "examples", "epochs", "max_steps", "transformers", "drop_last")


class Explanation(NamedTuple):
    total_steps: int
    assumes: Numbers  # what had to be supplied or changed, by the contract's names
    causes: tuple[str, ...]
    reasons: str
    sums: tuple[str, ...]  # the arithmetic, a line each
    cost: float

    @property
    def text(self) -> str:
        return f"{self.reasons} {'; '.join(self.sums)}." if self.sums else self.reasons


def explain_total(question: Question, total: int) -> list[Explanation]:
    """Likeliest first. Each gives exactly `total`, by the same arithmetic as every other answer."""
    spec = question.spec()
    run = {"unit": "example", **{name: getattr(spec, name).value for name in _NUMBERS}}
    if run["max_steps"] == total:
        return [_explanation(total, [guesses.max_steps(total, 0)._replace(changes={})])]
    if question.stream:
        return [_explanation(total, [guesses.STREAM, guesses.max_steps(total, 0)])]
    chosen = []
    if run["max_steps"] > 0:
        chosen.append(Guess("no-max-steps", 3, "max_steps did not reach the Trainer.", {"max_steps": -1}))
        run["max_steps"] = -1
    search = _search if run["examples"] else _search_without_size
    found = list(search(question, spec, total, run, chosen))
    if not (question.is_logged("epochs") and run["examples"]) and (cost := guesses.roundness(total)):
        # Nothing else has to fit, so this is weak evidence.
        found.append(_explanation(total, [guesses.max_steps(total, cost + 2 * bool(run["examples"]))]))
    return _likeliest(found)


def nothing_fits(total: int) -> str:
    return (
        f"Nothing plausible gives {counted(total, 'step')}. Packing or a filter may have changed the "
        "dataset's size, max_steps may be computed by the script, or the trainer may have a loop of its own."
    )


def why_markdown(text: str, run: Run | None) -> str:
    """The editor's answer to a typed total or a pasted log. The open run fills in what those leave out."""
    log = read_log(text)
    typed = re.fullmatch(r"\s*(\d[\d,_]{0,24})\s*(?:steps?)?\s*", text, re.ASCII)
    total = int(re.sub("[,_]", "", typed[1])) if typed else log.fields.get("total_steps")
    if not total:
        return f"This text {NO_TOTAL}. Paste one of those, or type the number of steps."
    heading = f"# Why {counted(total, 'step')}?"
    if run and not log.banner and run.plan.total_steps.value == total:
        return f"{heading}\n\n{markdown(_as_planned(run.plan))}"
    question = from_log(log)
    if run:
        # A banner shows what really ran, which the file may no longer say.
        own = from_run(run)
        if log.banner:
            own = Question({name: own.known[name] for name in run.facts.versions if name in own.known})
        question = question.over(own)
    found = explain_total(question, total)
    answers = [
        "\n   - ".join([f"{rank}. {markdown(each.reasons)}", *map(markdown, each.sums)])
        for rank, each in enumerate(found, 1)
    ]
    return "\n\n".join([heading, *(answers or [markdown(nothing_fits(total))])])


def _as_planned(plan: Plan) -> str:
    """The open run's own account, which knows its framework's arithmetic."""
    if plan.max_steps.value == plan.total_steps.value:
        return "That is the open run's max_steps, which overrides the epochs."
    sums = [
        f"{value.origin} = {counted(value.value, noun)}"
        for value, noun in (
            (plan.batches_per_epoch, "batch"),
            (plan.steps_per_epoch, "step"),
            (plan.total_steps, "step"),
        )
        if value.value is not None
    ]
    default = f" The epochs default to {number(plan.epochs.value or 0)}." * (plan.epochs.origin == DEFAULT)
    return f"The open run plans that many: {'; '.join(sums)}.{default}"


def _search(
    question: Question, spec: RunSpec, total: int, run: Numbers, chosen: Sequence[Guess], depth: int = 0
) -> Iterator[Explanation]:
    spent = sum(guess.cost for guess in chosen)
    if depth < len(guesses.DIMENSIONS):
        for guess in guesses.DIMENSIONS[depth](question, run):
            if spent + guess.cost <= MAX_COST:
                changed = {**run, **guess.changes}
                yield from _search(question, spec, total, changed, [*chosen, guess], depth + 1)
        return
    each = _calculate(spec, run).peek(steps.steps_per_epoch)
    if not each or question.get("steps_per_epoch") not in (None, each):
        return
    for guess in guesses.lengths(question, run, each, total):
        if spent + guess.cost > MAX_COST:
            continue
        calculation = _calculate(spec, {**run, **guess.changes})
        if calculation.peek(steps.total_steps) == total:
            sums = () if guess.cause == "rounded-once" else _sums(calculation, run["unit"])
            yield _explanation(total, [*chosen, guess], sums)


def _search_without_size(
    question: Question, spec: RunSpec, total: int, run: Numbers, chosen: Sequence[Guess]
) -> Iterator[Explanation]:
    """Works back to the dataset's size, for the commonest epochs."""
    batch = next(guesses.batch_size(question, run))
    for epochs in (question.get("epochs"),) if "epochs" in question.known else (3, 1):
        each = math.floor(total / epochs) if epochs else 0
        if not each:
            continue
        rows = each * guesses.step_size(run)
        text = f"The dataset has about {counted(rows, 'example')}."
        size = Guess("examples", 1.5, text, {"examples": rows})
        sized = {**run, "examples": rows}
        for length in guesses.lengths(question, sized, each, total):
            calculation = _calculate(spec, {**sized, **length.changes})
            by_epochs = calculation.spec.epochs.value == epochs and "max_steps" not in length.changes
            if by_epochs and calculation.peek(steps.total_steps) == total:
                yield _explanation(total, [*chosen, batch, size, length], _sums(calculation, "example"))


def _calculate(spec: RunSpec, run: Numbers) -> Calculation:
    changed: dict[str, Any] = {
        name: exact(run[name], Common.SUPPOSED())
        for name in _NUMBERS
        if run[name] != getattr(spec, name).value
    }
    return Calculation(replace(spec, **changed))


def _sums(run: Calculation, unit: str) -> tuple[str, ...]:
    """The arithmetic from the examples to the total."""
    rows, size, group = run(batches.examples), run(batches.batch), run(batches.accumulation)
    length, each, total = run(batches.batches_per_epoch), run(steps.steps_per_epoch), run(steps.total_steps)
    sums = [f"{counted(rows, unit)} ÷ {number(size)} a batch = {_rounded(rows / size, length, 'batch')}"]
    if group > 1:
        stepped = _rounded(length / group, each, "step")
        sums.append(f"{counted(length, 'batch')} ÷ {number(group)} a step = {stepped}")
    if run(steps.step_limit):
        sums.append(f"{number(total)} ÷ {counted(each, 'step')} an epoch = {counted(total / each, 'epoch')}")
    else:
        epochs = run(steps.epochs)
        sums.append(f"{number(each)} × {counted(epochs, 'epoch')} = {_rounded(each * epochs, total, 'step')}")
    return tuple(sums)


def _rounded(quotient: float, whole: int, noun: str) -> str:
    if quotient == whole:
        return counted(whole, noun)
    return f"{number(quotient)}, rounded {'up' if whole > quotient else 'down'} to {counted(whole, noun)}"


def _explanation(total: int, chosen: Sequence[Guess], sums: tuple[str, ...] = ()) -> Explanation:
    made = [guess for guess in chosen if guess.cause]
    return Explanation(
        total_steps=total,
        assumes={name: value for guess in made for name, value in (guess.shown or guess.changes).items()},
        causes=tuple(guess.cause for guess in made),
        reasons=" ".join(guess.text for guess in made) or "The numbers as they are give this total.",
        sums=sums,
        cost=sum(guess.cost for guess in made),
    )


def _likeliest(found: list[Explanation]) -> list[Explanation]:
    kept: list[Explanation] = []
    for each in sorted(found, key=lambda each: (each.cost, len(each.causes))):
        if kept and each.cost > kept[0].cost + MAX_EXTRA_COST:
            break
        if not any(_says_as_much(other, each) for other in kept):
            kept.append(each)
    return kept[:MAX_EXPLANATIONS]


def _says_as_much(likelier: Explanation, other: Explanation) -> bool:
    """Whether `other` only adds needless guesses to `likelier`, or splits the dataset a little otherwise."""
    alike = all(
        name == "examples" or other.assumes.get(name) == value for name, value in likelier.assumes.items()
    )
    return alike and set(likelier.causes) <= set(other.causes)
