"""A resolved run, and all that is known of one file."""

from collections.abc import Mapping
from dataclasses import field
from typing import NamedTuple

from steplint.model.arguments import Argument
from steplint.model.dataset import Dataset
from steplint.model.declaration import Declaration
from steplint.model.facts import Facts, Supplied
from steplint.model.finding import Finding
from steplint.model.measurement import Measured
from steplint.model.memory import MemoryFiles
from steplint.model.plan import Plan
from steplint.model.record import record
from steplint.model.settings import Settings
from steplint.model.spec import RunSpec
from steplint.text.source import Document
from steplint.text.span import Span


class Start(NamedTuple):
    """The script, notebook, launcher or recipe whose reading found a run."""

    path: str
    number: int  # the run's place among that file's runs
    trainer: int  # its place among those of the same command


@record
class Run:
    id: str
    framework: str
    declaration: Declaration
    facts: Facts
    dataset: Dataset  # as the files have it; a supplied count is in `facts`
    spec: RunSpec
    plan: Plan
    keys: Mapping[str, str]  # the framework's name for a Trainer argument, where it differs
    comments: Mapping[str, Span] = field(default_factory=dict)  # by fact: the comment value in force
    findings: tuple[Finding, ...] = ()  # comments that its own files contradict
    start: Start = Start("", 0, 0)
    measurement: Measured | None = None
    memory_files: MemoryFiles | None = None
    choice: str | None = None  # the id of its launch, which the command's other runs share
    untraced: bool = False  # a config that the project's code may read in some way of its own

    def argument(self, trainer_name: str) -> Argument | None:
        """The argument that the Trainer knows by this name, if the files give it."""
        return self.declaration.arguments.given.get(self.keys.get(trainer_name, trainer_name))


@record
class Comment:
    """A `# steplint:` comment."""

    span: Span
    facts: Supplied = field(default_factory=Supplied)
    written: Mapping[str, Span] = field(default_factory=dict)  # each fact's value, valid or not
    ignored: Mapping[str, Span] = field(default_factory=dict)  # rule names in `ignore[...]`
    ignores_file: bool = False


@record
class Choice:
    """A command that launches the open script."""

    id: str
    label: str
    span: Span
    documented: bool  # in a docstring or README, so it counts only once chosen
    script: str  # what it launches, which has one choice at a time


@record
class Analysis:
    document: Document
    settings: Settings
    runs: tuple[Run, ...] = ()  # those with a site in this file, in source order
    related: tuple[Run, ...] = ()  # those that only read it, as with a DeepSpeed config
    comments: tuple[Comment, ...] = ()
    findings: tuple[Finding, ...] = ()  # met while reading: bad syntax, comments and settings
    choices: tuple[Choice, ...] = ()
    settings_file: str | None = None  # the pyproject.toml in force; analyse it for its own findings
    failures: tuple[Finding, ...] = ()  # steplint's own, on this file or one that uses it
    chosen: str | None = None  # the id of the choice in force here, whose runs come first
