"""Turns what a framework has to say of its run into faults."""

from functools import lru_cache

from steplint.frameworks.framework import Remark
from steplint.model.finding import Finding, Severity
from steplint.rules.support.context import RuleContext, graded

GENERATIONS = "generations"
REPLACED_BATCH = "replaced-batch"


@lru_cache(maxsize=1)  # several rules ask in turn
def refusals(context: RuleContext) -> list[Remark]:
    return [each for each in context.framework.refusals(context.run) if not context.is_improbable(each.basis)]


@lru_cache(maxsize=1)
def adjustments(context: RuleContext) -> list[Remark]:
    return [
        each for each in context.framework.adjustments(context.run) if not context.is_improbable(each.basis)
    ]


def fault_of(remark: Remark, severity: Severity, context: RuleContext) -> Finding:
    marks = [context.arguments.given.get(name) for name in remark.arguments]
    fixes = tuple(fix for remedy in remark.remedies for fix in context.fix(remedy))
    return context.finding(graded(severity, [remark.basis]), remark.message, *marks, fixes=fixes)
