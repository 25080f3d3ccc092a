"""How sure it is that a run reaches an evaluation, for the faults that wait for one."""

from collections.abc import Iterable

from steplint.model.finding import Severity
from steplint.model.value import Certainty, Value
from steplint.rules.support.context import RuleContext, graded


def evaluates(context: RuleContext) -> bool:
    """Whether the arguments ask for evaluation during training."""
    return context.spec.evaluation.strategy.value in ("steps", "epoch")


def at_first_evaluation(context: RuleContext, basis: Iterable[Value[object]] = ()) -> Severity | None:
    """The severity of a crash at the first evaluation; None if there is none."""
    count, strategy = context.plan.evaluations, context.spec.evaluation.strategy
    if not evaluates(context) or count.value == 0 or not context.may_train:
        return None
    is_sure = count.certainty is Certainty.EXACT or strategy.value == "epoch"
    return graded(Severity.ERROR if is_sure else Severity.WARNING, [strategy, *basis])
