"""Small files that other tools wrote."""

import json
from typing import Any

from steplint.model.files import Files
from steplint.text.source import Document, Source


def source_at(path: str, files: Files) -> Source | None:
    document = files.read(path)
    return document.source() if isinstance(document, Document) else None


def json_at(path: str, files: Files) -> object:
    source = source_at(path, files)
    try:
        return json.loads(source.text) if source else None
    except (ValueError, RecursionError):
        return None


def entry(tree: object, *keys: str) -> Any:
    """What lies at these keys, or None where the file is not as expected."""
    for key in keys:
        tree = tree.get(key) if isinstance(tree, dict) else None
    return tree
