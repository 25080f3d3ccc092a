"""Why does it show that many steps? Searches for the fewest and commonest facts that give a total."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from steplint.model.origin import Common
from steplint.model.spec import RunSpec
from steplint.model.value import exact
from steplint.text.phrases import counted, number
from steplint.trainer import batches, steps
from steplint.trainer.calculation import Calculation
from steplint.why import guesses
from steplint.why.guesses import Guess, Numbers
from steplint.why.question import ACCUMULATION, BATCH, Question

MAX_COST = 6.0  # dearer explanations are likelier to be coincidences
MAX_EXTRA_COST = 1.5  # how much dearer than the best one an explanation may be, and still be listed
MAX_EXPLANATIONS = 5

NO_TOTAL = "shows no total: no training banner, progress bar, logged step or trainer state"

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
    if total in question.evaluation_bars:
        return [explanation(total, [guesses.evaluation_bar(total)])]
    spec = question.spec()
    run = {"unit": "example", **{name: getattr(spec, name).value for name in _NUMBERS}}
    if run["max_steps"] == total:
        return [explanation(total, [guesses.max_steps(total, 0)._replace(changes={})])]
    if question.stream:
        return [explanation(total, [guesses.STREAM, guesses.max_steps(total, 0)])]
    chosen = []
    if run["max_steps"] > 0:
        chosen.append(Guess("no-max-steps", 3, "max_steps did not reach the Trainer.", {"max_steps": -1}))
        run["max_steps"] = -1
    search = _search if run["examples"] else _search_without_size
    found = list(search(question, spec, total, run, chosen))
    if not (question.is_logged("epochs") and run["examples"]) and (cost := guesses.roundness(total)):
        # Nothing else has to fit, so this is weak evidence.
        found.append(explanation(total, [guesses.max_steps(total, cost + 2 * bool(run["examples"]))]))
    return likeliest(found)


def nothing_fits(total: int) -> str:
    return (
        f"Nothing plausible gives {counted(total, 'step')}. Packing or a filter may have changed the "
        "dataset's size, max_steps may be computed by the script, or the trainer may have a loop of its own."
    )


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
    if not each or not question.allows(each):
        return
    for guess in guesses.lengths(question, run, each, total):
        if spent + guess.cost > MAX_COST:
            continue
        calculation = _calculate(spec, {**run, **guess.changes})
        if calculation.peek(steps.total_steps) == total:
            sums = () if guess.cause == "rounded-once" else _sums(calculation, run["unit"])
            yield explanation(total, [*chosen, guess], sums)


def _search_without_size(
    question: Question, spec: RunSpec, total: int, run: Numbers, chosen: Sequence[Guess]
) -> Iterator[Explanation]:
    """Works back to the dataset's size, for the commonest epochs."""
    batch = next(guesses.batch_size(question, run))
    usual = (3, 1, 2, 4, 5, 10, 6, 8, 15, 20) if question.progress else (3, 1)
    for epochs in (question.get("epochs"),) if "epochs" in question.known else usual:
        each = math.floor(total / epochs) if epochs else 0
        if not each or not question.allows(each):
            continue
        rows = each * guesses.step_size(run)
        text = f"The dataset has about {counted(rows, 'example')}."
        size = Guess("examples", 1.5, text, {"examples": rows})
        sized = {**run, "examples": rows}
        for length in guesses.lengths(question, sized, each, total):
            calculation = _calculate(spec, {**sized, **length.changes})
            by_epochs = calculation.spec.epochs.value == epochs and "max_steps" not in length.changes
            if by_epochs and calculation.peek(steps.total_steps) == total:
                yield explanation(total, [*chosen, batch, size, length], _sums(calculation, "example"))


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


def explanation(total: int, chosen: Sequence[Guess], sums: tuple[str, ...] = ()) -> Explanation:
    made = [guess for guess in chosen if guess.cause]
    return Explanation(
        total_steps=total,
        assumes={name: value for guess in made for name, value in (guess.shown or guess.changes).items()},
        causes=tuple(guess.cause for guess in made),
        reasons=" ".join(guess.text for guess in made) or "The numbers as they are give this total.",
        sums=sums,
        cost=sum(guess.cost for guess in made),
    )


def likeliest(found: list[Explanation]) -> list[Explanation]:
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
