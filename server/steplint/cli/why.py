"""`steplint why`."""

import argparse
import math
import os
import re
import sys
from contextlib import nullcontext
from dataclasses import replace
from typing import Any, BinaryIO

from steplint.cli.facts import add_fact_flags, supplied_by
from steplint.cli.report import plan_json, print_report
from steplint.cli.summary import plan_lines
from steplint.cli.terminal import BOLD, DIM, FAILURE, print_error, styled, wrapped
from steplint.host.files.reading import cause_of
from steplint.model.origin import Common
from steplint.model.plan import Plan
from steplint.model.value import Certainty, exact
from steplint.syntax.log import MAX_LOG_LENGTH, Log
from steplint.text.phrases import counted, listed, number, shortened
from steplint.trainer.planner import plan_run
from steplint.trainer.releases import ROUNDS_DOWN, ROUNDS_UP
from steplint.why.explanations import NO_TOTAL, Explanation, explain_total, nothing_fits
from steplint.why.logs import read_any, total_of
from steplint.why.origins import QuestionOrigin
from steplint.why.question import ACCUMULATION, BATCH, Question, from_flags, from_log

MAX_NUMBER = 10**18
MAX_END_LENGTH = 65_536  # bytes from the end of a long log

_FLAGS = {
    BATCH: "--batch-size",
    ACCUMULATION: "--accumulation",
    "epochs": "--epochs",
    "max_steps": "--max-steps",
    "drop_last": "--drop-last",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    settings = parser.add_argument_group("the run", "What is left out has the Trainer's default.")
    for name, kind, summary in (
        (BATCH, _count, "per_device_train_batch_size (8)"),
        (ACCUMULATION, _count, "gradient_accumulation_steps (1)"),
        ("epochs", _amount, "num_train_epochs (3)"),
        ("max_steps", _step_limit, "max_steps, which overrides the epochs (-1: not set)"),
    ):
        settings.add_argument(_FLAGS[name], dest=name, type=kind, metavar="N", help=summary)
    settings.add_argument("--drop-last", action="store_true", default=None, help="dataloader_drop_last")
    seen = parser.add_argument_group("a total to explain")
    seen.add_argument("--observed", type=_count, metavar="STEPS", help="the total that you saw")
    seen.add_argument(
        "--log", metavar="FILE", help="a training log or a trainer_state.json; - for standard input"
    )
    parser.add_argument("--format", choices=("text", "json"), default="text")
    add_fact_flags(parser)


def run(options: argparse.Namespace) -> int:
    log = Log() if options.log is None else _read(options.log, needs_total=not options.observed)
    if log is None:
        return FAILURE
    given = {name: getattr(options, name) for name in _FLAGS}
    flags = {
        name: exact(value, QuestionOrigin.FLAG(_FLAGS[name]))
        for name, value in given.items()
        if value is not None
    }
    question = from_flags(flags, supplied_by(options)).over(from_log(log))
    total = options.observed or total_of(log)
    found = explain_total(question, total) if total else []
    plan = _plan(question, found)
    if options.format == "json":
        more: dict[str, Any] = {"explanations": [_json(each) for each in found]} if total else {}
        print_report([plan_json(plan, question.facts())], **more)
    elif total:
        print("\n".join([*_explanation_lines(total, found, plan), *_other_bars(log, total)]))
    else:
        print("\n".join([*plan_lines(plan, question.facts()), *_notes(question, plan)]))
    return 0


def _read(path: str, needs_total: bool) -> Log | None:
    name = "standard input" if path == "-" else path
    try:
        # A pipe is welcome here, as in `--log <(head train.log)`.
        with nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb") as stream:
            log = read_any(_ends(stream).decode("utf-8-sig", "replace"))
    except (OSError, ValueError) as error:
        print_error(f"{name} cannot be read: {cause_of(error) if isinstance(error, OSError) else error}")
        return None
    if needs_total and not total_of(log):
        print_error(f"{name} {NO_TOTAL}. Give the total with --observed.")
        return None
    return log


def _ends(stream: BinaryIO) -> bytes:
    """A log has its banner at the start, and a trainer_state.json its total at the end."""
    start = stream.read(MAX_LOG_LENGTH - MAX_END_LENGTH)
    if stream.seekable():
        stream.seek(max(stream.tell(), stream.seek(0, os.SEEK_END) - MAX_END_LENGTH))
    return start + stream.read(MAX_END_LENGTH)


def _plan(question: Question, found: list[Explanation]) -> Plan:
    """Of the numbers as given. A log's epochs are only a bound, unless its total bears them out."""
    spec = replace(question.spec(), stream=question.stream)
    if question.is_logged("epochs") and not (
        found and found[0].assumes.keys().isdisjoint(("epochs", "max_steps"))
    ):
        bound = replace(spec.epochs, certainty=Certainty.AT_MOST, origin=QuestionOrigin.ROUNDED_BY_LOG())
        spec = replace(spec, epochs=bound)
    return plan_run(spec)


def _json(explanation: Explanation) -> dict[str, object]:
    return {name: getattr(explanation, name) for name in ("total_steps", "assumes", "text", "causes")}


def _explanation_lines(total: int, found: list[Explanation], plan: Plan) -> list[str]:
    lines = [styled(f"Why {counted(total, 'step')}?", BOLD)]
    for rank, explanation in enumerate(found, 1):
        first, *rest = wrapped(explanation.reasons, 5)
        lines += ["", f"  {rank}. {first}", *(f"     {line}" for line in rest)]
        lines += [f"       {styled(line, DIM)}" for line in explanation.sums]
    if not found:
        lines += ["", *(f"  {line}" for line in wrapped(nothing_fits(total), 2))]
    if (expected := plan.total_steps.value) not in (None, total):
        note = f"As given, the numbers make {counted(expected or 0, 'step')} ({plan.total_steps.origin})."
        lines += ["", *(f"  {styled(line, DIM)}" for line in wrapped(note, 2))]
    return lines


def _other_bars(log: Log, total: int) -> list[str]:
    others = [number(each) for each in log.evaluation_bars[:3] if each != total]
    note = f"The bar of {listed(others, 'or')} in the log is an evaluation's, and counts batches."
    return ["", f"  {styled(note, DIM)}"] if others else []


def _notes(question: Question, plan: Plan) -> list[str]:
    """The total on the other side of the rounding, or the flag that a total needs."""
    spec, total = question.spec(), plan.total_steps.value
    if total is None:
        return [] if spec.examples.known else [f"  {styled('Give the dataset size with --examples N.', DIM)}"]
    newer = (spec.transformers.value or ROUNDS_UP) >= ROUNDS_UP
    release = exact(ROUNDS_DOWN if newer else ROUNDS_UP, Common.SUPPOSED())
    other = plan_run(replace(spec, transformers=release)).total_steps
    if other.value is None or other.value == total:
        return []
    side = "Before" if newer else "From"
    return [
        "  " + styled(f"{side} transformers 4.52 the total is {number(other.value)} ({other.origin}).", DIM)
    ]


def _amount(text: str) -> float:
    plain = re.sub(r",(?=\d{3}(?!\d))", "", text)  # as in 24,024, and unlike 2,5
    try:
        amount = int(plain) if plain.isdecimal() and len(plain) < 30 else float(plain)
    except ValueError:
        amount = math.nan
    if not 0 < amount <= MAX_NUMBER:
        raise argparse.ArgumentTypeError(
            f"must be a number above 0 and up to 1e18, not {shortened(text, 30)!r}"
        )
    return amount


def _count(text: str) -> int:
    if (amount := _amount(text)) % 1:
        raise argparse.ArgumentTypeError(f"must be a whole number, not {shortened(text, 30)!r}")
    return int(amount)


def _step_limit(text: str) -> int:
    return int(text) if text in ("-1", "0") else _count(text)
