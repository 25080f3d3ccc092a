"""Encodings that steplint reads, but that the program which really loads the file does not."""

import os
import re

from steplint.model.finding import Finding, unreadable
from steplint.text.source import Document, Language
from steplint.text.span import Span

_LOADERS = {
    Language.PYTHON: "Python",
    Language.NOTEBOOK: "Jupyter",
    Language.SHELL: "the shell",
    Language.JSON: "Python's JSON reader",
    Language.YAML: "a script that opens it as UTF-8",
}


def encoding_faults(document: Document) -> list[Finding]:
    loader = _LOADERS.get(document.language)
    if not loader or not (fault := _fault(document, loader)):
        return []
    message = f"{os.path.basename(document.path)} {fault}. Save it as plain UTF-8."
    start = Span.start_of(document.path, document.source().cell)
    return [unreadable(message, start)]


def _fault(document: Document, loader: str) -> str:
    language, encoding = document.language, document.encoding
    if encoding.startswith(("utf-16", "utf-32")):
        return f"is saved as {encoding[:6].upper()}, which {loader} cannot read"
    if encoding == "utf-8-sig":
        if language is Language.SHELL:
            return "starts with a byte-order mark, which the shell takes for part of a command"
        refuses = language in (Language.JSON, Language.NOTEBOOK)
        return f"starts with a byte-order mark, which {loader} refuses" if refuses else ""
    if encoding == "utf-8" or language is Language.SHELL:
        return ""
    if language is Language.PYTHON and re.search(r"#.*coding[:=]", "\n".join(document.source().lines[:2])):
        return ""
    return f"is not valid UTF-8, so {loader} cannot read it"
