"""What an editor shows of a file, as text that a test can compare."""

import os
import re
from textwrap import dedent

from steplint.ide.hints.layout import hints
from steplint.ide.hints.steps import Situation
from steplint.ide.hover.content import Hovers
from steplint.text.span import Span


class PlainLinks:
    shows_pictures = True
    cell_gap = ""

    def to_place(self, span):
        return f"{os.path.basename(span.path)}#L{span.line + 1}"

    def to_command(self, command):
        return f"command:{command.task.value}"


def block(text):
    return dedent(text).strip("\n")


def hinted(workspace, name="train.py", chosen=None, measures=False):
    """The lines that have a hint, each followed by it. What can be clicked is in brackets."""
    project = workspace.project()
    project.choose(chosen, workspace.path("train.py"))
    analysis, files = project.analyse(workspace.path(name)), project.files
    lines = []
    for hint in hints(analysis, files, Situation(may_measure=measures)):
        assert len(hint.text) <= 43, hint.text
        label = "".join(f"[{part.text}]" if part.command else part.text for part in hint.parts)
        lines.append(f"{analysis.document.source(hint.cell).line(hint.line).strip()}  « {label}")
    return "\n".join(lines)


def labels(workspace, name="train.py", chosen=None, measures=False):
    return [line.rpartition("« ")[2] for line in hinted(workspace, name, chosen, measures).splitlines()]


def cursor_on(document, word):
    source = next(source for source in document.sources if word in source.text)
    start = source.position(source.text.index(word))
    return Span(source.path, source.cell, *start, *start)


def hover(workspace, word, name="train.py"):
    analysis, files = workspace.analyse(name)
    found = Hovers(analysis, files, PlainLinks()).at(cursor_on(analysis.document, word))
    return found and re.sub(r"base64,[\w+/=]+", "base64,…", found.markdown)
