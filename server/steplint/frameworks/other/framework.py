"""A library's subclass of TrainingArguments that steplint has not read, such as Optimum's."""

from dataclasses import replace

from steplint.frameworks.framework import Framework, without_steps
from steplint.frameworks.origins import FrameworkOrigin
from steplint.frameworks.vocabulary import Vocabulary
from steplint.frameworks.workload import not_plain
from steplint.model.arguments import Arguments
from steplint.model.declaration import Declaration
from steplint.model.facts import Facts
from steplint.model.plan import Plan
from steplint.model.run import Run
from steplint.model.spec import RunSpec
from steplint.model.value import unknown
from steplint.model.workload import Workload


class OtherLibrary(Framework):
    def recognises(self, declaration: Declaration) -> bool:
        return declaration.class_name is not None

    def step(self, plain: Workload, declaration: Declaration, facts: Facts) -> Workload:
        return plain._replace(unmodelled=not_plain(declaration.class_name or ""))

    def vocabulary(self, run: Run) -> Vocabulary:
        return Vocabulary({}, None)

    def arguments(self, declaration: Declaration) -> Arguments:
        why = unknown(FrameworkOrigin.UNREAD_DEFAULTS(declaration.class_name))
        return replace(declaration.arguments, hidden=declaration.arguments.hidden or why)

    def finished(self, plan: Plan, spec: RunSpec, declaration: Declaration, facts: Facts) -> Plan:
        return without_steps(plan, unknown(FrameworkOrigin.UNREAD_STEPS(declaration.class_name)))


FRAMEWORKS = (OtherLibrary(),)
