"""Turns what a framework has to say of its run into faults."""

from functools import lru_cache

from steplint.frameworks.framework import Remark
from steplint.model.finding import Severity
from steplint.rules.support.context import Fault, Subject, graded

GENERATIONS = "generations"
REPLACED_BATCH = "replaced-batch"


@lru_cache(maxsize=1)  # several rules ask in turn
def refusals(subject: Subject) -> list[Remark]:
    return [each for each in subject.framework.refusals(subject.run) if not subject.is_improbable(each.basis)]


@lru_cache(maxsize=1)
def adjustments(subject: Subject) -> list[Remark]:
    return [
        each for each in subject.framework.adjustments(subject.run) if not subject.is_improbable(each.basis)
    ]


def fault_of(remark: Remark, severity: Severity, subject: Subject) -> Fault:
    marks = [subject.arguments.given.get(name) for name in remark.arguments]
    fixes = tuple(fix for remedy in remark.remedies for fix in subject.fix(remedy))
    return subject.fault(graded(severity, [remark.basis]), remark.message, *marks, fixes=fixes)
