"""Shell commands that stand in other text: notebook cells, docstrings and READMEs."""

import re
from collections.abc import Iterator, Mapping, Sequence

from steplint.launch.launchers import LAUNCHERS
from steplint.model.value import Value
from steplint.shell.origins import ShellOrigin
from steplint.shell.pieces import Piece, Place, Script, computed, given, hole, verbatim
from steplint.text.source import Language, Source
from steplint.text.span import Span

_NOTEBOOK_FIELD = re.compile(r"\{\{|\}\}|\$\$|\$([A-Za-z_][\w.]*)|(?<!\$)\{([^{}\r\n]+)\}")
_DOCUMENTATION = re.compile(r"""^[rRuU]?(\"\"\"|''')(.*?)\1|((?:^#[^\n]*\n?)+)""", re.MULTILINE | re.DOTALL)
_SHELL_CELL = re.compile(r"\s*%%(bash|sh|shell|script|sx|system)\b")
_LINE = re.compile(r"[ \t]*(?:#+ |[$>!] ?)?[ \t]*([^\r\n]*)(?:\r\n|\r|\n|\Z)")
_COMMAND = r"(?:export[ \t]+)?[A-Za-z_]\w*=\S|(?:cd|python[\d.]*|uv|nohup|srun|bash|sh|{})[ \t]"


def notebook_script(source: Source, within: Span, variables: Mapping[str, Value[str]]) -> Script:
    """In a `!` line, IPython fills in `$name` and `{expression}` before the shell sees them."""
    start, end = source.offset(within.start), source.offset(within.end)
    whole = Place(source, start, end)
    is_line = source.language is not Language.SHELL and not _SHELL_CELL.match(source.text)
    pieces: list[Piece] = []
    for field in _NOTEBOOK_FIELD.finditer(source.text, start, end) if is_line else ():
        name, place = (field[1] or field[2] or "").strip(), Place(source, *field.span())
        if name in variables:
            filled = given(variables[name], place)
        elif field[1]:
            continue
        else:
            filled = hole(ShellOrigin.EXPANSION, place) if name else computed(field[0][0], place)
        pieces += [verbatim(source, start, field.start()), *filled]
        start = field.end()
    return Script([*pieces, verbatim(source, start, end)], whole)


def documented_scripts(source: Source, commands: Sequence[str]) -> Iterator[Script]:
    """One for each docstring, run of comments, or stretch between a README's fences."""
    if source.language is Language.PYTHON:
        stretches = [found.span(3 if found[3] else 2) for found in _DOCUMENTATION.finditer(source.text)]
    else:
        fences = [found.start() for found in re.finditer(r"```|~~~", source.text)]
        stretches = list(zip([0, *fences], [*fences, len(source.text)], strict=True))
    command = re.compile(_COMMAND.format("|".join((*LAUNCHERS, *commands))))
    for start, end in stretches:
        if pieces := _commands(source, start, end, command):
            yield Script(pieces, Place(source, start, end))


def _commands(source: Source, start: int, end: int, command: re.Pattern[str]) -> list[Piece]:
    """Leaves out the prose. People forget backslashes here, so a line of flags continues a command anyway."""
    pieces: list[Piece] = []
    inside = continued = False
    for line in _LINE.finditer(source.text, start, end):
        follows = inside and (continued or line[1].startswith("--"))
        text = line[1].rstrip()
        inside, continued = follows or bool(command.match(text)), text.endswith("\\")
        if inside:
            piece = verbatim(source, line.start(1), line.start(1) + len(text.rstrip("\\")))
            pieces += [*computed(" " if follows else "\n", piece.written), piece]
    return pieces
