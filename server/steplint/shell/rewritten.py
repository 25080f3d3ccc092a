"""Configs that a script writes or edits before it uses them. What is on disk says nothing about those."""

import os
from collections.abc import Iterable, Sequence

from steplint.shell.fields import Field
from steplint.shell.pieces import Place, hole

_CONFIGS = (".yaml", ".yml", ".json")


class Rewritten:
    def __init__(self) -> None:
        self._writers: dict[str, Place] = {}

    def add(self, paths: Iterable[Field], place: Place) -> None:
        self._writers |= {
            os.path.normpath(path.text): place for path in paths if path.text.endswith(_CONFIGS)
        }

    def note(self, program: str, words: Sequence[Field], place: Place) -> None:
        in_place = program in ("sed", "yq", "perl") and any(
            word.text.startswith(("-i", "--in", "-pi")) for word in words
        )
        if in_place or program == "tee":
            self.add(words, place)
        elif program in ("cp", "mv"):
            self.add(words[-1:], place)

    def hiding(self, words: list[Field]) -> list[Field]:
        """The words, with an unknown for the path of each such config."""
        return [self._hidden(word) for word in words] if self._writers else words

    def _hidden(self, word: Field) -> Field:
        start = word.text.rfind("=") + 1
        if not (writer := self._writers.get(os.path.normpath(word.text[start:]))):
            return word
        why = hole(f"{writer.line} rewrites this config before it is used", word.place, is_word=True)
        return Field((*word.cut(0, start).string, *why), word.place)
