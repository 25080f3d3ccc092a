"""Files that a script may write before it uses them. What is on disk says nothing about those."""

import os
import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

from steplint.shell.fields import Field
from steplint.shell.origins import ShellOrigin
from steplint.shell.pieces import HOLE, Place, hole
from steplint.shell.state import State

# Programs that leave the files which they are given as they are.
READERS = re.compile(
    r"cat|less|head|tail|wc|grep|diff|cmp|ls|stat|du|md5sum|sha\d+sum|basename|dirname|realpath|readlink|jq"
    r"|chmod|mkdir|printf|test|\[|cut|tr|date|sleep|hostname|nvidia-smi|pwd|nproc|seq|expr|bc|which|command"
)
_EDITORS = ("sed", "yq", "perl", "awk")  # they write only with an option
_IN_PLACE = re.compile(r"-[a-zA-Z]*i|--in-?place")
_CONFIG = re.compile(rf"[\w.*?/{HOLE}-]+\.(?:ya?ml|json|toml|sh|env)\b")


class Rewritten:
    def __init__(self) -> None:
        self.writers: dict[str, tuple[Place, str]] = {}  # by path or pattern: the command, and its program

    def add(self, paths: Iterable[str], state: State, place: Place, program: str = "") -> None:
        for path in paths:
            if path.strip(HOLE) and not re.fullmatch(r"\d|-|/dev/.*", path):
                self.writers[state.path(path) or path] = place, program

    def note(
        self, name: str, words: Sequence[Field], stdin: str, state: State, place: Place, program: str = ""
    ) -> None:
        """A program may write any config that its words or its input name."""
        texts = [word.text for word in words]
        if READERS.fullmatch(name) or (name in _EDITORS and not any(map(_IN_PLACE.match, texts))):
            return
        if name in ("cp", "rsync", "ln") and texts and "-t" not in texts:
            texts = [texts[-1], *(os.path.join(texts[-1], os.path.basename(text)) for text in texts[:-1])]
        named = [*texts, "" if name == "tee" else stdin]
        self.add((path for text in named for path in _CONFIG.findall(text[:2_000])), state, place, program)

    def by_others(self, program: str) -> dict[str, Place]:
        return {path: writer for path, (writer, by) in self.writers.items() if not by or by != program}

    def hiding(self, words: list[Field], state: State, program: str = "") -> list[Field]:
        """The words, with an unknown for each such path. A program is taken to keep its own input."""
        writers = self.by_others(program)
        return [self._hidden(word, state, writers) for word in words] if writers else words

    def _hidden(self, word: Field, state: State, writers: dict[str, Place]) -> Field:
        start = word.text.rfind("=") + 1
        path = state.path(word.text[start:]) or word.text[start:]
        for pattern, writer in writers.items():
            if path == pattern or ("*" in pattern and fnmatchcase(path, pattern)):
                why = hole(ShellOrigin.REWRITTEN, word.place, writer.line, is_word=True)
                return word if path.endswith(".py") else Field((*word.cut(0, start).string, *why), word.place)
        return word
