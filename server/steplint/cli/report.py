"""The JSON object that `explain`, `check` and `why` print."""

import json
import os
from collections.abc import Iterable, Mapping

from steplint.memory.origins import MemoryOrigin
from steplint.model.facts import Facts
from steplint.model.finding import Finding
from steplint.model.plan import FIELDS, Plan
from steplint.model.run import Run
from steplint.model.value import Certainty, Value, unknown
from steplint.runs.memory import memory_of
from steplint.text.span import Span

SCHEMA = 1

_MEMORY_FIELDS = ("parameters", "trainable_parameters", "peak_memory", "checkpoint_size")

Json = dict[str, object]


def shown_path(path: str) -> str:
    """Relative to the working directory where it lies below it, with forward slashes."""
    below = os.path.join(os.getcwd(), "")
    return path.removeprefix(below).replace(os.sep, "/")


def print_report(runs: Iterable[Json], findings: Iterable[Finding] = (), **more: object) -> None:
    report = {
        "schema": SCHEMA,
        "runs": list(runs),
        "findings": [_finding(found) for found in findings],
        **more,
    }
    print(json.dumps(report, indent=2))


def run_json(run: Run, anchor: Span) -> Json:
    memory = memory_of(run)
    values = (memory.parameters, memory.trainable_parameters, memory.peak, memory.checkpoint_size)
    sizes = dict(zip(_MEMORY_FIELDS, map(_value, values), strict=True))
    return plan_json(run.plan, run.facts, run.framework, anchor, run.id) | sizes


def plan_json(
    plan: Plan,
    facts: Facts,
    framework: str = "transformers",
    anchor: Span | None = None,
    run_id: str | None = None,
) -> Json:
    extras = {"prompts_per_step": plan.prompts_per_step, "tokens_per_step": plan.tokens_per_step}
    return {
        "id": run_id,
        **_place(anchor),
        "framework": framework,
        "versions": {library: str(release.value) for library, release in facts.versions.items()},
        "version_origins": {library: str(release.origin) for library, release in facts.versions.items()},
        "assumes": assumed_facts(facts),
        "parallel": facts.parallel,
        **{name: _value(getattr(plan, name)) for name in FIELDS},
        "checkpoints_kept": _value(plan.checkpoints_kept),
        **dict.fromkeys(_MEMORY_FIELDS, _value(unknown(MemoryOrigin.NO_MODEL()))),
        **{name: _value(value) for name, value in extras.items() if value},
    }


def assumed_facts(facts: Facts) -> list[str]:
    values: Mapping[str, Value[object]] = {"devices": facts.devices, **facts.versions}
    return [name for name, value in values.items() if value.certainty is Certainty.ASSUMED]


def _value(value: Value[object]) -> Json:
    figure = value.value
    if isinstance(figure, float) and figure.is_integer():
        figure = int(figure)
    return {"value": figure, "certainty": str(value.certainty), "origin": str(value.origin)}


def _place(span: Span | None) -> Json:
    if span is None:
        return dict.fromkeys(("path", "cell", "line"))
    return {"path": shown_path(span.path), "cell": span.cell, "line": span.line + 1}


def _finding(finding: Finding) -> Json:
    span = finding.span
    return {
        **_place(span),
        "column": span.column + 1,
        "end_line": span.end_line + 1,
        "end_column": span.end_column + 1,
        "rule": finding.rule,
        "severity": str(finding.severity),
        "message": finding.message,
        "fixes": [{"title": fix.title, "safe": fix.safe, "proven": fix.proven} for fix in finding.fixes],
    }
