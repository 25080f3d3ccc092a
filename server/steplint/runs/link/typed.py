"""A command that is typed after `--`, as a launcher that no file holds."""

import os
import re
import shlex
from collections.abc import Sequence

from steplint.text.source import Document, Language

COMMAND_FILE = "<command>"


def command_document(words: Sequence[str], directory: str) -> Document:
    """The user's shell has expanded the words, so they are quoted. `NAME=value` stays an assignment."""
    parts = (re.fullmatch(r"([\w-]+=)?(.*)", word, re.DOTALL) for word in words)
    text = " ".join((part[1] or "") + shlex.quote(part[2]) for part in parts if part)
    return Document.of_text(os.path.join(directory, COMMAND_FILE), text + "\n", Language.SHELL)
