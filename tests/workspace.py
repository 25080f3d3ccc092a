"""A project on disk, and steplint as its user meets it."""

import io
import json
import re
from contextlib import redirect_stderr, redirect_stdout
from textwrap import dedent
from typing import NamedTuple

from steplint.cli.main import run_command
from steplint.host.disk import Disk
from steplint.host.files.walk import walk
from steplint.project.project import Project


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


class Workspace:
    def __init__(self, root):
        self.root = root

    def path(self, name):
        return str(self.root / name)

    def write(self, fixture):
        """Writes files from one text: a line `#- name` starts each, and `train.py` needs none.

        In an `.ipynb` file, a line `# %%` starts a code cell and `# %% markdown` a text cell;
        a line `# %% output` starts the saved output of the cell before it.
        """
        first, *named = re.split(r"^#- (.+)\n", dedent(fixture).removeprefix("\n"), flags=re.MULTILINE)
        files = dict(zip(named[::2], named[1::2], strict=True))
        for name, text in ({"train.py": first} | files if first.strip() else files).items():
            is_cells = name.endswith(".ipynb") and text.startswith("# %%")
            self.save(name, _notebook(text) if is_cells else text)
        return self

    def save(self, name, content):
        """Writes one file exactly as given, in text or bytes."""
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return self

    def text(self, name="train.py"):
        return (self.root / name).read_bytes().decode()

    def cli(self, *words):
        with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
            try:
                status = run_command([str(word) for word in words])
            except SystemExit as stop:
                status = stop.code
        return Outcome(status, out.getvalue(), err.getvalue())

    def report(self, command, *words):
        outcome = self.cli(command, "--format", "json", *words)
        assert outcome.status != 2, outcome.err
        return json.loads(outcome.out)

    def runs(self, *words):
        """What `explain` reports; with no path among `words`, for the whole project."""
        return self.report("explain", *words)["runs"]

    def run(self, *words):
        """The only run, which may be listed in several files."""
        runs = self.runs(*words)
        assert len({run["id"] for run in runs}) == 1, [(run["path"], run["line"]) for run in runs]
        return runs[0]

    def values(self, field, *words):
        """One field's value in every run."""
        return [run[field]["value"] for run in self.runs(*words)]

    def findings(self, *words):
        return self.report("check", *words)["findings"]

    def analyse(self, name="train.py", chosen=None):
        """The analysis of one file with the whole project indexed, and the files to go with it."""
        project = self.project()
        project.choose(chosen, self.path(name))
        return project.analyse(self.path(name)), project.files

    def project(self):
        project = Project(Disk())
        for path in walk(str(self.root)):
            project.index(path)
        return project


def _notebook(text):
    cells = []
    parts = re.split(r"^# %% ?(\w*)\n", text, flags=re.MULTILINE)[1:]
    for kind, body in zip(parts[::2], parts[1::2], strict=True):
        lines = body.removesuffix("\n").splitlines(keepends=True)
        if kind == "output":
            cells[-1]["outputs"].append({"output_type": "stream", "name": "stdout", "text": lines})
        elif kind == "markdown":
            cells.append({"cell_type": "markdown", "metadata": {}, "source": lines})
        else:
            cell = {"cell_type": "code", "execution_count": None, "metadata": {}, "outputs": []}
            cells.append(cell | {"source": lines})
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}, indent=1) + "\n"
