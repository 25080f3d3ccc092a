"""Where a run and its arguments show in one file, and which run a cursor means."""

import re
from collections.abc import Iterator
from pathlib import PurePath

from steplint.model.arguments import Argument, Syntax
from steplint.model.run import Analysis, Choice, Run
from steplint.text.source import Language
from steplint.text.span import Span

BATCH = ("per_device_train_batch_size", "per_gpu_train_batch_size", "gradient_accumulation_steps")
SCHEDULE = ("learning_rate", "lr_scheduler_type", "lr_scheduler_kwargs")
WARMUP = ("warmup_steps", "warmup_ratio")
EVALUATION = ("eval_steps", "evals_per_epoch", "eval_strategy", "evaluation_strategy")
SAVING = ("save_steps", "saves_per_epoch", "save_strategy")

_IMPORT = r"(?m)^[ \t]*(?:from|import) [^(\n]*(?:\([^)]{0,2000})?"
_CALL = r"(?m)^[ \t]*(?:\w+ = )?(\w+)[\w.]*\("


def spans_of(run: Run, argument: Argument | None, path: str) -> Iterator[Span]:
    """Where a file gives the argument: by its name, under a name of its own, or overridden."""
    while argument:
        for span in (argument.span, _feeding_flag(run, argument), argument.literal, argument.value.span):
            if span and span.path == path:
                yield span
        argument = argument.replaces


def _feeding_flag(run: Run, argument: Argument) -> Span | None:
    """The script's own flag, such as `--bs $BS`, whose value the argument is a copy of."""
    launch = run.declaration.launch
    if not launch or not argument.literal or argument.syntax is Syntax.FLAG:
        return None
    flags = [flag for flag in launch.flags.given.values() if flag.literal == argument.literal]
    return flags[0].span if len(flags) == 1 else None


def place_of(run: Run, path: str, *names: str) -> Span | None:
    """Where the file gives the first of these Trainer arguments that it gives."""
    return next((span for name in names for span in spans_of(run, run.argument(name), path)), None)


def anchor_of(run: Run, path: str) -> Span:
    site = run.declaration.site(path)
    return site.anchor if site else Span.start_of(path)


def trainer_of(run: Run, path: str) -> Span | None:
    trainer = run.declaration.trainer
    return trainer.span if trainer and trainer.span.path == path else None


def home_of(analysis: Analysis, run: Run) -> Span:
    """A place that tells this run from the others that share its arguments."""
    path = analysis.document.path
    anchor, trainer = anchor_of(run, path), trainer_of(run, path)
    first = next((other for other in analysis.runs if anchor_of(other, path) == anchor), run)
    return trainer if trainer and trainer != trainer_of(first, path) else anchor


def choice_of(analysis: Analysis, run: Run) -> Choice | None:
    """The choice that launches `run`."""
    return next((choice for choice in analysis.choices if choice.id == run.choice), None)


def lends_constants(analysis: Analysis) -> bool:
    """Whether this is a module with no run of its own, whose values runs elsewhere use."""
    return bool(analysis.related) and not analysis.runs and analysis.document.language is Language.PYTHON


def call_of(analysis: Analysis, run: Run) -> Span | None:
    """In a script that starts a run of another module: the last call into that module, else the last call.

    It goes by the text, as it only decides where the hint stands.
    """
    source, launch = analysis.document.source(), run.declaration.launch
    if source.path not in (run.start.path, launch and launch.script):
        return None
    modules = {PurePath(site.anchor.path).stem for site in run.declaration.sites}
    imports = [set(re.findall(r"\w+", line)) for line in re.findall(_IMPORT, source.text)]
    names = set[str]().union(*(words for words in imports if words & modules))
    calls = list(re.finditer(_CALL, source.text))
    call = max(reversed(calls), key=lambda call: call[1] in names, default=None)
    return source.span(*call.span(1)) if call else None


def runs_on_line(analysis: Analysis, cell: int | None, line: int) -> list[Run]:
    path = analysis.document.path
    fed = analysis.related if lends_constants(analysis) else analysis.runs
    for spans, runs in ((_starts, analysis.runs), (_extents, analysis.runs), (_arguments, fed)):
        found = [run for run in runs if any(on_line(s, cell, line) for s in spans(run, path))]
        if found:
            return found
    return []


def run_at(analysis: Analysis, cell: int | None, line: int) -> Run | None:
    """The run on that line; else the nearest one above it; else the first."""
    if found := runs_on_line(analysis, cell, line):
        return found[0]
    path = analysis.document.path
    above = [run for run in analysis.runs if anchor_of(run, path).order[:2] <= (cell or 0, line)]
    if above:
        return max(above, key=lambda run: anchor_of(run, path).order)
    return next(iter(analysis.runs or analysis.related), None)


def on_line(span: Span, cell: int | None, line: int) -> bool:
    return span.cell == cell and span.line <= line <= span.end_line


def _starts(run: Run, path: str) -> list[Span]:
    spans = (anchor_of(run, path), trainer_of(run, path))
    return [span._replace(end_line=span.line) for span in spans if span]


def _extents(run: Run, path: str) -> list[Span]:
    site = run.declaration.site(path)
    return [span for span in (site and site.extent, trainer_of(run, path)) if span]


def _arguments(run: Run, path: str) -> list[Span]:
    given = run.declaration.arguments.given.values()
    return [span for argument in given for span in spans_of(run, argument, path)]
