"""Which of a saved notebook's outputs still belong to the cells in the editor, which sends none."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from steplint.syntax.notebook.staleness import DATA_CALL
from steplint.text.source import Language, Source

_ASSIGNMENT = r"(?m)^[ \t]*(\w[\w, ]{0,200}?)(?:[:.[][^=\n]{0,200})?[-+*/ ]*=(?!=)([^#\n]*)"


def saved_outputs(cells: Sequence[Source], saved: Sequence[Source]) -> list[str]:
    """A cell keeps its output while its code and the statements that make its data are as saved."""
    if not any(cell.output for cell in saved):
        return [""] * len(cells)
    outputs: dict[tuple[str, int], list[str]] = {}
    for state, cell in zip(_states(saved), saved, strict=True):
        outputs.setdefault(state, []).append(cell.output)
    return [(outputs.get(state) or [""]).pop(0) for state in _states(cells)]


def _states(cells: Sequence[Source]) -> Iterator[tuple[str, int]]:
    """Each cell's code, with a hash of the data calls above it and of the assignments that feed any."""
    above, assigned = 0, dict[str, int]()
    for cell in cells:
        code = cell.text.replace("\r\n", "\n")
        for targets, statement in _statements(code) if cell.language is Language.PYTHON else ():
            state = hash((statement, *(assigned.get(name) for name in re.findall(r"\w+", statement))))
            assigned.update(dict.fromkeys(targets, state))
            above = above if targets else hash((above, state))
        yield code, above


@lru_cache(maxsize=512)  # asked of every cell at every keystroke
def _statements(code: str) -> list[tuple[list[str], str]]:
    """Assignments with their targets, then data calls with none. By pattern, as a cell may not parse."""
    assignments = re.findall(_ASSIGNMENT, code)
    found = [(re.findall(r"\w+", targets), value) for targets, value in assignments]
    found += (([], call) for call in re.findall(DATA_CALL, code))
    return [(targets, "".join(text.split())) for targets, text in found]
