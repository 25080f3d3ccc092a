"""What the rules for resuming share."""

import os
from dataclasses import replace

from steplint.model.plan import Plan
from steplint.model.resume import Resume
from steplint.rules.support.context import Mark, RuleContext


def checkpoint_name(resume: Resume) -> str:
    return os.path.basename(resume.path)


def resume_marks(resume: Resume) -> tuple[Mark, ...]:
    """What asks for it; for a framework that resumes by itself, the folder that it looks in."""
    return resume.argument or "output_dir", resume.state.span if resume.state.known else None


def afresh(context: RuleContext) -> Plan:
    """The plan that the arguments would give without the checkpoint."""
    run = context.run
    return context.framework.plan(run.declaration, replace(run.facts, resume=None), run.dataset)[1]
