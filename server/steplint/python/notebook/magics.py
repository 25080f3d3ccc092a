"""IPython's magics and shell lines."""

from __future__ import annotations

import ast
import os
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from steplint.model.origin import WRITTEN
from steplint.model.value import Certainty, Value, exact
from steplint.python.interpreter.scopes import Frame
from steplint.python.origins import PythonOrigin
from steplint.python.values.base import Binding, Const, Unknown, as_text, invalidate
from steplint.python.values.mappings import environment_of
from steplint.python.values.state import MAX_PER_FILE, Interpreter
from steplint.syntax.python.nodes import Magic
from steplint.text.source import Source
from steplint.text.span import Span

SHELL_CELLS = ("bash", "sh", "script", "shell", "sx", "system")

_PIP_INSTALL = r"(?:^|[\s/!%])(?:pip3?|uv +add|conda|mamba)(?: +-[\w-]+)* +(?:install\b|(?<=add ))([^;&|\n]*)"
_PIP_OPTIONS_WITH_VALUE = ("-r", "-c", "-f", "-i", "-t", "--requirement", "--find-links", "--target")
_STEP = r"(\w+)|\[['\"](\w*)['\"]\]"
_REFERENCE = r"\$(\w+)|\{(\w+(?:\.\w+|\[['\"]\w*['\"]\])*)\}"


class Command(NamedTuple):
    """A notebook's `!` line or `%%bash` cell, with the state that it starts in."""

    source: Source
    span: Span
    variables: Mapping[str, Value[str]]
    environment: Mapping[str, Value[str]]
    directory: str
    installs: tuple[Value[str], ...]


def run_magic(node: Magic | ast.Call, frame: Frame) -> None:
    if isinstance(node, ast.Call):
        _run_exported(node, frame)
        return
    interpreter, text, span = frame.interpreter, node.text, frame.unit.span(node)
    interpreter.place = (frame.unit, node)
    variables = _variables(text, frame)
    name, _, rest = text[1:].partition(" ")
    if text.startswith("!") or name in ("pip", "conda", "uv", "sx", "system"):
        run_shell(
            frame.unit.source,
            span,
            variables,
            interpreter,
            sure=not frame.forks and not interpreter.unreachable,
        )
    elif name == "cd":
        change_directory(_expanded(rest, variables), interpreter)
    elif name in ("env", "set_env"):
        _set_variable(rest, variables, span, interpreter)
    elif name == "run" or (name == "store" and rest.startswith("-r")):
        why = Unknown(PythonOrigin.CHANGED_BY(f"%{name}"), span)
        invalidate(frame.scope.module.invalidate_keys(why), why)


def run_shell(
    source: Source,
    span: Span,
    variables: Mapping[str, Value[str]],
    interpreter: Interpreter,
    sure: bool = True,
) -> None:
    has_room = len(interpreter.observed.commands) <= MAX_PER_FILE  # one too many shows that there are more
    if (
        source.cell is not None
        and has_room
        and not any(command.span == span for command in interpreter.observed.commands)
    ):
        environment = environment_of(interpreter)
        interpreter.observed.commands.append(
            Command(
                source,
                span,
                variables,
                environment,
                interpreter.directory,
                tuple(interpreter.observed.installs),
            )
        )
    _note_installs(source.slice(span), variables, span, interpreter, sure)


def _run_exported(node: ast.Call, frame: Frame) -> None:
    """`get_ipython().system(...)` and its kin, as a notebook that was exported to a script has them."""
    texts = [str(given.value) for given in node.args if isinstance(given, ast.Constant)]
    cell = texts[-1] if len(texts) == 3 else None
    sure = not (
        frame.forks or frame.interpreter.unreachable or (cell and re.search(r"(?m)^[ \t]+[!%]", cell))
    )
    text = cell or " ".join(texts)
    _note_installs(text, _variables(text, frame), frame.unit.span(node), frame.interpreter, sure)


def _note_installs(
    text: str, variables: Mapping[str, Value[str]], span: Span, interpreter: Interpreter, sure: bool
) -> None:
    if "install" in text or "uv add" in text:
        for requirement, place in _requirements(text, variables, span, interpreter):
            install = exact(requirement, PythonOrigin.INSTALLED(), place)
            if not sure:  # as when it is only done on Colab
                install = Value(requirement, Certainty.ASSUMED, PythonOrigin.INSTALLED_PERHAPS(), place)
            if install not in interpreter.observed.installs:
                interpreter.observed.installs.append(install)


def _variables(text: str, frame: Frame) -> dict[str, Value[str]]:
    """What a line refers to, as text: `$name`, and `{name}` with any attributes and literal keys."""
    found = {}
    for names in re.findall(_REFERENCE, text) if "$" in text or "{" in text else ():
        first, *steps = re.findall(_STEP, reference := "".join(names))
        if value := frame.scope.find(first[0]):
            for attribute, key in steps:
                value = (
                    value.attribute(attribute, frame.interpreter)
                    if attribute
                    else value.item(Const(key), frame.interpreter)
                )
            shown = as_text(value)
            if isinstance(shown, Const) and not shown.bounded:
                found[reference] = shown.becoming(str(shown.constant)).to_value()
            else:
                found[reference] = shown.unknown(PythonOrigin.RUN_TIME(first[0])).to_value()
    return found


def _expanded(text: str, variables: Mapping[str, Value[str]]) -> str | None:
    """None where a variable is unknown."""

    def value(found: re.Match[str]) -> str:
        known = variables.get(found[1] or found[2])
        return known.value if known and known.value is not None else "\0"

    expanded = re.sub(r"\$(\w+)|\$?\{(\w+)\}", value, text).strip()
    return None if "\0" in expanded else expanded


def change_directory(path: str | None, interpreter: Interpreter) -> None:
    interpreter.change_directory(path and path.removeprefix("-q ").strip("'\""))


def _set_variable(
    text: str, variables: Mapping[str, Value[str]], span: Span, interpreter: Interpreter
) -> None:
    if found := re.fullmatch(r"\s*(\w+)(?:\s*=|\s)(.*)", text):
        value = _expanded(found[2], variables)
        unread = Unknown(PythonOrigin.RUN_TIME(found[1]), span)
        interpreter.environment.set(
            found[1], Binding(unread if value is None else Const(value, WRITTEN, span))
        )


def _requirements(
    text: str, variables: Mapping[str, Value[str]], span: Span, interpreter: Interpreter
) -> Iterator[tuple[str, Span]]:
    lines = re.sub(r"(?m)(?:^|\s)#.*", "", text.replace("\\\n", " "))
    for arguments in re.findall(_PIP_INSTALL, lines):
        words = ["".join(parts) for parts in re.findall(r"\"([^\"]*)\"|'([^']*)'|(\S+)", arguments)]
        for before, word in zip(["", *words], words, strict=False):
            requirement = _expanded(word.replace("\\", ""), variables)
            if before in ("-r", "--requirement") and requirement:
                yield from _listed_in(requirement, interpreter)
            elif (
                requirement
                and word[0] != "-"
                and before not in _PIP_OPTIONS_WITH_VALUE
                and not before.endswith("url")
            ):
                yield requirement, span


def _listed_in(path: str, interpreter: Interpreter) -> Iterator[tuple[str, Span]]:
    document = interpreter.files.read(interpreter.locate(path))
    for source in getattr(document, "sources", ()):
        for number, line in enumerate(source.lines):
            if (requirement := line.partition(" #")[0].strip())[:1].isalnum():
                yield requirement, Span(source.path, None, number, 0, number, len(line))


def written_path(arguments: str, interpreter: Interpreter) -> str | None:
    """The file of `%%writefile name`."""
    words = arguments.split()
    return (
        os.path.normpath(os.path.join(interpreter.directory, words[0].strip("'\"")))
        if len(words) == 1
        else None
    )
