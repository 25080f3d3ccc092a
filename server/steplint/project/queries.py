"""What each file comes to by itself, with the files that it names. Every answer is cached."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from steplint.frameworks import deepspeed
from steplint.model.declaration import Declaration
from steplint.model.files import Files, Unreadable
from steplint.model.finding import Finding, failure
from steplint.model.launch import Launch
from steplint.model.run import Run
from steplint.project.cache import QueryCache
from steplint.project.readers import nearby_scripts
from steplint.runs import scan
from steplint.runs.link.declarations import Declared, declare
from steplint.runs.link.inputs import NOTHING, EvaluationInputs
from steplint.runs.resolver import Resolver


class Resolved(NamedTuple):
    runs: Sequence[Run] = ()
    findings: Sequence[Finding] = ()


class Queries:
    """A reader that fails costs only its own file."""

    def __init__(self, files: QueryCache, resolver: Resolver) -> None:
        self.files, self.resolver = files, resolver

    def declared(self, path: str) -> Declared:
        def compute() -> Declared:
            try:
                return self._declare(path, NOTHING)
            except Exception as error:
                return Declared((), (failure(path, error),))

        return self.files.cached(declared_key(path), compute)

    def resolved(self, path: str) -> Resolved:
        def compute() -> Resolved:
            declarations, findings = self.declared(path)
            try:
                runs = self.resolver.runs(path, declarations, lambda inputs: self._declare(path, inputs)[0])
            except Exception as error:
                return Resolved((), (*findings, failure(path, error)))
            return Resolved(runs, findings)

        return self.files.cached(runs_key(path), compute)

    def used_by(self, path: str) -> frozenset[str]:
        """The files in which something may be shown for the runs that it starts."""
        declarations, findings = self.declared(path)
        if any(finding.is_failure for finding in findings):
            return self.files.contents_read(declared_key(path))  # any of them may lack a run
        return frozenset[str]().union(*(files_used(found, self.files) for found in declarations))

    def runs_using(self, user: str, path: str) -> list[Run]:
        def compute() -> list[Run]:
            runs = self.resolved(user).runs
            return [run for run in runs if path in files_used(run.declaration, self.files)]

        return self.files.cached(("runs using", user, path), compute)

    def _declare(self, path: str, inputs: EvaluationInputs) -> Declared:
        document = self.files.read(path)
        if isinstance(document, Unreadable) or scan.only_defines(document):
            return Declared()
        return declare(document, self.files, inputs, nearby_scripts(path, self.files))


def runs_of_command(
    launch: Launch, group: str, resolver: Resolver, files: Files, first: int = 0
) -> list[Run]:
    from steplint.runs.link.launching import launched  # the first hint of a plain script needs no shell

    again = partial(launched, launch, files)
    return resolver.runs(group, again(), again, first)


def declared_key(path: str) -> tuple[str, str]:
    return "declared", path


def runs_key(path: str) -> tuple[str, str]:
    return "runs", path


def files_used(declaration: Declaration, files: Files) -> frozenset[str]:
    """The files in which something may be shown for this run."""
    tables = [declaration.arguments]
    if launch := declaration.launch:
        tables.append(launch.launcher_options)
    spans = [site.anchor for site in declaration.sites]
    spans += [argument.key for table in tables for argument in table.given.values() if argument.key]
    spans += [argument.literal for argument in declaration.arguments.given.values() if argument.literal]
    if config := deepspeed.config(declaration, files):
        spans += [argument.key for argument in config.given.values() if argument.key]
    return frozenset(span.path for span in spans) | ({launch.script} if launch and launch.script else set())
