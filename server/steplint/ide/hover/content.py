"""Hovers: what an argument means, its default, and what it does to this run."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from steplint.frameworks.registry import framework_for
from steplint.ide import commands, places
from steplint.ide.commands import Command, Task
from steplint.ide.figures import answer
from steplint.ide.glossary import FACTS, MEANINGS, meaning
from steplint.ide.hints import deepspeed
from steplint.ide.hover.derivation import candidates, derivation, headline
from steplint.ide.hover.effects import effect
from steplint.ide.hover.memory import memory_section
from steplint.ide.markup import Links, code, command_links, origin, paragraphs, place_link, table
from steplint.ide.places import BATCH, anchor_of, home_of, run_at, spans_of
from steplint.ide.plan.picture import schedule_image
from steplint.ide.vocabulary import Term, terms, trainer_name
from steplint.model.arguments import Argument
from steplint.model.files import Files
from steplint.model.run import Analysis, Run
from steplint.text.escape import markdown
from steplint.text.phrases import number
from steplint.text.span import Span

MAX_LISTED_RUNS = 10

_DERIVED_FROM = frozenset(
    (
        *BATCH,
        *("num_train_epochs", "max_steps", "dataloader_drop_last", "batch_size", "batch_sampler"),
        *("num_generations", "num_iterations", "steps_per_generation", "generation_batch_size"),
        *("packing", "sample_packing", "neat_packing", "streaming", "max_samples", "val_size"),
        *("val_set_size", "split_dataset_ratio", "dataset", "datasets", "dataset_name", "train_file"),
    )
)
_DECIDE_MEMORY = frozenset(
    (
        *("gradient_checkpointing", "optim", "bf16", "fp16", "deepspeed", "fsdp", "save_only_model"),
        *("max_length", "max_seq_length", "cutoff_len", "sequence_len"),
        *("model_name_or_path", "base_model", "model", "load_in_4bit", "quantization_bit"),
        *("lora_r", "lora_rank", "lora_target", "lora_target_modules", "target_modules"),
    )
)
_PLOTTED = frozenset((*places.SCHEDULE, *places.WARMUP, *places.EVALUATION, *places.SAVING))
_SECRET_NAME = r"token$|key|secret|passw|credential"


class Hover(NamedTuple):
    markdown: str
    span: Span


class Hovers:
    def __init__(self, analysis: Analysis, files: Files, links: Links) -> None:
        self._analysis, self._files, self._links = analysis, files, links
        self._path, self._runs = analysis.document.path, (*analysis.runs, *analysis.related)
        self._deepspeed_keys = deepspeed.entries(analysis, files)

    def at(self, cursor: Span) -> Hover | None:
        return next((hover for hover in self._candidates(cursor) if hover.markdown), None)

    def for_line(self, cell: int | None, line: int) -> str | None:
        """For the hint at the line's end: the hover of the argument that it stands beside."""
        spans = [span for span, _, _ in self._arguments() if (span.cell, span.line) == (cell, line)]
        spans += [span for span in self._deepspeed_keys if (span.cell, span.line) == (cell, line)]
        run = run_at(self._analysis, cell, line)
        if len(set(spans)) == 1 and (hover := self.at(spans[0])):
            return hover.markdown
        return self._summary(self._sharing(run)) if run else None

    def for_memory(self, cell: int | None, line: int) -> str | None:
        """For the memory hint at the line's end."""
        run = run_at(self._analysis, cell, line)
        return self._memory(run) if run else None

    def _candidates(self, cursor: Span) -> Iterator[Hover]:
        for span, uses in self._deepspeed_keys.items():
            if span.covers(cursor):
                yield Hover(deepspeed.describe(uses, self._links), span)
        matches = [match for match in self._arguments() if match[0].covers(cursor)]
        for span, run, argument in matches:
            others = [other for _, other, its in matches if other is not run and its.name == argument.name]
            yield Hover(self._argument(argument, span, [run, *{id(o): o for o in others}.values()]), span)
        yield from self._facts(cursor)
        for run in self._runs:
            stated = run.facts.devices.span
            if stated and stated.line == stated.end_line and stated.covers(cursor):
                yield Hover(self._summary([run]), stated)
            name = run.declaration.model and run.declaration.model.name.span
            if name and name.line == name.end_line and name.covers(cursor):
                yield Hover(self._memory(run), name)
        for run in self._analysis.runs:
            trainer = run.declaration.trainer
            dataset = trainer and trainer.keywords.given.get("train_dataset")
            if dataset and dataset.key and dataset.key.covers(cursor):
                yield Hover(self._summary([run]), dataset.key)
            if (anchor := anchor_of(run, self._path)).covers(cursor):
                yield Hover(self._summary(self._sharing(run)), anchor)

    def _arguments(self) -> Iterator[tuple[Span, Run, Argument]]:
        for run in self._runs:
            for argument in run.declaration.arguments.given.values():
                spans = list(spans_of(run, argument, self._path))
                for span in spans:
                    if not any(other != span and other.covers(span) for other in spans):
                        yield self._first_line(span), run, argument

    def _first_line(self, span: Span) -> Span:
        if span.line == span.end_line:
            return span
        line = self._analysis.document.source(span.cell).line(span.line)
        return span._replace(end_line=span.line, end_column=len(line))

    def _facts(self, cursor: Span) -> Iterator[Hover]:
        for comment in self._analysis.comments:
            if not comment.span.covers(cursor):
                continue
            after = [name for name, span in comment.written.items() if span.end >= cursor.start]
            runs = [run for run in self._runs if any(map(comment.span.covers, run.comments.values()))]
            if after:
                what = FACTS.get(after[0], f"The release of {markdown(after[0])} that the run uses.")
                use = "No run in this file takes a fact from this comment."
                if runs:
                    use = (
                        self._memory(runs[0]) if after[0] in ("gpu_memory", "length") else self._summary(runs)
                    )
                yield Hover(paragraphs(f"**{code(after[0])}**", what, use), comment.span)

    def _sharing(self, run: Run) -> list[Run]:
        anchor = anchor_of(run, self._path)
        others = (other for other in self._analysis.runs if other is not run)
        return [run, *(other for other in others if anchor_of(other, self._path) == anchor)]

    def _summary(self, runs: Sequence[Run]) -> str:
        run = runs[0]
        title = self._with_commands(headline(run), run)
        return paragraphs(title, derivation(run, self._links), self._other_runs(runs), self._memory(run))

    def _memory(self, run: Run) -> str:
        return memory_section(run, home_of(self._analysis, run), self._links)

    def _argument(self, argument: Argument, span: Span, runs: Sequence[Run]) -> str:
        run = runs[0]
        name = trainer_name(run, argument.name)
        term = terms(run, self._analysis.settings, self._files).get(argument.name)
        if term is None and name not in MEANINGS and name not in _DERIVED_FROM | _DECIDE_MEMORY:
            return ""
        term = term or Term(argument.name, meaning=meaning(run, name))
        remarks = framework_for(run).adjustments(run)
        adjusted = [markdown(remark.message) for remark in remarks if argument.name in remark.arguments]
        in_this_run = [effect(run, name), *adjusted]
        if name in _DERIVED_FROM:
            in_this_run.append(self._summary(runs))
        elif {name, argument.name} & _DECIDE_MEMORY:
            in_this_run.append(self._memory(run))
        elif name in _PLOTTED:
            picture = schedule_image(run) if self._links.shows_pictures else None
            in_this_run[0] = self._with_commands(in_this_run[0], run)
            in_this_run += [picture, self._other_runs(runs)]
        # The derivation gives the origins of its own inputs.
        tabled = name in (*BATCH, "num_train_epochs")
        source = self._override(run, argument, span) or ("" if tabled else self._source(argument, span))
        sections = (
            paragraphs(_heading(term, argument), term.summary(), source),
            paragraphs(*in_this_run),
            term.reference(),
        )
        return "\n\n---\n\n".join(filter(None, sections))

    def _override(self, run: Run, argument: Argument, span: Span) -> str:
        """Says so when the text under the cursor is not what the run gets."""
        spans = spans_of(run, replace(argument, replaces=None), self._path)
        in_force = any(place.covers(span) or span.covers(place) for place in spans)
        if in_force or not argument.span:
            return ""
        return f"What is written here is overridden at {place_link(argument.span, self._links)}."

    def _source(self, argument: Argument, span: Span) -> str:
        value = argument.value
        if re.search(_SECRET_NAME, argument.name):
            return ""
        if not value.known:
            return paragraphs(f"Unknown: {origin(value, self._links)}", candidates(value, self._links))
        if value.span and not span.covers(value.span) and not isinstance(value.value, str | list | dict):
            return f"From: {origin(value, self._links)}"
        return ""

    def _with_commands(self, text: str | None, run: Run) -> str:
        """On one line, as VS Code shows only the top of a hover."""
        home = home_of(self._analysis, run)
        found = [commands.look_up(home)] if commands.can_look_up(run) else []
        found += [commands.set_fact(fact, home) for fact in commands.missing_facts(run)]
        if commands.has_choice(self._analysis):
            found.append(commands.choose_launch(home))
        links = command_links([*found, Command(Task.SHOW_PLAN, "Show run plan", home)], self._links)
        return " · ".join(filter(None, (text, links)))

    def _other_runs(self, runs: Sequence[Run]) -> str | None:
        if len(runs) < 2:
            return None
        rows = []
        for run in runs[:MAX_LISTED_RUNS]:
            launch, trainer = run.declaration.launch, run.declaration.trainer
            place = launch.span if launch else trainer.span if trainer else run.declaration.sites[0].anchor
            figures = (run.plan.effective_batch_size, run.plan.total_steps)
            rows.append((place_link(place, self._links), *(answer(run, value) for value in figures)))
        return paragraphs(
            f"{len(runs)} runs share this. The figures above are for the first.",
            table(("Started at", "Effective batch", "Total steps"), (":--", "--:", "--:"), rows),
        )


def _heading(term: Term, argument: Argument) -> str:
    """Shows no text but the library's own choices, as any other could be a secret."""
    value, shown = argument.value.value, None
    if isinstance(value, bool):
        shown = code(str(value))
    elif isinstance(value, int | float) and not re.search(_SECRET_NAME, argument.name):
        shown = number(value).replace(",", "")  # it may be a seed or a port
    elif isinstance(value, str) and value in term.choices:
        shown = code(value)
    heading = f"**{code(term.name)}**" + (f" = {shown}" if shown else "")
    if not term.default:
        return heading
    choice = term.default.strip("'")
    return f"{heading} · default {code(choice if choice in term.choices else term.default)}"
