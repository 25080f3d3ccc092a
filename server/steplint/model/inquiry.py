"""What one piece of analysis asked of `Files`, and what it was told."""

from collections.abc import Hashable
from functools import partial
from typing import Any

from steplint.model.files import Files
from steplint.text.source import Document


class Inquiry:
    """Also a `Files`, which passes each question on once."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self._answers: dict[tuple[str, Hashable], object] = {}

    def __getattr__(self, question: str) -> Any:
        return partial(self._ask, question)

    def raise_if_cancelled(self) -> None:
        self._files.raise_if_cancelled()

    def cached(self, key: Hashable, compute: Any) -> Any:
        return compute()

    @property
    def documents(self) -> list[Document]:
        return [answer for answer in self._answers.values() if isinstance(answer, Document)]

    def holds_for(self, files: Files) -> bool:
        """Whether these give the same answers. They are the ones to be asked from now on."""
        self._files = files
        return all(getattr(files, name)(subject) == said for (name, subject), said in self._answers.items())

    def _ask(self, question: str, subject: Hashable) -> object:
        if (question, subject) not in self._answers:
            self._answers[question, subject] = getattr(self._files, question)(subject)
        return self._answers[question, subject]
