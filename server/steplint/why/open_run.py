"""The editor's answer, which tries the open run by its own framework's arithmetic first."""

import re
from collections.abc import Iterator
from itertools import product

from steplint.model.origin import DEFAULT
from steplint.model.plan import Plan
from steplint.model.run import Run
from steplint.runs.planning import replan
from steplint.text.escape import markdown
from steplint.text.phrases import counted, number
from steplint.why import guesses
from steplint.why.explanations import (
    NO_TOTAL,
    Explanation,
    explain_total,
    explanation,
    likeliest,
    nothing_fits,
)
from steplint.why.logs import read_any, total_of
from steplint.why.question import Question, from_log, from_run


def why_markdown(text: str, run: Run | None) -> str:
    """For a typed total or a pasted log. The open run fills in what those leave out."""
    log = read_any(text)
    typed = re.fullmatch(r"\s*(\d[\d,_]{0,24})\s*(?:steps?)?\s*", text, re.ASCII)
    total = int(re.sub("[,_]", "", typed[1])) if typed else total_of(log)
    if not total:
        return f"This text {NO_TOTAL}. Paste one of those, or type the number of steps."
    heading = f"# Why {counted(total, 'step')}?"
    question, found = from_log(log), []
    if run and log.banner:
        # A banner shows what really ran, which the file may no longer say.
        known = from_run(run).known
        question = question.over(
            Question({name: known[name] for name in run.facts.versions if name in known})
        )
    elif run and total not in log.evaluation_bars:
        if run.plan.total_steps.value == total:
            return f"{heading}\n\n{markdown(_as_planned(run.plan))}"
        question = question.over(from_run(run))
        found = likeliest(list(_replanned(run, question, total)))
    answers = [
        "\n   - ".join([f"{rank}. {markdown(each.reasons)}", *map(markdown, each.sums)])
        for rank, each in enumerate(found or explain_total(question, total), 1)
    ]
    return "\n\n".join([heading, *(answers or [markdown(nothing_fits(total))])])


def _replanned(run: Run, question: Question, total: int) -> Iterator[Explanation]:
    """The open run on other devices, or on the other side of the rounding."""
    now = {"transformers": run.facts.versions["transformers"].value}
    # A count that is only assumed, as from an earlier run, is a starting point too.
    if "devices" not in question.known and (run.facts.devices.value or 1) > 1:
        question = question.over(Question({"devices": run.facts.devices}))
    for chosen in product(guesses.devices(question, now), guesses.release(question, now)):
        plan = replan(run, **chosen[0].changes, **chosen[1].changes).plan
        if plan.total_steps.value == total and question.allows(plan.steps_per_epoch.value):
            yield explanation(total, chosen, _sums(plan))


def _as_planned(plan: Plan) -> str:
    if plan.max_steps.value == plan.total_steps.value:
        return "That is the open run's max_steps, which overrides the epochs."
    default = f" The epochs default to {number(plan.epochs.value or 0)}." * (plan.epochs.origin == DEFAULT)
    return f"The open run plans that many: {'; '.join(_sums(plan))}.{default}"


def _sums(plan: Plan) -> tuple[str, ...]:
    counts = ((plan.batches_per_epoch, "batch"), (plan.steps_per_epoch, "step"), (plan.total_steps, "step"))
    return tuple(
        f"{each.origin} = {counted(each.value, noun)}" for each, noun in counts if each.value is not None
    )
